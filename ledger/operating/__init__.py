"""What concerns the whole lab: its lab file, its PI, leavers and restores."""
