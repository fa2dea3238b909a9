"""The deputy and instruments' managers."""
