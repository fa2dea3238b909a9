"""What was really used, and what it costs."""
