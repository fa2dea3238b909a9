"""Reminding an approver of a card."""
