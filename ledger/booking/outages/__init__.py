"""Times when an instrument is out of service."""
