"""The card on which the PI confirms standing approvals and approvers after a restore."""

from bot.chat.features.approvers.replies import title_of
from bot.chat.features.grants.replies import summary_of
from bot.chat.features.restore import intents
from bot.chat.wording import phrases
from bot.chat.wording.messages import ChatFeature, Face, Message, Outcome
from bot.chat.wording.voice import Voice, lines
from ledger.cards.state import Card
from ledger.operating.restore.confirmation import ConfirmationTerms, Settled


def face(voice: Voice, card: Card, terms: ConfirmationTerms) -> Face:
    entries = [
        *(voice("restore.card.grant", grant=each.id, scope=summary_of(voice, each)) for each in terms.grants),
        *(voice("seat.entry", member=each.holder, role=title_of(voice, each)) for each in terms.seats),
    ]
    is_open = card.state == "open"
    return Face(
        voice("restore.card.question"),
        lines(voice("restore.card.why"), voice.bullets(entries, most=len(entries))),
        voice("restore.card.approved"),
        later=voice("restore.card.later"),
        gist=voice("restore.card.gist", grants=len(terms.grants), seats=len(terms.seats)),
        small_print=lines(voice("restore.card.how") if is_open else None, phrases.terms_hash(voice, card)),
    )


def settled(voice: Voice, result: Settled) -> Message:
    if result.confirmed:
        return Message(voice("restore.confirmed"), Outcome.BOOKED)
    return Message(voice("restore.ended"), Outcome.DECLINED)


FEATURE = ChatFeature(replies={Settled: settled}, cards={ConfirmationTerms.kind: face}, intents=intents.INTENTS)
