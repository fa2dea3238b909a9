"""Proving that the record is whole, and keeping copies of it."""
