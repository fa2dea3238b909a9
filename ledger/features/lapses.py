"""A request that can no longer be approved lapses."""

from collections.abc import Iterator

from ledger.approvals import end_pending
from ledger.state.lapses import run_out
from ledger.state.requests import Lapsed, known_request
from ledger.tools import Action, Caller, Level, Result, Role, tool
from ledger.transaction import Transaction
from ledger.values import UserId


class LapseRequests(Action):
    """End all of one person's pending requests whose time has passed, so that they can be told at once."""

    user: UserId | None  # None: outsiders.


def due(tx: Transaction) -> Iterator[Action]:
    return (LapseRequests(user=user) for user in dict.fromkeys(user for user, _ in run_out(tx.db, tx.now)))


@tool(Level.OWN, Role.TIMER, due=due)
def lapse_requests(tx: Transaction, caller: Caller, action: LapseRequests) -> Result:
    for user, request in run_out(tx.db, tx.now):
        if user == action.user and (pending := known_request(tx.db, request).pending):
            end_pending(tx, Lapsed(request=request, revision=pending.of.revision), "lapsed")
    return Result()


TOOLS = (lapse_requests,)
