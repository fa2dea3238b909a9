"""The hub's tables, and the events that write them."""
