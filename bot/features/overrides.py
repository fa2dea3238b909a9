"""Replies to an approver who books or cancels for someone else, the card for a cancellation, and word to the holder."""

from collections.abc import Iterator

from bot.features.approvals import gist, particulars, small_print, told
from bot.speech import CardKind, Face, Feature, Message, Notice, Outcome
from bot.wording import phrases
from bot.wording.phrases import after_loss, facts
from bot.wording.voice import Voice, lines
from ledger.approvals import known_revision
from ledger.features.overrides import BookingCancelled, CancelTerms, CannotEnter, ReasonNeeded
from ledger.rules import WAIVED_BY
from ledger.state.cards import Card
from ledger.state.requests import Overruled, Revision
from ledger.transaction import Transaction


def cannot_enter(voice: Voice, result: CannotEnter) -> Message:
    headline = voice("override.cannot", instrument=result.instrument, holder=result.holder, when=result.wanted)
    reasons = phrases.explain_all(voice, result.reasons, result.wanted, result.instrument.id)
    hint = None
    if all(type(each) in WAIVED_BY for each in result.reasons):
        rules = dict.fromkeys(WAIVED_BY[type(each)] for each in result.reasons)
        hint = voice("override.could_waive", rules=voice.series([voice(f"override.rule.{each}") for each in rules]))
    return Message(lines(headline, reasons, hint), Outcome.REFUSED, code=result.reasons[0].code)


def reason_needed(voice: Voice, result: ReasonNeeded) -> Message:
    return Message(voice("override.reason_needed"), Outcome.QUESTION, offer=result.action)


def face(voice: Voice, card: Card) -> Face:
    terms = CancelTerms.on(card)
    revision = _part(voice.tx, terms)
    shown = particulars(voice, revision, phrases.reason(voice, terms.reason))
    in_short, exact = gist(voice, revision), small_print(voice, revision, terms.hash)
    question, approved = voice("override.card.question"), voice("override.card.approved")
    outcome, about = after_loss(voice.tx, revision) if card.state == "approved" else (Outcome.CANCELLED, revision)
    return Face(question, shown, approved, about=about, outcome=outcome, gist=in_short, small_print=exact)


def cancelled(voice: Voice, result: BookingCancelled) -> Message:
    text = voice.sentences(voice("override.cancelled", **facts(voice, result.revision)), told(voice, result.revision))
    return Message(text, *after_loss(voice.tx, result.revision))


def on_overruled(tx: Transaction, event: Overruled) -> Iterator[Notice]:
    revision = _part(tx, event)

    def say(voice: Voice) -> Message:
        headline = voice("override.notice", **facts(voice, revision), approver=tx.actor.holder)
        return Message(lines(headline, phrases.reason(voice, event.reason)), *after_loss(tx, revision))

    yield Notice(revision.holder.user, revision.request, say)


def _part(tx: Transaction, of: CancelTerms | Overruled) -> Revision:
    return known_revision(tx, of.request, of.revision).model_copy(update={"slots": of.slots})


FEATURE = Feature(
    replies={ReasonNeeded: reason_needed, CannotEnter: cannot_enter, BookingCancelled: cancelled},
    notices={Overruled: on_overruled},
    cards={CancelTerms.kind: CardKind(face)},
)
