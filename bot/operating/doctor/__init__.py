"""`lq doctor`'s checks on this computer."""
