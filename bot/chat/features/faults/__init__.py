"""Reports that an instrument is faulty."""
