"""Asking for time, moving it and giving it up."""
