"""A large facility, and one a tenth of its size, each on a real `lq run`."""
