"""What `lq` commands share with each other, and with `lq run`."""
