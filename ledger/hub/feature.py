"""Topics, reviews, decisions and memory, within one project."""

from ledger.core.feature import Feature
from ledger.core.restores import Resumed
from ledger.core.setup import PiChanged
from ledger.hub import news
from ledger.hub.state import attendance
from ledger.hub.state import memory as memory_state
from ledger.hub.state import messages as message_state
from ledger.hub.state import repositories as repository_state
from ledger.hub.state import topics as topic_state
from ledger.hub.state.topics import ObjectionEnded, ObjectionRaised, ProposalReviewed, StandingNoted
from ledger.hub.tools import (
    availability,
    briefing,
    claims,
    deciding,
    memory,
    messages,
    overviews,
    pausing,
    repositories,
    results,
    supervision,
    talking,
    topics,
    watch,
)
from ledger.people.projects import ProjectAdded
from ledger.people.roster.state import AccountsLinked, MembersLeft, MembersReturned

_PARTS = (
    *(briefing, topics, overviews, supervision, deciding, messages, talking, claims, results),
    *(availability, pausing, memory, repositories, watch),
)
_STATES = (topic_state, message_state, attendance, memory_state, repository_state)

FEATURE = Feature(
    tools=tuple(each for part in _PARTS for each in part.TOOLS),
    events=tuple(each for state in _STATES for each in state.EVENTS),
    follows=dict.fromkeys(
        (StandingNoted, ProposalReviewed, ObjectionRaised, ObjectionEnded), deciding.renew_if_misleading
    ),
    news={
        **dict.fromkeys(topic_state.EVENTS, news.on_topic),
        **dict.fromkeys(message_state.EVENTS, news.on_message),
        **dict.fromkeys((PiChanged, AccountsLinked, ProjectAdded, MembersLeft, MembersReturned), news.on_new_audience),
        **dict.fromkeys(attendance.EVENTS, news.on_availability),
        memory_state.MemoryFlagged: news.on_flag,
        Resumed: news.after_restore,
    },
)
