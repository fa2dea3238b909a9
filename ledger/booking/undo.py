"""Taking back one's own last change, within half an hour. It restores no authority, and takes back no Approve."""

import json
from collections.abc import Sequence
from contextlib import closing
from datetime import timedelta
from typing import Any

import sqlalchemy as sa

from ledger.booking.exchanges import ExchangeOffered, TurnDownExchange, turn_down_exchange
from ledger.booking.experiments import revise_together
from ledger.booking.faults import FaultClosed, FaultReported, Mended, open_faults
from ledger.booking.grants.coverage import coverage
from ledger.booking.grants.state import Grant, grants_in_force
from ledger.booking.planning import planner_for, rivals_of
from ledger.booking.reminders import RemindersSet, StartReminders, StopReminders, start_reminders, stop_reminders
from ledger.booking.requests.approvals import may_decide
from ledger.booking.requests.commit import reinstate
from ledger.booking.requests.events import Committed, Entered, ReasonGiven, Shortened
from ledger.booking.requests.freeing import Over, release, withdraw
from ledger.booking.requests.proposals import Pending, next_revision, put_to_approver, submit
from ledger.booking.requests.state import Request, Revision, Stored, known_request
from ledger.booking.requests.tools import Cancelled
from ledger.booking.rules import reasons_against
from ledger.booking.waitlist.state import WaitlistJoined, waits_on
from ledger.booking.waitlist.tools import LeaveWaitlist, leave_waitlist
from ledger.cards.state import CardClosed, known_card
from ledger.core.callers import Caller, Level, Role
from ledger.core.feature import Feature
from ledger.core.history import changes_by
from ledger.core.refusals import NotPermitted, OutOfScope, Refusal
from ledger.core.storage.tables import events
from ledger.core.tools import Action, RequestArgument, Result, tool
from ledger.core.transaction import Transaction
from ledger.core.values import Handle, InstrumentId, Record, RequestId, Slot

WITHIN = timedelta(minutes=30)
_AUTHORITY = {"granted", "grant_revoked", "approver_named", "approver_removed", "training_recorded", "training_revoked"}
_OF_A_REQUEST = ("released", "shortened", "declined", "proposed", "withdrawn")  # The weightiest first.
# The database does the searching, since every booking that was made later lies in between.
_BOOKING_EVENT = (
    sa.select(events.c.body)
    .where(
        events.c.body.contains(sa.bindparam("hash")),
        sa.or_(*(events.c.body.contains(f'"type":"{each.kind}"') for each in (Committed, Entered))),
    )
    .order_by(events.c.seq.desc())
    .limit(1)
)

_Body = dict[str, Any]


class _Described(Action):
    """What its sender takes their last change to be."""

    request: RequestArgument | None = None
    instrument: InstrumentId | None = None
    was_a_loss: bool = False  # It gave up time, or declined a request.


class Undo(_Described):
    """Take back the sender's own last change, if it is the one described."""


class LastChange(_Described):
    """Say what `undo` would take back."""


class Change(Record):
    touched: tuple[tuple[str, Revision], ...]  # With the kind of event. Empty if it was about no request.
    kind: str


class WouldUndo(Result):
    last: Change


class NotTheLast(Refusal):
    code = "cannot_undo"
    last: Change


class NotBack(Refusal):
    code = "cannot_undo"
    revision: Revision
    why: Refusal


class Undone(Result):
    now: tuple[Result, ...]  # How things stand.


class BookedAgain(Result):
    revision: Revision


class CardTakenBack(Result):
    card: Handle


class NothingToUndo(Refusal):
    code = "nothing_to_undo"


class CannotUndo(Refusal):
    code = "cannot_undo"


class ApproveStands(CannotUndo):
    """An Approve is never taken back."""

    card: Handle


class AuthorityStands(CannotUndo):
    """Neither authority nor training comes back without a new order."""


class ChangedSince(CannotUndo):
    """The request has been decided or changed since."""

    request: RequestId


@tool(Level.OBSERVE, Role.PROPOSER, Role.DESK)
def last_change(tx: Transaction, caller: Caller, action: LastChange) -> Result:
    found = _undoable(tx, caller, action)
    return found if isinstance(found, Refusal) else WouldUndo(_described(tx, found))


@tool(Level.OWN, Role.PROPOSER, Role.DESK, read_back=True)
def undo(tx: Transaction, caller: Caller, action: Undo) -> Result:
    if isinstance(change := _undoable(tx, caller, action), Refusal):
        return change
    touched = _by_request(tx, change)
    if len(touched) > 1 and (before := [each for it in touched if (each := _before_a_joint_move(*it))]):
        # Requests that were pending, and not as one, would come back tied together.
        was_one = all(set(each.together) == {it.id for it, _ in touched} for each in before)
        if len(before) < len(touched) or not (was_one or all(it.pending is None for it, _ in touched)):
            return CannotUndo()
        results = [revise_together(tx, caller, before)]
    else:
        results = [_of_a_request(tx, caller, request, bodies) for request, bodies in touched]
    results = results or [_of_another_kind(tx, caller, each) for each in change if each["type"] == change[0]["type"]]
    return Undone(tuple(results)) if tx.recorded else results[0]


def _undoable(tx: Transaction, caller: Caller, meant: _Described) -> list[_Body] | Refusal:
    if caller.unconfirmed:
        return NotPermitted()
    roles = (Role.DESK, Role.CARD) if caller.role is Role.DESK else (Role.PROPOSER,)
    with closing(changes_by(tx.db, caller.member, roles, tx.now - WITHIN)) as changes:
        last_one = next((each for each in changes if each[0]["type"] != ReasonGiven.kind), [])
    if not (change := [each for each in last_one if each["basis"] != "tool:undo"]):
        return NothingToUndo()
    closed = (each["data"] for each in change if each["type"] == "card_closed" and each["actor"]["role"] == Role.CARD)
    if card := next((each["card"] for each in closed if each["how"] == "approved"), None):
        return ApproveStands(card)
    if any(each["type"] in _AUTHORITY for each in change):
        return AuthorityStands()
    last = _described(tx, change)
    fits = (
        meant.request in (None, revision.request)
        and meant.instrument in (None, revision.instrument)
        and not (meant.was_a_loss and kind == "proposed")
        for kind, revision in last.touched
    )
    return (
        change
        if any(fits) or not (meant.request or meant.was_a_loss or (meant.instrument and last.touched))
        else NotTheLast(last)
    )


def _by_request(tx: Transaction, change: list[_Body]) -> list[tuple[Request, list[_Body]]]:
    found: dict[RequestId, list[_Body]] = {}
    for each in change:
        if each["type"] in (*_OF_A_REQUEST, "committed"):
            found.setdefault(each["data"].get("content", each["data"])["request"], []).append(each)
    return [(known_request(tx.db, id), bodies) for id, bodies in found.items()]


def _weightiest(request: Request, bodies: list[_Body]) -> tuple[str, Stored]:
    body = next(each for kind in _OF_A_REQUEST for each in bodies if each["type"] == kind)
    return body["type"], request.revision(body["data"].get("content", body["data"])["revision"])


def _described(tx: Transaction, change: list[_Body]) -> Change:
    touched = []
    for request, bodies in _by_request(tx, change):
        kind, stored = _weightiest(request, bodies)
        only = {"slots": tuple(sorted(_freed(bodies)))} if kind == "shortened" else {}
        touched.append((kind, stored.of.model_copy(update=only)))
    return Change(touched=tuple(touched), kind=change[0]["type"])


def _freed(bodies: list[_Body]) -> list[Slot]:
    return [slot for each in bodies if each["type"] == "shortened" for slot in Shortened(**each["data"]).freed]


def _of_a_request(tx: Transaction, caller: Caller, request: Request, bodies: list[_Body]) -> Result:
    kinds = [each["type"] for each in bodies]
    kind, stored = _weightiest(request, bodies)
    if caller.role is Role.DESK and not may_decide(tx, caller.user, stored.of):
        return OutOfScope()
    if stored.of.together and kind not in ("released", "shortened") and not _is_taken_back_whole(request, kind, stored):
        return CannotUndo() if stored.state == "booked" or kind != "proposed" else ChangedSince(request.id)
    revised = [each["data"]["content"]["revision"] for each in bodies if each["type"] == "proposed"]
    if kind == "shortened" and request.pending and request.pending.of.revision in revised:
        # The dates also left a move that was waiting, which must not be lost.
        return _ask_again(tx, caller, request, request.revision(min(revised) - 1).of)
    if kind in ("released", "shortened"):
        return _book_again(tx, caller, request, stored, _freed(bodies), was_released="released" in kinds)
    if stored is not request.revisions[-1] and kinds.count("proposed") < 2:
        return ChangedSince(request.id)
    if kind != "proposed":
        return _ask_again(tx, caller, request, stored.of)
    before = request.revision(stored.of.revision - 1) if stored.of.revision > 1 else None
    if not (request.pending or (stored.state == "booked" and "committed" in kinds)):
        return ChangedSince(request.id)
    if before and before.state == "revised" and not before.of.together:
        return _ask_again(tx, caller, request, before.of)
    if request.pending:
        withdraw(tx, request.pending.of)
        return Cancelled(request.pending.of, request.booking)
    moved = [each.of for each in request.revisions if each.state == "superseded"]
    return _ask_again(tx, caller, request, moved[-1]) if moved else release(tx, request, stored.of)


def _before_a_joint_move(request: Request, bodies: list[_Body]) -> Revision | None:
    """What to ask for again. Where the booking still stands, it is enough to withdraw the move."""
    kind, stored = _weightiest(request, bodies)
    is_booked = stored.state == "booked" and any(each["type"] == "committed" for each in bodies)
    if kind != "proposed" or not stored.of.together or stored is not request.revisions[-1]:
        return None
    if is_booked:
        earlier = [each for each in request.revisions if each.state == "superseded"]
    else:
        earlier = [each for each in request.revisions[-2:-1] if each.state == "revised" and request.pending]
    return earlier[-1].of if earlier and earlier[-1].of.holder == stored.of.holder else None


def _is_taken_back_whole(request: Request, kind: str, part: Stored) -> bool:
    """Asking again would ask for one part alone, and a booking that has changed hands is not one person's to return."""
    return kind == "proposed" and (part.state == "pending" or (part.of.revision == 1 and request.pending is None))


def _book_again(
    tx: Transaction, caller: Caller, request: Request, stored: Stored, freed: list[Slot], *, was_released: bool
) -> Result:
    if stored.state != ("released" if was_released else "booked") or request.current.of.revision < stored.of.revision:
        return ChangedSince(request.id)
    slots = tuple(sorted(each for each in (*freed, *(stored.of.slots if was_released else ())) if each.end > tx.now))
    if not slots:
        return Over(request.id)
    whole = stored.of.only(stored.with_time(slots))
    changed = [each for each in whole.slots if any(map(each.overlaps, slots))]
    if reason := _obstacle(tx, whole, changed):
        return NotBack(whole.only(slots), reason)
    approval = _approval_of(tx, stored)
    if approval is None or request.pending or _is_wanted(tx, whole.only(slots)):
        return _ask_again(tx, caller, request, whole)
    reinstate(tx, stored, slots, approval)
    return BookedAgain(whole)


def _obstacle(tx: Transaction, revision: Revision, back: Sequence[Slot]) -> Refusal | None:
    kept = tuple(each for each in revision.slots if each not in back)
    return next(iter(reasons_against(planner_for(tx, revision).case_of(back, kept=kept, under_way=True))), None)


def _is_wanted(tx: Transaction, freed: Revision) -> bool:
    """Someone else has asked for that time, or waits for it."""
    return bool(rivals_of(tx, freed)) or any(
        each.user != freed.holder.user and any(map(each.slot.overlaps, freed.slots))
        for each in waits_on(tx.db, freed.instrument, tx.now)
    )


def _approval_of(tx: Transaction, stored: Stored) -> Committed | Entered | None:
    """The one that it was booked under, if that still stands."""
    if (found := tx.db.scalar(_BOOKING_EVENT, {"hash": f'"hash":"{stored.hash_now}"'})) is None:
        return None
    if (body := json.loads(found))["type"] == Entered.kind:
        return Entered.model_validate(body["data"])
    approval = Committed.model_validate(body["data"])
    if approval.card:
        return approval if may_decide(tx, known_card(tx.db, approval.card).addressee, stored.of) else None
    is_in_force = any(each.id == approval.grant for each in grants_in_force(tx.db, tx.now))
    return approval if is_in_force and isinstance(coverage(tx, stored.as_proposed), Grant) else None


def _ask_again(tx: Transaction, caller: Caller, request: Request, old: Revision) -> Result:
    kept = {name: getattr(old, name) for name in ("holder", "instrument", "purpose", "payer")}
    revised = next_revision(request, slots=old.unfinished(tx.now), **kept)
    if not revised.slots:
        return Over(request.id)
    if reason := _obstacle(tx, revised, request.new_in(revised)):
        return NotBack(revised, reason)
    if caller.role is not Role.DESK:
        return submit(tx, caller, Undo(), revised, None, request.booking)
    put_to_approver(tx, revised, caller.user)
    return Pending(revised, None, tuple(rivals_of(tx, revised)), keeps=request.booking)


def _of_another_kind(tx: Transaction, caller: Caller, body: _Body) -> Result:
    data = body["data"]
    match body["type"]:
        case WaitlistJoined.kind:
            return leave_waitlist.run(tx, caller, LeaveWaitlist(entry=data["wait"]["id"]))
        case ExchangeOffered.kind:
            return turn_down_exchange.run(tx, caller, TurnDownExchange(request=data["exchange"]["gives"]["request"]))
        case RemindersSet.kind if data["on"]:
            return stop_reminders.run(tx, caller, StopReminders())
        case RemindersSet.kind:
            return start_reminders.run(tx, caller, StartReminders())
        case FaultReported.kind if fault := next(
            (each for each in open_faults(tx.db) if each.id == data["fault"]), None
        ):
            tx.record(FaultClosed(fault=fault.id, instrument=fault.instrument, reporter=fault.reporter))
            return Mended((fault,))
        case "card_issued" if known_card(tx.db, data["card"]).state == "open":
            tx.record(CardClosed(card=data["card"], how="later" if not data["subject"].get("terms") else "withdrawn"))
            return CardTakenBack(data["card"])
    return CannotUndo()


FEATURE = Feature(tools=(undo, last_change))
