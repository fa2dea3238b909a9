"""Use that was not booked, and corrections to past hours."""
