"""Accounting for the words that the grammar left over, before anything is done on a message's strength."""

from bot.chat.grammar.doubts.questions import about_a_question
from bot.chat.grammar.doubts.terms import HARMLESS, Doubt, Kind, Terms, clauses_of
from bot.chat.grammar.doubts.writes import gravest

__all__ = ["HARMLESS", "Doubt", "Kind", "Terms", "about_a_question", "clauses_of", "gravest"]
