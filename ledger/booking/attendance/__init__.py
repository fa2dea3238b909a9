"""Whether booked time is really taken up."""
