"""Requests that nobody decided in time."""
