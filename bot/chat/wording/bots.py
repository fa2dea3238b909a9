"""The two bots with which people talk."""

from collections.abc import Mapping
from enum import StrEnum

from ledger.core.callers import Role


class Bot(StrEnum):
    PROPOSER = "proposer"
    DESK = "desk"

    @property
    def role(self) -> Role:
        """In which it calls the ledger for the person who wrote."""
        return Role(self.value)


DEFAULT_NAMES = {Bot.PROPOSER: "labops", Bot.DESK: "pi-desk"}


def bot_names(notes: Mapping[str, str]) -> dict[Bot, str]:
    """As `lq run` last saw them."""
    return {bot: notes.get(f"name.{bot}", default) for bot, default in DEFAULT_NAMES.items()}


EDITS_LIMITED = "edits_limited"  # A note that is empty unless the server limits the time in which a post can be edited.
