"""What follows a restore."""
