"""Replies about a member's own requests."""

from datetime import datetime

from bot.features.faults import warning
from bot.speech import Feature, Message, Outcome
from bot.wording import phrases
from bot.wording.inert import Markup
from bot.wording.phrases import MOST_NAMED, after_loss, entry_facts, facts
from bot.wording.voice import Voice, lines
from ledger.approvals import REQUEST
from ledger.authority import approver_of, may_decide
from ledger.features.changes import MoveRequest
from ledger.features.requests import (
    AlreadyPending,
    Cancelled,
    DateWithdrawn,
    Mine,
    ProposeBooking,
    Status,
)
from ledger.features.waitlist import wait_for
from ledger.planning import Placed, Unavailable
from ledger.proposals import Pending
from ledger.rules import Conflict
from ledger.state.cards import open_cards
from ledger.state.requests import Request, Revision
from ledger.tools import Action
from ledger.values import InstrumentId, RequestId, Slot, UserText


def pending(voice: Voice, result: Pending) -> Message:
    revision = result.revision
    text = lines(
        voice("request.pending" if revision.revision == 1 else "request.revised", **facts(voice, revision)),
        how_placed(voice, revision, result.placed),
        phrases.rivals(voice, result.rivals, revision.span),
        _kept(voice, result.keeps),
        warning(voice, revision.instrument),
        phrases.shortfall(voice, result.shortfall),
        voice("request.asked", approver=approver_of(voice.tx, revision)),
    )
    return Message(text, Outcome.PENDING, revision)


def how_placed(voice: Voice, revision: Revision, placed: Placed | None) -> Markup | None:
    """Why a search took this slot and no earlier one."""
    if placed is None or not placed.searched:
        return None
    cleaning = voice.lab.instrument_or_retired(revision.instrument).cleaning
    passed = [phrases.explain(voice, Conflict(each, cleaning), placed.slot) for each in placed.passed_bookings]
    avoided = [voice("request.avoided", **entry_facts(voice, each, placed.slot)) for each in placed.passed_asks]
    first_fit = voice("request.first_fit", length=placed.slot.length)
    return voice.sentences(*passed[-MOST_NAMED:], *avoided[-MOST_NAMED:], first_fit)


def already_pending(voice: Voice, result: AlreadyPending) -> Message:
    has_card = open_cards(voice.tx.db, REQUEST, result.revision.request)
    waiting = voice("request.waits" if has_card else "request.put_off", approver=approver_of(voice.tx, result.revision))
    text = lines(voice("request.repeated", **facts(voice, result.revision)), waiting)
    return Message(text, Outcome.PENDING, result.revision)


def unavailable(voice: Voice, result: Unavailable) -> Message:
    key = "request.not_moved" if result.moving else "request.unavailable"
    backwards = result.wanted.end <= result.wanted.start
    headline = voice(key, request=result.moving, instrument=result.instrument, when=result.wanted)
    words, action = offer(voice, result.instrument.id, result.nearest, result.moving, result.purpose, result.starting)
    reasons = phrases.explain_all(voice, result.reasons, result.wanted, result.instrument.id)
    wait = wait_for(result)
    is_own = any(isinstance(each, Conflict) and each.clash.holder.user == voice.reader for each in result.reasons)
    ways_on = voice.sentences(words, voice("waitlist.hint")) if wait and not is_own else words
    text = lines(None if backwards else headline, reasons, warning(voice, result.instrument.id), ways_on)
    return Message(text, Outcome.REFUSED, code=result.reasons[0].code, offer=action, refused=wait)


def offer(
    voice: Voice,
    instrument: InstrumentId,
    slot: Slot | None,
    moving: RequestId | None,
    purpose: UserText | None,
    starting: datetime | None = None,
) -> tuple[Markup | None, Action | None]:
    if slot is None:
        return None, None
    wanted = ProposeBooking(instrument=instrument, start=slot.start, end=slot.end, purpose=purpose)
    action = MoveRequest(request=moving, starting=starting, **dict(wanted)) if moving else wanted
    return voice("request.offer", when=voice.when([slot])), action


def cancelled(voice: Voice, result: Cancelled) -> Message:
    text = lines(voice("request.withdrawn", **facts(voice, result.revision)), still_booked(voice, result.keeps))
    return Message(text, *after_loss(voice.tx, result.revision))


def date_withdrawn(voice: Voice, result: DateWithdrawn) -> Message:
    rest = result.revision
    asked = voice("request.asked", approver=approver_of(voice.tx, rest))
    return Message(
        lines(voice("request.date_withdrawn", **facts(voice, rest), slot=result.slot), asked), Outcome.PENDING, rest
    )


def status(voice: Voice, result: Status) -> Message:
    return Message(standing(voice, result.request), about=result.request.current.of)


def standing(voice: Voice, request: Request) -> Markup:
    """Where a request stands. A decline's reason is for its requester and the approver alone."""
    current = request.current
    concerned = voice.reader == request.holder.user or may_decide(voice.tx, voice.reader, current.of)
    return lines(
        voice("request.status", state=voice(f"headline.{current.state}"), **facts(voice, current.of)),
        phrases.reason(voice, current.reason) if concerned else None,
        _kept(voice, request.booked.of) if request.pending and request.booked else None,
    )


def mine(voice: Voice, result: Mine) -> Message:
    if not (result.booked or result.pending):
        during = result.during
        return Message(voice("mine.none_during", when=voice.period(during)) if during else voice("mine.none"))
    booked = voice.bullets(voice("mine.entry", **entry_facts(voice, each)) for each in result.booked)
    waiting = voice.bullets(voice("mine.entry", **entry_facts(voice, each)) for each in result.pending)
    return Message(lines(booked and voice("mine.booked"), booked, waiting and voice("mine.pending"), waiting))


def still_booked(voice: Voice, booking: Revision | None) -> Markup | None:
    return voice("request.still_booked", **facts(voice, booking)) if booking else None


def _kept(voice: Voice, booking: Revision | None) -> Markup | None:
    return voice("request.kept", **facts(voice, booking)) if booking else None


FEATURE = Feature(
    replies={
        Pending: pending,
        AlreadyPending: already_pending,
        Unavailable: unavailable,
        Cancelled: cancelled,
        DateWithdrawn: date_withdrawn,
        Status: status,
        Mine: mine,
    }
)
