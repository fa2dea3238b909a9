"""Topics, reviews and messages."""
