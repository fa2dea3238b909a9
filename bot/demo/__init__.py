"""`lq demo`: the sandbox, a synthetic lab, the real bot, and a page with its chat and its console."""
