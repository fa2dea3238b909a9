"""Proves who answered a card in the console: by their session, and the hash that their page showed."""

from bot.console.forms import Form
from bot.service.answering import answer_cards
from ledger.cards.terms import Answer, Option
from ledger.core.callers import BY_SESSION, Caller, Role
from ledger.core.refusals import NotPermitted, Refused
from ledger.core.values import Handle, UserText


async def answer_card(form: Form) -> None:
    option = next((each for each in Option if each == form.text("option")), None)
    if option is None:
        raise Refused(NotPermitted())
    reason = UserText(form.text("reason")) if form.text("reason") and option is Option.DECLINE else None
    answer = Answer(Handle(form.text("card")), option, reason, hash=form.text("hash"))
    caller = Caller(Role.CARD, form.visit.user, form.visit.person.username, proof=BY_SESSION)
    await answer_cards(form.backend.service, lambda tx: [(caller, answer)], form)
