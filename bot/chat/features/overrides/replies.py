"""Replies to an approver who books or cancels for someone else, the card for a cancellation, and word to the holder."""

from bot.chat.features.overrides import intents
from bot.chat.features.requests.approvals import gist, particulars, small_print, told
from bot.chat.wording import phrases
from bot.chat.wording.messages import ChatFeature, Face, Message, Outcome
from bot.chat.wording.phrases import after_loss, facts
from bot.chat.wording.voice import Voice, lines
from ledger.booking.overrides.card import BookingCancelled, CancelCard, CancelTerms, YoursCancelled
from ledger.booking.overrides.tools import CannotEnter, ReasonNeeded
from ledger.cards.state import Card


def cannot_enter(voice: Voice, result: CannotEnter) -> Message:
    headline = voice("override.cannot", instrument=result.instrument, holder=result.holder, when=result.wanted)
    reasons = phrases.explain_all(voice, result.reasons, result.wanted, result.instrument.id)
    rules = voice.series([voice(f"override.rule.{each}") for each in result.waivable])
    hint = voice("override.could_waive", rules=rules) if rules else None
    return Message(lines(headline, reasons, hint), Outcome.REFUSED, code=result.reasons[0].code)


def reason_needed(voice: Voice, result: ReasonNeeded) -> Message:
    return Message(voice("override.reason_needed"), Outcome.QUESTION, offer=result.action)


def face(voice: Voice, card: Card, view: CancelCard) -> Face:
    terms, revision = view.terms, view.revision
    shown = particulars(voice, revision, phrases.reason(voice, terms.reason))
    in_short, exact = gist(voice, revision), small_print(voice, revision, terms.hash)
    question, approved = voice("override.card.question"), voice("override.card.approved")
    outcome, about = (
        after_loss(voice.now, revision, view.keeps) if card.state == "approved" else (Outcome.CANCELLED, revision)
    )
    return Face(question, shown, approved, about=about, outcome=outcome, gist=in_short, small_print=exact)


def cancelled(voice: Voice, result: BookingCancelled) -> Message:
    text = voice.sentences(voice("override.cancelled", **facts(voice, result.revision)), told(voice, result.revision))
    return Message(text, *after_loss(voice.now, result.revision, result.keeps))


def yours_cancelled(voice: Voice, news: YoursCancelled) -> Message:
    headline = voice("override.notice", **facts(voice, news.revision), approver=news.by)
    return Message(
        lines(headline, phrases.reason(voice, news.reason)), *after_loss(voice.now, news.revision, news.keeps)
    )


FEATURE = ChatFeature(
    replies={
        ReasonNeeded: reason_needed,
        CannotEnter: cannot_enter,
        BookingCancelled: cancelled,
        YoursCancelled: yours_cancelled,
    },
    cards={CancelTerms.kind: face},
    intents=intents.INTENTS,
)
