"""What an approver does to another's booking."""
