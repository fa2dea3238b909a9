"""People join, leave and come back. What a former member holds stays on record, and rests until they return."""

from dataclasses import dataclass

import sqlalchemy as sa

from ledger.approvals import REQUEST, ask_approver, end_pending, reassign_cards
from ledger.features.setup import Recorded
from ledger.planning import obstacles_to
from ledger.rules import Conflict
from ledger.state import calendar
from ledger.state.agents import agents, all_agents
from ledger.state.calendars import feeds, feeds_of
from ledger.state.cards import close_cards, open_cards
from ledger.state.grants import grants_in_force, waiting_grants
from ledger.state.members import MembersJoined, MembersLeft, MembersReturned, roster
from ledger.state.projects import projects_given_to
from ledger.state.requests import Lost, Stored, known_request
from ledger.state.seats import Seat, all_seats, seats
from ledger.state.trainings import trainings, trainings_of
from ledger.state.waitlist import waits, waits_of
from ledger.tools import Action, Caller, Level, Result, Role, tool
from ledger.transaction import Transaction
from ledger.values import Entry, Holder, InstrumentId, UserId

_HOLDERS = sa.union(
    *(sa.select(table.c.user_id) for table in (seats, trainings, feeds, agents)),
    sa.select(waits.c.user_id).where(waits.c.end > sa.bindparam("now")),
    *(sa.select(each.c.holder).where(each.c.end > sa.bindparam("now")) for each in (calendar.bookings, calendar.asks)),
)


class UpdateRoster(Action):
    """Record who is in the lab's channel, and who no longer is."""

    present: tuple[Holder, ...] = ()
    gone: tuple[Holder, ...] = ()


@dataclass(frozen=True, slots=True)
class Holdings:
    booked: tuple[Entry, ...]
    asked: tuple[Entry, ...]
    seats: tuple[Seat, ...]
    grants: tuple[str, ...]  # Those that name them.
    waits: tuple[str, ...]
    trainings: tuple[InstrumentId, ...]
    feeds: int
    agents: tuple[str, ...]
    projects: tuple[str, ...]


@tool(Level.GRANTED, Role.OPERATOR)
def update_roster(tx: Transaction, caller: Caller, action: UpdateRoster) -> Result:
    was_former = {user: each.former for user, each in roster(tx.db).items()}
    joined = tuple(each for each in action.present if each.user not in was_former)
    returned = tuple(each for each in action.present if each.user and was_former.get(each.user))
    left = tuple(each for each in action.gone if each.user and not was_former.get(each.user))
    for kind, members in ((MembersJoined, joined), (MembersReturned, returned), (MembersLeft, left)):
        if members:
            tx.record(kind(members=members))
    for pending in _pending_of(tx, left):
        close_cards(tx, REQUEST, pending.of.request, "left")
    for pending in _pending_of(tx, returned):
        _take_up(tx, pending)
    seated = {each.user for each in left} & {seat.holder.user for seat in tx.once(all_seats)}
    if seated or any(projects_given_to(tx, each.user) for each in (*left, *returned)):
        reassign_cards(tx)
    return Recorded(changed=bool(tx.recorded))


def presumed_members(tx: Transaction) -> set[UserId]:
    """Those on the roster, and those who hold something but were never on it, as in a ledger from before it."""
    known = roster(tx.db)
    holders = {user for user in tx.db.scalars(_HOLDERS, {"now": tx.now}) if user and user not in known}
    return holders | {user for user, each in known.items() if not each.former}


def holdings_of(tx: Transaction, user: UserId) -> Holdings:
    grants = grants_in_force(tx.db, tx.now) + waiting_grants(tx.db, tx.now)
    return Holdings(
        tuple(calendar.booked_by(tx.db, user, tx.now)),
        tuple(calendar.asked_by(tx.db, user, tx.now)),
        tuple(seat for seat in tx.once(all_seats) if seat.holder.user == user),
        tuple(each.id for each in grants if any(person.user == user for person in each.scope.people)),
        tuple(each.id for each in waits_of(tx.db, user, tx.now)),
        tuple(trainings_of(tx.db, user)),
        len(feeds_of(tx.db, user)),
        tuple(each.name for each in tx.once(all_agents) if each.user == user and not each.revoked),
        tuple(each.name for each in projects_given_to(tx, user)),
    )


def _pending_of(tx: Transaction, members: tuple[Holder, ...]) -> list[Stored]:
    asks = (ask for each in members if each.user for ask in calendar.asked_by(tx.db, each.user, tx.now))
    requests = (known_request(tx.db, request) for request in dict.fromkeys(ask.request for ask in asks))
    return [request.pending for request in requests if request.pending]


def _take_up(tx: Transaction, pending: Stored) -> None:
    """While it rested it was nobody's rival, so its time may have been booked."""
    revision = pending.of
    if clash := next((each.clash for each in obstacles_to(tx, revision) if isinstance(each, Conflict)), None):
        end_pending(tx, Lost(request=revision.request, revision=revision.revision, winner=clash.request), "lost")
    elif not open_cards(tx.db, REQUEST, revision.request):
        ask_approver(tx, revision, pending.hash)


TOOLS = (update_roster,)
