"""Outside agents' credentials."""
