"""The strict reader: it turns a message into one action or one question."""
