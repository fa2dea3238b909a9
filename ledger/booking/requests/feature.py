"""Asking for time, and deciding on it."""

from ledger.booking.outages.state import Blocked
from ledger.booking.requests import news, state, together, tools
from ledger.booking.requests.approvals import reassign_cards
from ledger.cards.state import CardClosed
from ledger.core.feature import Feature
from ledger.people.approvers.state import Named, Unseated

_END_A_PART = (state.Withdrawn, state.Declined, state.Lapsed, state.Lost, Blocked)

FEATURE = Feature(
    tools=tools.TOOLS,
    events=state.EVENTS,
    follows={
        **dict.fromkeys((Named, Unseated), lambda tx, event: reassign_cards(tx)),
        **dict.fromkeys(_END_A_PART, together.after_ended),
        state.Proposed: together.after_proposed,
    },
    news={
        state.Proposed: news.on_proposed,
        state.Committed: news.on_committed,
        state.Declined: news.on_declined,
        state.Withdrawn: news.on_withdrawn,
        state.Lost: news.on_overtaken,
        state.Abandoned: together.on_abandoned,
        CardClosed: news.on_card_closed,
    },
)
