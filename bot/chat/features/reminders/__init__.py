"""Reminders before a booking."""
