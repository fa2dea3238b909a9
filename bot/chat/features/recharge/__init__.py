"""Hours and charges."""
