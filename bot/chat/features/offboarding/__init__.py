"""Ending all that one person holds."""
