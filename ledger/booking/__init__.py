"""Time on instruments: the rules, and one module or folder for each feature."""
