"""Who is in the lab, what they may do, and the outside agents that act for them."""
