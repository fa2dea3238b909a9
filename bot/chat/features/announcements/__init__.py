"""Writing to everyone who is booked."""
