"""Checking in, no-shows, and word between those who follow each other."""
