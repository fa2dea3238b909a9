"""Changing the lab's rules by card."""
