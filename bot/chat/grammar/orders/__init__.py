"""The grammar of an approver's orders."""
