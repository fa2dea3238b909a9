"""The grammar of days, times and lengths."""
