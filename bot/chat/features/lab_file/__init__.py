"""What people hear when the lab file changes."""
