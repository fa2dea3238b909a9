"""The hub's tools and cards."""
