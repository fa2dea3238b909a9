"""Calendar links and files."""
