"""Asking for the digest before its time."""

from bot.chat.grammar.intent import Intent
from ledger.booking.digest import ShowDigest
from ledger.core.callers import Role

INTENTS = (Intent(name="digest", role=Role.DESK, cues=("digest",), rank=8, act=lambda wish, scene: ShowDigest()),)
