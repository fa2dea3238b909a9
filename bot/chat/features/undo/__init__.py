"""Taking back one's last change."""
