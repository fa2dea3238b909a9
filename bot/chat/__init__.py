"""The conversation: reading what people write, and wording what the ledger answers."""
