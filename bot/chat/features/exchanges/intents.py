"""Giving and swapping. A member offers, and the other answers; at the desk, each brings a card."""

from collections.abc import Sequence
from itertools import pairwise

from bot.chat.grammar import pointing
from bot.chat.grammar.details import details_from
from bot.chat.grammar.intent import TIME, Checked, Intent, Outcome, Pointer, Question, Wish, people
from bot.chat.grammar.reading import Held, Mention, Say, Scene
from bot.chat.grammar.said import Said
from bot.chat.grammar.times.when import When
from bot.chat.grammar.tokens import Token, values
from ledger.booking.exchanges import AcceptExchange, Exchange, GiveBooking, SwapBookings, TurnDownExchange
from ledger.booking.overrides.tools import HandOver, SwapHolders
from ledger.core.callers import Role
from ledger.core.values import RequestId


def _gather_gift(wish: Wish, said: Said) -> tuple[Wish, None]:
    """In "give Sam's to Ana" and "give Ana my slot", the one with no "'s" gets it."""
    tokens = said.message.tokens
    owners = [one["person"] for one, two in pairwise(tokens) if one.has("person") and two.has("possessive")]
    takers = tuple(each for each in wish.people if each not in owners)
    pointer = Pointer(instruments=wish.instruments, when=wish.when, people=tuple(owners))
    return wish.but(people=takers, pointer=pointer, instruments=(), when=When()), None


def _give(wish: Wish, scene: Scene) -> Outcome:
    booked = [each for each in scene.held if each.booked]
    is_described = wish.requests or wish.has("mine") or wish.pointer.people or wish.pointer == Pointer()
    if not is_described or (scene.role is Role.DESK and wish.has("mine") and not wish.requests):
        return None  # "Give Sam the HPLC on Monday" books it.
    request = pointing.one_request(wish, scene, booked)
    kind = HandOver if scene.role is Role.DESK else GiveBooking
    action = kind(request=request, username=people(wish, scene)[0])
    is_one_of_several = wish.pointer.when != When() and len(pointing.dates_of(request, scene, booked=True)) > 1
    return Checked(action) if len(wish.people) > 1 or is_one_of_several else action


def _gather_swap(wish: Wish, said: Said) -> tuple[Wish, Sequence[Token]]:
    """Each side has its own day and time, which therefore do not clash."""
    days = [details_from([each], said.message.scene).when for each in said.core if each.has("day")]
    when = (
        When(days=tuple(day for each in days for day in each.days)) if len(values(said.core, "day")) > 1 else wish.when
    )
    when = when.but(start=None, end=None, part=None) if len(values(said.core, "time")) > 1 else when
    return wish.but(pointer=Pointer(instruments=wish.instruments, when=when), instruments=(), when=When()), said.core


def _swap(wish: Wish, scene: Scene) -> Outcome:
    at_desk, named = scene.role is Role.DESK, list(wish.requests)
    ahead = [each for each in (*scene.held, *scene.others) if each.booked and each.slot.end > scene.now]
    sides = list(dict.fromkeys([*[scene.username] * (not at_desk or wish.has("mine")), *wish.people]))
    taken = {each.username for each in ahead if each.request in named}
    for who in (each for each in sides if each not in taken and len(named) < 2):
        named.append(_booking_of(who, wish.but(requests=tuple(named)), ahead, scene))
    if len(named) != 2:
        raise Question("person", Say("ask.who"))
    return (SwapHolders if at_desk else SwapBookings)(request=named[0], other=named[1])


def _booking_of(who: str, wish: Wish, among: Sequence[Held], scene: Scene) -> RequestId:
    fitting = {each.request: each for each in pointing.pointed_at(wish.pointer, among, scene) if each.username == who}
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


def _accept(wish: Wish, scene: Scene) -> Outcome:
    for each in _meant(wish, [each for each in scene.exchanges if each.to.name.raw == scene.username]):
        return AcceptExchange(request=each.gives.request, in_return=each.takes and each.takes.request)
    return Say("exchange.none", outcome="refused", code="no_offer") if wish.has("named") else None


def _turn_down(wish: Wish, scene: Scene) -> Outcome:
    for each in _meant(wish, scene.exchanges):
        return TurnDownExchange(request=each.gives.request)
    return Say("exchange.none", outcome="refused", code="no_offer") if wish.has("named") else None


_TAKES = ("request", "person", "instrument", *TIME)
INTENTS = (
    Intent("give", _give, (GiveBooking, HandOver), _TAKES, "changes", gather=_gather_gift),
    Intent("swap", _swap, (SwapBookings, SwapHolders), _TAKES, "changes", gather=_gather_swap),
    Intent("accept", _accept, (AcceptExchange,), ("request", "person"), "changes"),
    Intent("turn_down", _turn_down, (TurnDownExchange,), ("request", "person"), "changes"),
)
