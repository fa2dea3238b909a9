"""Instruments, and when they are free."""
