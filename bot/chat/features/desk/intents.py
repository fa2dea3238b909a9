"""The approver's questions and decisions. "Approve" only ever brings the card."""

from bot.chat.grammar import pointing
from bot.chat.grammar.details import FACTS
from bot.chat.grammar.intent import Checked, Intent, Outcome, Pointer, Question, Wish
from bot.chat.grammar.message import COURTESY
from bot.chat.grammar.reading import Held, Say, Scene, Subject
from bot.chat.grammar.said import Said
from bot.chat.grammar.times.slots import period_to_show
from bot.chat.grammar.times.when import When
from bot.chat.grammar.tokens import at
from ledger.booking.batches import RequestBatch
from ledger.booking.desk import (
    DeclineRequest,
    GetRequest,
    GiveReason,
    PolicyCheck,
    Queue,
    RequestCommit,
    decline_request,
)
from ledger.core.callers import Role
from ledger.core.values import RequestId
from ledger.hub.tools.overviews import ShowAttention

_MOST_CARDS = 5  # More requests than that, if they are only described, share one.


def _waiting(wish: Wish, scene: Scene) -> tuple[RequestId, ...]:
    if wish.requests:
        return pointing.requests(wish, scene, ())
    among = _changes(wish, scene) or scene.asks
    if len(wish.pointer.people) < 2 or wish.has("all") or not wish.has("too"):
        return pointing.requests(wish, scene, among)
    found: list[RequestId] = []
    for person in wish.pointer.people:  # In "Mia's, and Tom's HPLC too", the instrument need not be that of both.
        theirs = wish.pointing_at(people=(person,))
        fits = pointing.pointed_at(theirs.pointer, among, scene)
        found += pointing.requests(theirs if fits else wish.but(pointer=Pointer(people=(person,))), scene, among)
    return tuple(found)


def _changes(wish: Wish, scene: Scene) -> list[Held]:
    """ "Tom's extension" is a change to something that he has booked."""
    asks = pointing.pointed_at(wish.pointer, scene.asks, scene) if wish.has("what") else []
    return [each for each in asks if pointing.dates_of(each.request, scene, booked=True)]


def _as_listed(wish: Wish, scene: Scene) -> Wish:
    """After `queue furnace`, "all" and "them" are the furnace's. Once none of those waits, "the rest" is not."""
    listed, last = scene.memory.listed, Wish.last(scene)
    if last and last.intent in ("free", "timetable") and wish.has("them"):  # That shows requests among other things.
        listed, wish = (
            Subject(instruments=last.instruments, when=last.when, people=last.people),
            wish.tagged("glimpsed"),
        )
    if (
        listed is None
        or not wish.has("all", "them")
        or wish.has("unlisted")
        or wish.requests
        or wish.pointer != Pointer()
    ):
        return wish
    when = _period(listed.when, scene)
    narrowed = wish.pointing_at(
        instruments=listed.instruments, people=listed.people, when=when, touching=bool(when.days)
    )
    if wish.intent == "approve" and wish.spared != Pointer():  # If it takes nothing from the list, it is the queue's.
        shown = pointing.pointed_at(narrowed.pointer, scene.asks, scene)
        if not pointing.pointed_at(wish.spared, shown, scene):
            return wish
    return narrowed.tagged("listed", "all") if _is_waiting(narrowed, scene) or not wish.has("rest") else wish


def _less_what_is_declined(wish: Wish, scene: Scene) -> Wish:
    """While a decline waits for its yes, "the rest" are the others."""
    offers = filter(None, (scene.memory.offer, *scene.memory.more_offers))
    declined = tuple(each.arguments["request"] for each in offers if each.tool == decline_request.name)
    is_plain = declined and wish.has("all") and not wish.has("but")
    return wish.but(spared=Pointer.model_validate({"requests": declined})).tagged("but", "listed") if is_plain else wish


def _approve(wish: Wish, scene: Scene) -> Outcome:
    wish = _as_listed(_less_what_is_declined(wish, scene), scene)
    is_described = bool(wish.requests) or wish.pointer != Pointer()
    if wish.has("all") and not (is_described or wish.has("but", "unread_scope")):
        return RequestBatch()
    if not is_described and scene.memory.last == "change" and scene.memory.last_intent == "approve":
        return Say("desk.only_the_card", outcome="info")
    if not wish.has("say", "all") and not _is_waiting(wish, scene):
        return None
    most = 1 if wish.has("all") else _MOST_CARDS
    if (len(meant := _waiting(wish, scene)) > most and not wish.requests) or wish.has("listed"):
        return RequestBatch(requests=meant)
    return [RequestCommit(request=each) for each in meant]


def _is_waiting(wish: Wish, scene: Scene) -> bool:
    """ "Fine" and "no" decide something only if something that waits is meant."""
    if scene.role is not Role.DESK:
        return False
    if wish.requests or wish.pointer == Pointer():
        meant = scene.dates_of(*wish.requests or [scene.memory.request])
    else:
        meant = pointing.pointed_at(wish.pointer, scene.held, scene)
    return any(not each.booked for each in meant)


def _decline(wish: Wish, scene: Scene) -> Outcome:
    if wish.has("regret") and scene.role is Role.DESK:
        return (
            None if scene.memory.last == "change" and not wish.requests else Say("desk.stays_declined", outcome="info")
        )
    is_a_slot = scene.role is not Role.DESK and wish.pointer.when.end  # "Friday 9-11 then, as Thursday got declined".
    if is_a_slot or not (wish.has("say") or _is_waiting(wish, scene)):
        return None
    meant = _waiting(wish := _as_listed(wish, scene), scene)
    dates = pointing.dates_of(meant[0], scene, booked=False)
    if len(meant) == 1 and len(dates) > 1 and (when := wish.pointer.when) != When():
        named = pointing.pointed_at(Pointer(when=when), dates, scene)
        if len(named) < len(dates):
            return Say("desk.only_whole", {"request": meant[0], "count": len(dates)}, outcome="info")
    actions = [DeclineRequest(request=each, reason=wish.note) for each in meant]
    is_no_change = wish.has("what") and not (wish.requests or _changes(wish, scene))
    is_a_guess = {"glimpsed", "listed"} <= wish.tags or is_no_change or len(wish.pointer.people) > 1
    return Checked(actions[0], actions[1:]) if is_a_guess else actions


def _gather_decline(wish: Wish, said: Said) -> tuple[Wish, None]:
    """In "Omar asked first, so no", the one who is named only in the reason may be the one who is to have it."""
    tokens = said.message.tokens

    def is_in_a_reason(place: int) -> bool:
        clause = said.clause_of(tokens[place])
        words = [each for each in clause if not each.has(*FACTS, "person", *COURTESY, "the", "on", "for")]
        is_decided_there = any(said.covers(each) and not each.has("person", "booking", *FACTS) for each in clause)
        return bool(words) and not (is_decided_there or at(tokens, place + 1).has("possessive", "of"))

    named = [place for place, each in enumerate(tokens) if each.senses.get("person") in wish.pointer.people]
    if not named or wish.requests or not all(map(is_in_a_reason, named)):
        return wish, None
    has_others = any(each.username.casefold() not in wish.pointer.people for each in said.message.scene.asks)
    return wish.doubting() if has_others else wish, None


def _show(wish: Wish, scene: Scene) -> Outcome:
    is_booked = not wish.requests and not _is_waiting(wish, scene)
    if scene.role is not Role.DESK or (is_booked and not wish.has("request")):
        return None
    kind = PolicyCheck if wish.has("check") else GetRequest
    try:
        return [kind(request=each) for each in _waiting(wish, scene)]
    except Question:
        return Queue()


def _reason(wish: Wish, scene: Scene) -> Outcome:
    return GiveReason(request=wish.requests[0], reason=wish.note) if wish.note else None


_POINTERS = ("request", "instrument", "person", "members", "day", "time", "part")


def _period(when: When, scene: Scene) -> When:
    """ "What waits today?" means now, and so names no day."""
    days = when.bounds
    if not days or days[1] <= scene.today:
        return When()
    is_a_part = days[0] == days[1] and (when.part or (when.start and when.end))
    return when.but(days=days[:1], weekday_only=False) if is_a_part else When(stretch=days)


def _queue(wish: Wish, scene: Scene) -> Outcome:
    """A project's owner may use the desk, and decide no booking."""
    if wish.has("follows") and not wish.has("say") and scene.memory.last_intent != "queue":
        return None
    when = _period(wish.when, scene)
    first, last = when.stretch or (None, None)
    hours = period_to_show(when, None, scene) if when.days else None
    part = {"start": hours.start, "end": hours.end} if hours else {}
    queue = Queue(instruments=wish.instruments, people=wish.people, first=first, last=last, **part)
    if not scene.owns_agents or (scene.has_a_desk and queue != Queue()):
        return queue
    return [queue, ShowAttention()] if scene.has_a_desk else ShowAttention()


INTENTS = (
    Intent("queue", _queue, (Queue,), _POINTERS[1:], "requests", lists=True),
    Intent("show", _show, (GetRequest, PolicyCheck, Queue), _POINTERS, "requests", points=True),
    Intent("approve", _approve, (RequestCommit, RequestBatch), _POINTERS, "requests", points=True),
    Intent(
        "decline",
        _decline,
        (DeclineRequest,),
        (*_POINTERS, "whole"),
        "requests",
        points=True,
        explains=True,
        gather=_gather_decline,
    ),
    Intent("reason", _reason, (GiveReason,), topic="requests"),
)
