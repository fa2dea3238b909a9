"""`confirm restore`, which only brings a card."""

from bot.understanding.intent import Intent
from ledger.features.confirmation import RequestConfirmation
from ledger.tools import Role

INTENTS = (
    Intent(
        name="confirmation",
        role=Role.DESK,
        cues=("confirmation",),
        rank=8,
        act=lambda wish, scene: RequestConfirmation(),
    ),
)
