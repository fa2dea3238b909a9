"""What every feature stands on: values, tools, events, transactions and storage."""
