"""Giving and swapping. A member offers, and the other answers; at the desk, each brings a card."""

from collections.abc import Sequence
from itertools import pairwise

from bot.chat.grammar import pointing
from bot.chat.grammar.details import details_from
from bot.chat.grammar.intent import TIME, Checked, Intent, Outcome, Pointer, Question, Wish, people
from bot.chat.grammar.reading import Held, Mention, Say, Scene
from bot.chat.grammar.said import Said
from bot.chat.grammar.times.when import When
from bot.chat.grammar.tokens import Token, has_any, values
from ledger.booking.exchanges import AcceptExchange, Exchange, GiveBooking, SwapBookings, TurnDownExchange
from ledger.booking.overrides.tools import HandOver, SwapHolders
from ledger.core.callers import Role
from ledger.core.values import RequestId


def _gather_gift(wish: Wish, said: Said) -> tuple[Wish, Sequence[Token]]:
    """Of those who are named anywhere, one gets it. Another may be whose it is."""
    tokens, scene = said.message.tokens, said.message.scene
    named = list(dict.fromkeys(values(tokens, "person")))
    owners = [one["person"] for one, two in pairwise(tokens) if one.has("person") and two.has("possessive")]
    takers = values([said.named("taker")], "person") or [each for each in named if each not in owners] or named[-1:]
    named += wish.people if not owners and has_any(tokens, "third") else ()  # "Give his slot to Wei".
    holders = (each for each in named if each not in takers and any(it.username == each for it in scene.held))
    pointer = Pointer(instruments=wish.instruments, when=wish.when, people=tuple(holders))
    wish = wish.but(people=tuple(takers), pointer=pointer, instruments=(), when=When())
    wish = wish.tagged(*["whose_named"] * (bool(owners) or has_any(said.core, "third", "pronoun")))
    return wish, [each for each in said.core if not each.has("person", "third")]


def _give(wish: Wish, scene: Scene) -> Outcome:
    booked = [each for each in scene.held if each.booked]
    is_described = wish.requests or wish.has("mine") or wish.pointer.people or wish.pointer == Pointer()
    is_described = is_described or any(pointing.pointed_at(wish.pointer, scene.held, scene))
    if not is_described or (scene.role is Role.DESK and wish.has("mine") and not wish.requests):
        return None  # "Give Sam the HPLC on Monday" books it.
    theirs = pointing.pointed_at(wish.pointer.model_copy(update={"people": wish.people}), scene.asks, scene)
    if theirs and scene.role is Role.DESK and not (wish.requests or wish.has("whose_named")):
        return None  # "Give the flow to Priya" approves her request.
    request = pointing.one_request(wish, scene, scene.held, booked)
    if any(each.request == request and each.username in wish.people for each in scene.held) and not wish.requests:
        return None  # "Tom can have his slot" approves it.
    kind = HandOver if scene.role is Role.DESK else GiveBooking
    action = kind(request=request, username=people(wish, scene)[0])
    dates, when = pointing.dates_of(request, scene, booked=True), wish.pointer.when
    is_a_part = (
        when.has_day
        and pointing.pointed_at(Pointer(when=when.only_day.but(stretch=when.stretch)), dates, scene) != dates
    )
    if is_a_part:
        return Say("exchange.whole_only", {"request": request}, "refused", "cannot")
    is_one_of_several = when != When() and len(dates) > 1
    return Checked(action) if len(wish.people) > 1 or is_one_of_several else action


def _gather_swap(wish: Wish, said: Said) -> tuple[Wish, Sequence[Token]]:
    """Each side has its own day and time, which therefore do not clash."""
    days = [details_from([each], said.message.scene).when for each in said.core if each.has("day")]
    when = (
        When(days=tuple(day for each in days for day in each.days)) if len(values(said.core, "day")) > 1 else wish.when
    )
    when = when.but(start=None, end=None, part=None) if len(values(said.core, "time")) > 1 else when
    when = when.but(part=None) if len(values(said.message.tokens, "part")) > 1 or wish.has("mine") else when
    pointer, named = Pointer(instruments=wish.instruments, when=when), values(said.message.tokens, "person")
    aside = (each for run in (*said.tails, *said.remarks) for each in said.tokens_at(run) if each.has("day"))
    wish = wish.but(
        hint=When(days=tuple(day for it in aside for day in details_from([it], said.message.scene).when.days))
    )
    named = list(wish.people) if len(wish.people) > (said.message.scene.role is Role.DESK) else named
    parts = (details_from([each], said.message.scene) for each in said.core if each.has("day", "instrument"))
    steps = tuple(Pointer(instruments=each.instruments, when=each.when) for each in parts)
    wish = wish.but(pointer=pointer, instruments=(), when=When(), people=tuple(dict.fromkeys(named)), steps=steps)
    return wish, [each for each in said.core if not each.has("third", "part")]


def _swap(wish: Wish, scene: Scene) -> Outcome:
    at_desk, named = scene.role is Role.DESK, list(wish.requests)
    ahead = [each for each in (*scene.held, *scene.others) if each.slot.end > scene.now]
    sides = list(dict.fromkeys([*[scene.username] * (not at_desk or wish.has("mine")), *wish.people]))
    there = list(dict.fromkeys(each.request for each in pointing.pointed_at(wish.pointer, scene.held, scene)))
    if at_desk and len(sides) < len(there) == 2 and not named:  # "Swap tomorrow's two confocal bookings".
        named = there
    both = [{each.instrument for each in ahead if each.username == who} for who in sides]
    if len(both) == 2 and not wish.pointer.instruments and len(shared := both[0] & both[1]) == 1:
        wish = wish.pointing_at(instruments=tuple(shared))
    taken = {each.username for each in ahead if each.request in named}
    for who in (each for each in sides if each not in taken and len(named) < 2):
        others = [each for each in ahead if each.username != who and (each.username in sides or each.request in named)]
        named.append(_booking_of(who, wish.but(requests=tuple(named)), ahead, _not_of(others, wish, scene), scene))
    if len(named) != 2:
        raise Question("person", Say("ask.who"))
    action = (SwapHolders if at_desk else SwapBookings)(request=named[0], other=named[1])
    dates = [each for each in ahead if each.request in named]
    is_a_series = len({each for each in dates if each.booked}) > 2 and (not wish.requests or wish.pointer.when.has_day)
    return Checked(action) if is_a_series or _not_of(dates, wish, scene) else action  # A series goes whole.


def _not_of(held: Sequence[Held], wish: Wish, scene: Scene) -> list[Pointer]:
    """The days and instruments that were named, and fit none of those."""
    return [each for each in wish.steps if not pointing.pointed_at(each, held, scene)]


def _booking_of(who: str, wish: Wish, among: Sequence[Held], needed: Sequence[Pointer], scene: Scene) -> RequestId:
    pointer, alike = wish.pointer, tuple(each.instrument for each in among if each.request in wish.requests)
    theirs = pointing.pointed_at(Pointer(instruments=pointer.instruments, people=(who,)), among, scene)
    on_the_day = pointing.pointed_at(Pointer(when=When(days=pointer.when.days)), theirs, scene)
    theirs = on_the_day if pointer.when.days and not wish.has("list") else theirs
    for each in needed:
        theirs = pointing.pointed_at(each, theirs, scene)
    for narrower in (pointer, Pointer(instruments=alike), Pointer(when=wish.hint)):
        theirs = pointing.pointed_at(narrower, theirs, scene) or theirs
    fitting = {each.request: each for each in [each for each in theirs if each.booked] or theirs}
    if len(fitting) == 1:
        return next(iter(fitting))
    shown = list((fitting or {each.request: each for each in among if each.username == who}).values())[:5]
    options = tuple(pointing.in_words(each, scene) for each in shown)
    say = Say("ask.whose_booking" if shown else "ask.nothing_to_swap", {"who": Mention(who)}, options=options)
    raise Question("meaning", say, [wish.but(requests=(*wish.requests, each.request)) for each in shown])


def _meant(wish: Wish, among: Sequence[Exchange]) -> list[Exchange]:
    def fits(exchange: Exchange) -> bool:
        both = [each for each in (exchange.gives, exchange.takes) if each]
        sides = {exchange.gives.holder.name.raw, exchange.to.name.raw}
        return set(wish.requests) <= {each.request for each in both} and set(wish.people) <= sides

    found = list(filter(fits, among))
    if len(found) > 1:
        ids = tuple(each.gives.request for each in found)
        raise Question("request", Say("ask.which_request", options=ids), [wish.but(requests=(each,)) for each in ids])
    return found


def _is_an_answer(wish: Wish, scene: Scene) -> bool:
    """ "Sounds good" and "I'll pass" are one only while the offer is the last thing that was said."""
    offer = scene.memory.offer
    return (
        wish.has("say", "named")
        or (wish.has("sure") and scene.memory.last == "news")
        or (offer is not None and offer.tool == "accept_exchange")
    )


def _accept(wish: Wish, scene: Scene) -> Outcome:
    theirs = [each for each in scene.exchanges if each.to.name.raw == scene.username]
    for each in _meant(wish, theirs if _is_an_answer(wish, scene) else ()):
        return AcceptExchange(
            request=each.gives.request, in_return=each.takes and each.takes.request, account=wish.account
        )
    return Say("exchange.none", outcome="refused", code="no_offer") if wish.has("named") else None


def _turn_down(wish: Wish, scene: Scene) -> Outcome:
    theirs = [each for each in scene.exchanges if each.to.name.raw == scene.username or not wish.has("reply")]
    for each in _meant(wish, theirs if _is_an_answer(wish, scene) else ()):
        return TurnDownExchange(request=each.gives.request)
    agreed = scene.agreed() if wish.has("named") or wish.requests else ()
    for request in (each for each in agreed if each in wish.requests or not wish.requests):
        return TurnDownExchange(request=request) if wish.requests else Checked(TurnDownExchange(request=request))
    return Say("exchange.none", outcome="refused", code="no_offer") if wish.has("named") else None


_TAKES = ("request", "person", "instrument", *TIME)
INTENTS = (
    Intent("give", _give, (GiveBooking, HandOver), _TAKES, "changes", gather=_gather_gift),
    Intent("swap", _swap, (SwapBookings, SwapHolders), _TAKES, "changes", gather=_gather_swap),
    Intent("accept", _accept, (AcceptExchange,), ("request", "person", "instrument"), "changes"),
    Intent("turn_down", _turn_down, (TurnDownExchange,), ("request", "person"), "changes"),
)
