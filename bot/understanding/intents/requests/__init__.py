"""Asking for time, and moving, cancelling and looking up one's own requests."""
