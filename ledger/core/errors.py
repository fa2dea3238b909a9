"""Faults. A request that the rules do not allow is no fault: see `refusals`."""


class Fixable(Exception):
    """Something that the operator can put right. The message is one line that names the fix."""

    advice = ""  # What `lq doctor` adds to a message that cannot know the fix.


class LedgerError(Fixable):
    """The ledger cannot be used as asked."""


class StorageFault(LedgerError):
    """The database is away, locked or full. Trying again may work. A COMMIT may have taken effect."""


class AlreadyRunning(LedgerError):
    """Another `lq run` has this ledger."""
