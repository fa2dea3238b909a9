"""Asking for time, and deciding on it."""

from ledger.booking.outages.state import Blocked
from ledger.booking.requests import events, news, together, tools
from ledger.booking.requests.approvals import reassign_cards
from ledger.cards.state import CardClosed
from ledger.core.feature import Feature
from ledger.people.approvers.state import Named, Unseated

_END_A_PART = (events.Withdrawn, events.Declined, events.Lapsed, events.Lost, Blocked)

FEATURE = Feature(
    tools=tools.TOOLS,
    events=events.EVENTS,
    follows={
        **dict.fromkeys((Named, Unseated), lambda tx, event: reassign_cards(tx)),
        **dict.fromkeys(_END_A_PART, together.after_ended),
        events.Proposed: together.after_proposed,
    },
    news={
        events.Proposed: news.on_proposed,
        events.Committed: news.on_committed,
        events.Declined: news.on_declined,
        events.Withdrawn: news.on_withdrawn,
        events.Lost: news.on_overtaken,
        events.Abandoned: together.on_abandoned,
        CardClosed: news.on_card_closed,
    },
)
