"""The one error that a mistake in the settings or the lab file becomes."""

from ledger.core.errors import Fixable


class ConfigError(Fixable):
    """An operator's mistake, as one line that names the place, the cause and the fix, and never a secret."""

    def __init__(self, message: str) -> None:
        super().__init__(one_line(message))


def one_line(text: str) -> str:
    """Spell out line breaks and whatever else a terminal would act on or hide."""
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)
