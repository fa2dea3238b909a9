"""Every kind of event."""

from ledger.events import Event
from ledger.state import (
    agents,
    calendars,
    cards,
    digest,
    faults,
    grants,
    hub,
    lab_changes,
    members,
    outages,
    projects,
    reminders,
    requests,
    restores,
    seats,
    setup,
    trainings,
    waitlist,
)

_STATE = (
    setup,
    lab_changes,
    members,
    requests,
    cards,
    trainings,
    grants,
    seats,
    faults,
    outages,
    reminders,
    waitlist,
    digest,
    calendars,
    projects,
    agents,
    hub,
    restores,
)
EVENTS: tuple[type[Event], ...] = tuple(kind for part in _STATE for kind in part.EVENTS)
