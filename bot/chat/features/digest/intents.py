"""Asking for the digest before it comes by itself."""

from bot.chat.grammar.intent import Intent
from ledger.booking.digest import ShowDigest

INTENTS = (Intent("digest", lambda wish, scene: ShowDigest(), (ShowDigest,), topic="grants"),)
