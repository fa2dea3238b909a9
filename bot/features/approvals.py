"""The card for a booking request, the answer to it, and word to the requester."""

from collections.abc import Callable, Iterator
from datetime import UTC

from bot.features import series
from bot.features.faults import warning
from bot.features.requests import offer, still_booked
from bot.speech import CardKind, Face, Feature, Message, Notice, Outcome, Redraw
from bot.wording import phrases
from bot.wording.inert import Markup
from bot.wording.phrases import HASH_DIGITS, MOST_NAMED, facts
from bot.wording.voice import Voice, lines
from ledger.approvals import REQUEST, Altered, TurnedDown, known_revision
from ledger.authority import approver_of
from ledger.decisions import Booked, CannotApprove
from ledger.features.waitlist import JoinWaitlist
from ledger.freeing import unfinished
from ledger.integrity import is_intact
from ledger.planning import new_slots, obstacles_to, planner_for, rivals_of
from ledger.rules import Conflict, OutOfService
from ledger.standing_approvals import Shortfall, coverage
from ledger.state.cards import Card, CardClosed, find_card
from ledger.state.members import has_left
from ledger.state.requests import (
    Committed,
    Declined,
    Ended,
    Lost,
    Proposed,
    Request,
    Revision,
    Stored,
    Withdrawn,
    known_request,
)
from ledger.tools import Action, Role
from ledger.transaction import Transaction
from ledger.values import RequestId, UserText

# Past this many, every card in the heap names rivals already, and redrawing them all would only flood the server.
_MOST_REDRAWN = 20


def face(voice: Voice, card: Card) -> Face:
    request = known_request(voice.tx.db, RequestId(card.subject.id))
    stored = request.revision(card.subject.revision)
    question, approved = voice("approval.card.question"), voice("headline.booked")
    if stored.hash_now != card.subject.hash:
        return Face(question, phrases.explain(voice, Altered(request.id)), approved, more_props={"request": request.id})
    revision, is_open = stored.as_proposed, card.state == "open"
    shown = particulars(
        voice,
        revision,
        *origin(voice, revision),
        *(_as_of_now(voice, request, revision) if is_open else ()),
        _why_it_failed(voice, request, stored, card) if card.state == "failed" else None,
        phrases.purpose(voice, revision.purpose),
        phrases.reason(voice, stored.reason) if card.state == "declined" else None,
    )
    later, in_short = voice("approval.card.later", request=request.id), gist(voice, revision)
    exact = small_print(voice, revision, card.subject.hash)
    return Face(question, shown, approved, later, revision, gist=in_short, small_print=exact)


def particulars(voice: Voice, revision: Revision, *more: Markup | None) -> Markup:
    """A revision, as exactly as whoever decides on it must see it."""
    shown = facts(voice, revision)
    when = voice("approval.card.when", **shown, zone=voice.lab.timezone)
    return lines(voice("approval.card.what", **shown), voice.bullets([when, *more]))


def small_print(voice: Voice, revision: Revision, content_hash: str) -> Markup:
    exact = voice("approval.card.revision", **facts(voice, revision), hash=Markup(content_hash[:HASH_DIGITS]))
    return lines(voice("approval.card.utc", utc=voice.dates(revision.slots, UTC)), exact)


def gist(voice: Voice, revision: Revision) -> Markup:
    slots = revision.slots
    shown = facts(voice, revision) | {"count": len(slots), "first": slots[0], "last": slots[-1]}
    return voice.sentences(
        voice("approval.card.gist_of_series" if len(slots) > 1 else "approval.card.gist", **shown),
        phrases.waived_rules(voice, revision),
    )


def _why_it_failed(voice: Voice, request: Request, stored: Stored, card: Card) -> Markup:
    intact = is_intact(voice.tx, request, stored, card.subject.hash)
    reasons = obstacles_to(voice.tx, stored.of) if intact else (Altered(request.id),)
    return voice.sentences(
        *(phrases.explain(voice, each, instrument=stored.of.instrument) for each in reasons[:MOST_NAMED])
    )


def origin(voice: Voice, revision: Revision) -> Iterator[Markup | None]:
    """What sets a revision apart from one that its holder simply asked for."""
    yield phrases.waiver(voice, revision)
    if revision.entered_by:
        yield voice("approval.card.entered_by", approver=revision.entered_by)
    if revision.agent:
        yield voice("approval.card.by_agent", agent=UserText(revision.agent))


def _as_of_now(voice: Voice, request: Request, revision: Revision) -> Iterator[Markup | None]:
    if request.booked:
        yield voice("approval.card.replaces", **facts(voice, request.booked.of))
    if obstacles := obstacles_to(voice.tx, revision):
        why = phrases.explain(voice, obstacles[0], instrument=revision.instrument)
        yield voice("approval.card.obstacle", why=why)
    yield phrases.rivals(voice, rivals_of(voice.tx, revision), revision.span)
    yield warning(voice, revision.instrument)
    if isinstance(covered := coverage(voice.tx, revision), Shortfall):
        yield phrases.shortfall(voice, covered)


def booked(voice: Voice, result: Booked) -> Message:
    lost = voice("approval.losers", requests=voice.series(result.losers[:20])) if result.losers else None
    headline = voice.sentences(voice("approval.booked", **facts(voice, result.revision)), told(voice, result.revision))
    return Message(lines(headline, lost), Outcome.BOOKED, result.revision)


def told(voice: Voice, revision: Revision) -> Markup:
    if has_left(voice.tx, revision.holder.user):
        return voice("approval.leaver_not_told")
    return voice("approval.holder_told" if revision.holder.user else "approval.outsider_not_told")


def _told_why(voice: Voice, revision: Revision) -> Markup:
    reachable = revision.holder.user and not has_left(voice.tx, revision.holder.user)
    return voice("approval.told") if reachable else told(voice, revision)


def turned_down(voice: Voice, result: TurnedDown) -> Message:
    text = voice.sentences(voice("approval.declined", **facts(voice, result.revision)), told(voice, result.revision))
    return Message(text, Outcome.DECLINED, result.revision)


def cannot_approve(voice: Voice, result: CannotApprove) -> Message:
    headline = voice("approval.failed", **facts(voice, result.revision))
    text = lines(
        headline, phrases.explain_all(voice, result.reasons, result.revision.span), _told_why(voice, result.revision)
    )
    return Message(text, Outcome.REFUSED, result.revision, result.reasons[0].code)


def on_committed(tx: Transaction, event: Committed) -> Iterator[Notice]:
    revision = known_revision(tx, event.request, event.revision)

    def say(voice: Voice) -> Message:
        if event.granted_by:
            text = voice("grant.booked", **facts(voice, revision), grant=event.grant, approver=event.granted_by)
        else:
            text = voice("approval.notice.booked", **facts(voice, revision), approver=tx.actor.holder)
        return Message(lines(text, *origin(voice, revision)), Outcome.BOOKED, revision)

    if tx.actor.role is not Role.PROPOSER:  # Otherwise the reply says it.
        yield Notice(revision.holder.user, revision.request, say)


def on_declined(tx: Transaction, event: Declined) -> Iterator[Notice | Redraw]:
    revision = known_revision(tx, event.request, event.revision)

    def say(voice: Voice) -> Message:
        headline = voice("approval.notice.declined", **facts(voice, revision), approver=tx.actor.holder)
        reason = phrases.reason(voice, event.reason)
        return Message(lines(headline, reason, still_booked(voice, _booking(tx, event))), Outcome.DECLINED, revision)

    yield Notice(revision.holder.user, revision.request, say)
    yield from redraw_rivals(tx, revision)


def on_lost(tx: Transaction, event: Lost) -> Iterator[Notice | Redraw]:
    return overtaken(tx, event, lambda voice, shown: voice("approval.notice.lost", **shown, winner=event.winner))


def overtaken(
    tx: Transaction, event: Ended, headline: Callable[[Voice, dict[str, object]], Markup]
) -> Iterator[Notice | Redraw]:
    """Tell the requester what stands in the way now, and offer what can be had instead."""
    revision, booking = known_revision(tx, event.request, event.revision), _booking(tx, event)

    def say(voice: Voice) -> Message:
        obstacles = [each for each in obstacles_to(tx, revision) if isinstance(each, Conflict | OutOfService)]
        words, action = instead(voice, revision, booking)
        reasons = phrases.explain_all(voice, obstacles, revision.span) if obstacles else None
        text = lines(headline(voice, facts(voice, revision)), reasons, still_booked(voice, booking), words)
        return Message(
            text, Outcome.DECLINED, revision, offer=action, refused=None if booking else waiting_for(revision)
        )

    yield Notice(revision.holder.user, revision.request, say)
    yield from redraw_rivals(tx, revision)


def waiting_for(lost: Revision) -> JoinWaitlist | None:
    if len(lost.slots) > 1:
        return None
    return JoinWaitlist(instrument=lost.instrument, start=lost.span.start, end=lost.span.end, purpose=lost.purpose)


def instead(voice: Voice, revision: Revision, booking: Revision | None) -> tuple[Markup | None, Action | None]:
    """The nearest slot, or for a series the dates that are left."""
    planner, wanted = planner_for(voice.tx, revision.model_copy(update={"waiver": None})), new_slots(voice.tx, revision)
    if not wanted or voice.lab.instrument(revision.instrument) is None:
        return None, None
    if len(wanted) > 1:
        free = [] if booking else [slot for slot in wanted if not planner.broken_by(slot)]
        return series.offer_of_slots(voice, revision, free)
    nearest = planner.nearest(wanted[0].start, wanted[0].length)
    if booking is None:
        return offer(voice, revision.instrument, nearest, None, revision.purpose)
    moved = next((slot.start for slot in unfinished(voice.tx, booking) if slot not in revision.slots), None)
    return offer(voice, revision.instrument, nearest, booking.request, revision.purpose, moved)


def on_card_closed(tx: Transaction, event: CardClosed) -> Iterator[Notice]:
    card = find_card(tx.db, event.card)
    if event.how != "failed" or card is None or card.subject.kind != REQUEST:
        return
    request = known_request(tx.db, RequestId(card.subject.id))
    stored = request.revision(card.subject.revision)
    failed = (
        find_card(tx.db, each.card) for each in tx.recorded if isinstance(each, CardClosed) and each.how == "failed"
    )
    if card != next(each for each in failed if each and each.subject.id == request.id):
        return  # One request may have had several cards.

    def say(voice: Voice) -> Message:
        why = _why_it_failed(voice, request, stored, card)
        if stored.hash_now != card.subject.hash:
            return Message(why, more_props={"request": request.id})
        headline = voice("approval.notice.failed", **facts(voice, stored.of), approver=tx.actor.holder)
        return Message(lines(headline, why), about=stored.of)

    yield Notice(request.holder.user, request.id, say)


def on_proposed(tx: Transaction, event: Proposed) -> Iterator[Notice | Redraw]:
    new = event.content

    def say(voice: Voice) -> Message:
        headline = voice("request.pending" if new.revision == 1 else "request.revised", **facts(voice, new))
        asked = voice("request.asked", approver=tx.actor.holder if tx.actor.role is Role.DESK else approver_of(tx, new))
        return Message(lines(headline, *origin(voice, new), asked), Outcome.PENDING, new)

    if tx.actor.role is not Role.PROPOSER and known_request(tx.db, new.request).pending:
        yield Notice(new.holder.user, new.request, say)  # It was made in their name, and not by them.
    yield from redraw_rivals(tx, new)
    if new.revision > 1:
        yield from redraw_rivals(tx, known_revision(tx, new.request, new.revision - 1))


def on_withdrawn(tx: Transaction, event: Withdrawn) -> Iterator[Notice | Redraw]:
    revision = known_revision(tx, event.request, event.revision)

    def say(voice: Voice) -> Message:
        text = voice(
            "approval.notice.withdrawn_by_agent", **facts(voice, revision), agent=UserText(tx.actor.agent or "")
        )
        return Message(text, *phrases.after_loss(tx, revision))

    if tx.actor.agent:
        yield Notice(revision.holder.user, revision.request, say)
    yield from redraw_rivals(tx, revision)


def undelivered(tx: Transaction, card: Card) -> Iterator[Notice]:
    revision = known_revision(tx, card.subject.id, card.subject.revision)

    def say(voice: Voice) -> Message:
        text = voice("approval.notice.undelivered", **facts(voice, revision), approver=approver_of(tx, revision))
        return Message(text, about=revision)

    yield Notice(revision.holder.user, revision.request, say)


def _booking(tx: Transaction, event: Ended) -> Revision | None:
    stored = known_request(tx.db, event.request).booked
    return stored.of if stored else None


def redraw_rivals(tx: Transaction, revision: Revision) -> Iterator[Redraw]:
    rivals = rivals_of(tx, revision)
    if len(rivals) <= _MOST_REDRAWN:
        yield from (Redraw(REQUEST, each.request) for each in rivals)


FEATURE = Feature(
    replies={Booked: booked, TurnedDown: turned_down, CannotApprove: cannot_approve},
    notices={
        Proposed: on_proposed,
        Withdrawn: on_withdrawn,
        Committed: on_committed,
        Declined: on_declined,
        Lost: on_lost,
        CardClosed: on_card_closed,
    },
    cards={REQUEST: CardKind(face, undelivered)},
)
