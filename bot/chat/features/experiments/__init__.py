"""Several requests that are booked together or not at all."""
