"""Giving a booking to another member, and swapping two."""
