"""The approvers' morning digest."""
