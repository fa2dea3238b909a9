"""Replies about a member's own requests."""

from bot.chat.features.corrections.replies import use_in_words
from bot.chat.features.faults.replies import warning
from bot.chat.features.requests import approvals, intents, notices
from bot.chat.wording import phrases
from bot.chat.wording.bots import Bot
from bot.chat.wording.inert import Markup
from bot.chat.wording.messages import ChatFeature, Message, Outcome
from bot.chat.wording.phrases import MOST_NAMED, after_loss, entry_facts, facts, still_booked
from bot.chat.wording.voice import Voice, lines
from ledger.booking.offers import offer_for
from ledger.booking.planning import Placed, Unavailable
from ledger.booking.requests.approvals import REQUEST
from ledger.booking.requests.proposals import Pending
from ledger.booking.requests.state import Request, Revision
from ledger.booking.requests.tools import AlreadyPending, Cancelled, DateWithdrawn, Mine, Status
from ledger.booking.rules import Conflict
from ledger.booking.waitlist.tools import wait_for


def pending(voice: Voice, result: Pending) -> Message:
    revision = result.revision
    text = lines(
        voice("request.pending" if revision.revision == 1 else "request.revised", **facts(voice, revision)),
        None if voice.in_public else phrases.purpose(voice, revision.purpose),
        phrases.account(voice, revision.payer),
        how_placed(voice, revision, result.placed),
        phrases.rivals(voice, result.rivals, revision.span),
        _kept(voice, result.keeps, revision),
        warning(voice, revision.instrument),
        phrases.shortfall(voice, result.shortfall),
        _asked(voice, revision),
    )
    return Message(text, Outcome.PENDING, revision)


def _asked(voice: Voice, revision: Revision) -> Markup:
    approver = voice.approver(revision)
    key = "unasked" if not voice.view.has_chat else "asked_yourself" if approver.user == voice.reader else "asked"
    key = "card_follows" if key == "asked_yourself" and voice.bot is Bot.DESK else key
    return voice(f"request.{key}", approver=approver)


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
    waiting = voice("request.waits" if result.has_card else "request.put_off", approver=voice.approver(result.revision))
    text = lines(voice("request.repeated", **facts(voice, result.revision)), waiting)
    return Message(text, Outcome.PENDING, result.revision)


def unavailable(voice: Voice, result: Unavailable) -> Message:
    key = "request.not_moved" if result.moving else "request.unavailable"
    backwards = result.wanted.end <= result.wanted.start
    when = voice("request.within", length=result.length, when=result.wanted) if result.length else result.wanted
    headline = voice(key, request=result.moving, instrument=result.instrument, when=when)
    action = offer_for(result)
    beside = result.keeps and result.nearest
    words = (
        voice("request.offer_beside", request=result.moving, when=result.nearest)
        if beside
        else voice("request.offer_instead", instrument=result.instead, when=result.nearest)
        if result.instead
        else phrases.offered(voice, action)
    )
    reasons = phrases.explain_all(voice, result.reasons, result.wanted, result.instrument.id)
    wait = wait_for(result)
    is_own = any(isinstance(each, Conflict) and each.clash.holder.user == voice.reader for each in result.reasons)
    ways_on = voice.sentences(words, voice("waitlist.hint")) if wait and not is_own else words
    text = lines(None if backwards else headline, reasons, warning(voice, result.instrument.id), ways_on)
    return Message(text, Outcome.REFUSED, code=result.reasons[0].code, offer=action, refused=wait)


def cancelled(voice: Voice, result: Cancelled) -> Message:
    text = lines(voice("request.withdrawn", **facts(voice, result.revision)), still_booked(voice, result.keeps))
    return Message(text, *after_loss(voice.now, result.revision, result.keeps))


def date_withdrawn(voice: Voice, result: DateWithdrawn) -> Message:
    rest = result.revision
    asked = _asked(voice, rest)
    return Message(
        lines(voice("request.date_withdrawn", **facts(voice, rest), slot=voice.dates(result.slots)), asked),
        Outcome.PENDING,
        rest,
    )


def status(voice: Voice, result: Status) -> Message:
    again = voice("request.already_yours") if result.is_repeated else None
    used = (voice("use.on_record", what=use_in_words(voice, each)) for each in result.corrections)
    return Message(lines(again, standing(voice, result.request), *used), about=result.request.current.of)


def standing(voice: Voice, request: Request) -> Markup:
    """Where a request stands. A decline's reason is for its requester and the approver alone."""
    current = request.current
    decides = voice.view.authority.may_decide(voice.reader, current.of.instrument, current.of.holder.user)
    concerned = decides or voice.reader == request.holder.user
    return lines(
        voice("request.status", state=voice(f"headline.{current.state}"), **facts(voice, current.of)),
        phrases.reason(voice, current.reason) if concerned else None,
        _kept(voice, request.booked.of, current.of) if request.pending and request.booked else None,
    )


def mine(voice: Voice, result: Mine) -> Message:
    during = result.during and voice.period(result.during)
    if not (result.booked or result.pending):
        keys = ("theirs.none", "theirs.none_during") if result.of else ("mine.none", "mine.none_during")
        return Message(voice(keys[bool(during)], when=during, who=result.of))
    booked, waiting = (
        voice.listed(each, lambda it: voice("mine.entry", **entry_facts(voice, it)), narrow="form.name_a_period")
        for each in (result.booked, result.pending)
    )
    heading = voice("theirs.booked" if result.of else "mine.booked", who=result.of)
    pending = voice("theirs.pending" if result.of else "mine.pending", who=result.of)
    return Message(lines(booked and heading, booked, waiting and pending, waiting))


def _kept(voice: Voice, booking: Revision | None, change: Revision) -> Markup | None:
    if booking is None:
        return None
    is_a_move = (booking.instrument, booking.slots) != (change.instrument, change.slots)
    return voice("request.kept" if is_a_move else "request.kept_as_it_was", **facts(voice, booking))


FEATURE = ChatFeature(
    replies={
        Pending: pending,
        AlreadyPending: already_pending,
        Unavailable: unavailable,
        Cancelled: cancelled,
        DateWithdrawn: date_withdrawn,
        Status: status,
        Mine: mine,
        **approvals.REPLIES,
        **notices.REPLIES,
    },
    cards={REQUEST: approvals.face},
    intents=intents.INTENTS,
)
