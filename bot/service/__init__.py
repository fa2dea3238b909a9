"""The one way to the ledger for every door, and the work that runs by itself."""
