"""The strict reader: it turns a message into one action or one question, and never guesses."""

from bot.understanding.conversation import offer_of
from bot.understanding.lexer import language_of
from bot.understanding.reader import read

__all__ = ["language_of", "offer_of", "read"]
