"""One card for many requests."""
