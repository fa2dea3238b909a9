"""Extending, shortening and finishing a booking."""
