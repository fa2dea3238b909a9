"""Waiting for a time to come free."""
