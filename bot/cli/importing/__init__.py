"""From a calendar or a spreadsheet to records in the ledger."""
