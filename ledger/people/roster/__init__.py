"""Who is a member, and under which name."""
