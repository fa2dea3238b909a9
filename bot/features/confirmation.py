"""The card on which the PI confirms standing approvals and approvers after a restore."""

from bot.features.delegation import role_of
from bot.features.grants import summary_of
from bot.speech import CardKind, Face, Feature, Message, Outcome
from bot.wording import phrases
from bot.wording.voice import Voice, lines
from ledger.features.confirmation import ConfirmationTerms, Settled
from ledger.state.cards import Card


def face(voice: Voice, card: Card) -> Face:
    terms = ConfirmationTerms.on(card)
    entries = [
        *(voice("restore.card.grant", grant=each.id, scope=summary_of(voice, each)) for each in terms.grants),
        *(voice("seat.entry", member=each.holder, role=role_of(voice, each)) for each in terms.seats),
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


FEATURE = Feature(replies={Settled: settled}, cards={ConfirmationTerms.kind: CardKind(face)})
