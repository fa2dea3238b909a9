"""`confirm restore`, which only brings a card."""

from bot.chat.grammar.intent import Intent
from ledger.core.callers import Role
from ledger.operating.restore.confirmation import RequestConfirmation

INTENTS = (
    Intent(
        name="confirmation",
        role=Role.DESK,
        cues=("confirmation",),
        rank=8,
        act=lambda wish, scene: RequestConfirmation(),
    ),
)
