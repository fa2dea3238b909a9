"""People who leave, and come back."""
