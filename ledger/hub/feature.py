"""Topics, reviews, decisions and memory, within one project."""

from ledger.core.feature import Feature
from ledger.core.restores import Resumed
from ledger.core.setup import PiChanged
from ledger.hub import news
from ledger.hub.state import attendance
from ledger.hub.state import memory as memory_state
from ledger.hub.state import messages as message_state
from ledger.hub.state import topics as topic_state
from ledger.hub.tools import availability, briefing, deciding, memory, messages, supervision, topics, watch
from ledger.people.projects import ProjectAdded
from ledger.people.roster.state import AccountsLinked, MembersLeft, MembersReturned

_PARTS = (briefing, topics, supervision, deciding, messages, availability, memory, watch)

FEATURE = Feature(
    tools=tuple(each for part in _PARTS for each in part.TOOLS),
    events=(*topic_state.EVENTS, *message_state.EVENTS, *attendance.EVENTS, *memory_state.EVENTS),
    news={
        **dict.fromkeys(topic_state.EVENTS, news.on_topic),
        **dict.fromkeys(message_state.EVENTS, news.on_message),
        **dict.fromkeys((PiChanged, AccountsLinked, ProjectAdded, MembersLeft, MembersReturned), news.on_new_audience),
        attendance.AvailabilityChanged: news.on_availability,
        Resumed: news.after_restore,
    },
)
