"""`confirm restore`, which only brings a card."""

from bot.chat.grammar.intent import Intent
from ledger.operating.restore.confirmation import RequestConfirmation

INTENTS = (Intent("confirmation", lambda wish, scene: RequestConfirmation(), (RequestConfirmation,), topic="grants"),)
