"""Help, greetings and thanks."""
