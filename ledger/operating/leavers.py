"""What follows when someone leaves or comes back. What they hold stays on record, and rests until they return."""

from collections.abc import Iterator
from dataclasses import dataclass

import sqlalchemy as sa

from ledger.booking import calendar
from ledger.booking.feeds.state import feeds, feeds_of
from ledger.booking.grants.state import unended_grants
from ledger.booking.planning import obstacles_to
from ledger.booking.requests.approvals import REQUEST, ask_approver, end_as_lost, reassign_cards
from ledger.booking.requests.state import Stored, known_request
from ledger.booking.rules import Conflict
from ledger.booking.waitlist.state import waits, waits_of
from ledger.cards.state import close_cards, open_cards
from ledger.core.feature import Feature, News, Notice
from ledger.core.tools import Result
from ledger.core.transaction import Transaction
from ledger.core.values import Entry, Holder, InstrumentId, UserId
from ledger.people.agents.state import agents, all_agents
from ledger.people.approvers.authority import authority
from ledger.people.approvers.state import Seat, all_seats, seats
from ledger.people.projects import projects_given_to
from ledger.people.roster.state import MembersLeft, MembersReturned, roster
from ledger.people.training import trainings, trainings_of

_HOLDERS = sa.union(
    *(sa.select(table.c.user_id) for table in (seats, trainings, feeds, agents)),
    sa.select(waits.c.user_id).where(waits.c.end > sa.bindparam("now")),
    *(sa.select(each.c.holder).where(each.c.end > sa.bindparam("now")) for each in (calendar.bookings, calendar.asks)),
)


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


def presumed_members(tx: Transaction) -> set[UserId]:
    """Those on the roster, and those who hold something but were never on it, as in a ledger from before it."""
    known = roster(tx.db)
    holders = {user for user in tx.db.scalars(_HOLDERS, {"now": tx.now}) if user and user not in known}
    return holders | {user for user, each in known.items() if not each.former}


def holdings_of(tx: Transaction, user: UserId) -> Holdings:
    grants = unended_grants(tx.db, tx.now)
    return Holdings(
        tuple(calendar.booked_by(tx.db, user, tx.now)),
        tuple(calendar.asked_by(tx.db, user, tx.now)),
        tuple(seat for seat in all_seats(tx.db) if seat.holder.user == user),
        tuple(each.id for each in grants if any(person.user == user for person in each.scope.people)),
        tuple(each.id for each in waits_of(tx.db, user, tx.now)),
        tuple(trainings_of(tx.db, user)),
        len(feeds_of(tx.db, user)),
        tuple(each.name for each in all_agents(tx.db) if each.user == user and not each.revoked),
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
        end_as_lost(tx, [revision.request], clash.request)
    elif not open_cards(tx.db, REQUEST, revision.request):
        ask_approver(tx, revision, pending.hash)


class Left(Result):
    members: tuple[tuple[Holder, Holdings], ...]


class ApproversBack(Result):
    seats: tuple[Seat, ...]


_IN_ONE_NOTICE = 5


def after_left(tx: Transaction, event: MembersLeft) -> None:
    for pending in _pending_of(tx, event.members):
        close_cards(tx, REQUEST, pending.of.request, "left")
    seated = {each.user for each in event.members} & {seat.holder.user for seat in all_seats(tx.db)}
    if seated or any(projects_given_to(tx, each.user) for each in event.members):
        reassign_cards(tx)


def after_returned(tx: Transaction, event: MembersReturned) -> None:
    for pending in _pending_of(tx, event.members):
        _take_up(tx, pending)
    if any(projects_given_to(tx, each.user) for each in event.members):
        reassign_cards(tx)


def on_left(tx: Transaction, event: MembersLeft) -> Iterator[News]:
    pi = authority(tx).pi.user
    others = [(each, holdings_of(tx, each.user)) for each in event.members if each.user and each.user != pi]
    for first in range(0, len(others), _IN_ONE_NOTICE):
        yield Notice(pi, Left(tuple(others[first : first + _IN_ONE_NOTICE])), as_approver=True)


def on_returned(tx: Transaction, event: MembersReturned) -> Iterator[News]:
    """Anyone who can add people to the lab can bring an approver back, so the PI must know of that."""
    deciding = authority(tx)
    if back := tuple(seat for seat in deciding.seats if any(each.user == seat.holder.user for each in event.members)):
        yield Notice(deciding.pi.user, ApproversBack(back), as_approver=True)


FEATURE = Feature(
    follows={MembersLeft: after_left, MembersReturned: after_returned},
    news={MembersLeft: on_left, MembersReturned: on_returned},
)
