"""The queue, and deciding one request."""
