"""The list of features, and what follows from it."""

from collections.abc import Iterator
from contextlib import contextmanager

from ledger.booking import (
    announcements,
    batches,
    changes,
    desk,
    digest,
    exchanges,
    experiments,
    faults,
    imports,
    lapses,
    nudges,
    reminders,
    schedule,
    seed,
    series,
    undo,
    week,
)
from ledger.booking.attendance import check_in, neighbours, no_shows
from ledger.booking.feeds import tools as feeds
from ledger.booking.grants import tools as grants
from ledger.booking.outages import tools as outages
from ledger.booking.overrides import tools as overrides
from ledger.booking.requests import feature as requests
from ledger.booking.use import corrections, hours, recharge, tariffs
from ledger.booking.waitlist import tools as waitlist
from ledger.cards import state as cards
from ledger.core.callers import Caller, Level
from ledger.core.feature import Feature, News
from ledger.core.transaction import Transaction
from ledger.hub import feature as hub
from ledger.operating import binding, lab_file, leavers, offboarding, rule_changes
from ledger.operating.restore import tools as restore
from ledger.people import projects, training
from ledger.people.agents import tools as agents
from ledger.people.approvers import tools as approvers
from ledger.people.roster import tools as roster
from ledger.people.sessions import tools as sessions

# Help lists the tools in this order, and timers run in it: a nudge comes after all that may close its card.
_MODULES = (
    *(cards, lapses, requests, series, changes, undo, schedule, week, waitlist, reminders, feeds, desk),
    *(sessions, experiments, exchanges, check_in, neighbours, no_shows, corrections, announcements, offboarding),
    *(batches, overrides, training, grants, approvers, restore, faults, outages),
    *(hours, recharge, tariffs, nudges, digest),
    *(hub, projects, agents, lab_file, rule_changes, binding, roster, leavers, seed, imports),
)
FEATURES: tuple[Feature, ...] = tuple(module.FEATURE for module in _MODULES)
TOOLS = tuple(each for feature in FEATURES for each in feature.tools)
EVENTS = tuple(each for feature in FEATURES for each in feature.events)


@contextmanager
def acting(tx: Transaction, caller: Caller, level: Level, basis: str) -> Iterator[None]:
    """Record the block's events in that caller's name, and then whatever other features make follow from them."""
    tx.act_as(caller, level, basis)
    done = len(tx.recorded)
    yield
    while done < len(tx.recorded):
        event, done = tx.recorded[done], done + 1
        for feature in FEATURES:
            if follow := feature.follows.get(type(event)):
                follow(tx, event)


def news_of(tx: Transaction) -> Iterator[News]:
    """All that people must hear of this transaction's events. It is worked out only as it is read."""
    for event in tx.recorded:
        for feature in FEATURES:
            if tell := feature.news.get(type(event)):
                yield from tell(tx, event)
