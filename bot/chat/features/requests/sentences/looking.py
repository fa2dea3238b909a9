"""Looking up one's own requests."""

from bot.chat.grammar.details import Details
from bot.chat.grammar.intent import Ask, Intent, Outcome, Wish
from bot.chat.grammar.pointing import one_request, pointing
from bot.chat.grammar.reading import Scene
from bot.chat.grammar.times.slots import period_to_show
from bot.chat.grammar.times.when import When
from bot.chat.grammar.tokens import Match, Rules, Senses, has_any
from ledger.booking.requests.tools import MyRequests, RequestStatus
from ledger.core.callers import Role

_IDIOMS = Rules()


@_IDIOMS.rule("plea")
def _please_approve(m: Match) -> Senses | None:
    """After a booking it is a courtesy; before an id it is meant."""
    return {"approve": True, "please": True} if m.after().has("request") else None


@_IDIOMS.rule("wait_for_me")
def _wait_a_moment(m: Match) -> Senses | None:
    """等我五分钟 is not about what waits for the approver."""
    return {"condition": True} if m.after().has("number", "length", "vague") else None


def _asks_for_status(details: Details, scene: Scene) -> bool:
    if details.requests:
        return not details.has("approve", "decline") or details.has("status", "query")
    return details.has("status") and not details.has("book", "want") and bool(scene.memory.request or scene.held)


def _status(wish: Wish, scene: Scene) -> Outcome:
    request = wish.request or one_request(wish, scene)
    return MyRequests() if isinstance(request, Ask) else RequestStatus(request=request)


def _asks_for_mine(details: Details, scene: Scene) -> bool:
    if details.requests:
        return False
    tokens = details.tokens
    if details.has("my") and all(token.has("my", "symbol", "break") for token in tokens):
        return True
    mine = details.has("my") and any(
        each.has("my") and has_any(tokens[index:], "booking") for index, each in enumerate(tokens)
    )
    asking = details.has("query", "look") or not details.has("book", "want", "negation")
    return details.has("mine") or (mine and asking) or (details.has("status") and not details.has("book", "want"))


def _mine(wish: Wish, scene: Scene) -> Outcome:
    if not wish.when.has_day:
        return MyRequests()
    when = wish.when
    period = period_to_show(
        When(stretch=when.stretch or (when.days[0], when.days[-1])) if not when.moment else When(), None, scene
    )
    return MyRequests(start=period.start, end=period.end)


INTENTS = (
    Intent(
        name="status",
        role=Role.PROPOSER,
        cues=("status",),
        also=("request", "look", "query", "statement", "yet", "stage", "past_tense"),
        claims=_asks_for_status,
        rank=5,
        idioms=_IDIOMS,
        gather=pointing("status"),
        act=_status,
        overhears=True,
    ),
    Intent(name="mine", role=Role.PROPOSER, cues=("mine",), claims=_asks_for_mine, rank=4, act=_mine),
)
