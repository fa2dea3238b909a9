"""Timetables and their pictures."""
