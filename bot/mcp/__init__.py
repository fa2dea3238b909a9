"""The door for outside agents."""
