"""`lq run`'s own listener."""
