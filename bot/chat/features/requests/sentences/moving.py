"""Moving, lengthening and shortening one's own request."""

from dataclasses import replace
from datetime import timedelta
from itertools import pairwise

from bot.chat.features.requests.sentences.booking import as_said
from bot.chat.features.requests.sentences.dates import (
    date_answered,
    held_dates,
    is_series,
    on_date,
    one_date,
    request_meant,
    under_way,
)
from bot.chat.grammar.details import Details, details_of
from bot.chat.grammar.intent import Ask, Intent, Outcome, Wish, one_instrument, wish_of
from bot.chat.grammar.pointing import pointed_at, pointer_of
from bot.chat.grammar.reading import Held, Offer, Say, Scene
from bot.chat.grammar.times.slots import Settled, slot_to_book
from bot.chat.grammar.times.when import When
from bot.chat.grammar.tokens import Match, Rules, Senses, at, has_any
from ledger.booking.changes import MoveRequest
from ledger.core.callers import Role
from ledger.core.tools import Action
from ledger.core.values import Slot

_MINUTE = timedelta(minutes=1)
_RESIZED = ("longer", "shorter")
_IDIOMS = Rules()


@_IDIOMS.rule("at? the? same_time")
def _same_time(m: Match) -> Senses | None:
    """A move keeps whatever it does not mention."""
    return {"filler": True} if m.elsewhere("move", "revise") and not m.after().has("conjunction") else None


def _recall_move(offer: Offer, scene: Scene) -> Wish:
    action = MoveRequest.model_validate(offer.arguments)
    when = as_said(Settled(Slot(action.start, action.end), action.minutes), scene)
    instruments = (action.instrument,) if action.instrument else ()
    wish = Wish(intent="move", request=action.request, instruments=instruments, when=when, note=action.purpose)
    return on_date(wish, action.starting) if action.starting else wish


def _asks_to_move(details: Details, scene: Scene) -> bool:
    known = bool(details.requests or scene.memory.request)
    if details.has("move", "longer", "shorter") or (
        details.has("later", "earlier") and details.has("length") and known
    ):
        return True
    if _only_an_end(details.when) and (details.requests or (details.has("stay") and under_way(scene))):
        return not details.has("status", "query", "statement", "cancel", "book")  # "R13 until 4".
    if not details.has("correction", "revise"):
        return False
    opening = next((token for token in details.tokens if not token.has("symbol", "break", "particle")), None)
    second_thought = opening is not None and opening.has("correction") and details.timed and not details.instruments
    return (known and second_thought) or (details.has("revise") and (known or details.has("my")))


def _only_an_end(when: When) -> bool:
    return when.said.keys() == {"end"}


def _manner(details: Details) -> str | None:
    """What a length in the message does. "Back an hour" and "by an hour" go either way, except after "push"."""
    if details.has("push") and details.has("back"):
        return "later"
    if details.has("wind_up") and details.when.minutes and details.has("ahead_of_time") != details.has("later"):
        return "longer" if details.has("later") else "shorter"
    said = [kind for kind in (*_RESIZED, "later", "earlier") if details.has(kind)]
    if len(said) == 1:
        return said[0]
    bare = details.when == When(minutes=details.when.minutes) and not details.has("revise", "to", "onto")
    return "unclear" if said or (details.when.minutes and (bare or details.has("by", "back"))) else None


def _gather_move(details: Details, scene: Scene) -> tuple[Wish, Details]:
    wish, details = _old_and_new(details, scene)
    if wish.manner in _RESIZED and any(a.has("the") and b.has("from") for a, b in pairwise(details.tokens)):
        wish = wish.but(manner=f"{wish.manner}_at_start")
    said = [kind for kind in _RESIZED if details.has(kind)]
    if not (said or details.has("move", "revise", "wind_up", "correction")) and _only_an_end(wish.when):
        said = ["longer"]  # "R12 until 3" must give up no time.
    return wish.but(more={"resized": said[0]} if len(said) == 1 else {}), details


def _old_and_new(whole: Details, scene: Scene) -> tuple[Wish, Details]:
    """ "Move my Tuesday one to 3pm" describes a request before the "to", and its new time after it."""
    tokens = whole.words
    request = next(iter(whole.requests), None)
    manner = _manner(whole)
    for index, token in enumerate(tokens):
        if not token.has("to", "onto", "for", "until") or at(tokens, index + 1).has("move", "revise", "longer"):
            continue
        ending = token.has("until") or (manner in _RESIZED and not at(tokens, index + 2).has("unit", "a"))
        joint = token.meaning({"until": True} if ending else {"revise": True})
        old, new = details_of(tokens[:index], scene), details_of([joint, *tokens[index + 1 :]], scene)
        described = token.has("onto") or has_any(tokens[:index], "my", "the", "booking", "from")
        one_date_of_it = request and not old.when.has_time and (token.has("to") or is_series(request, scene))
        described = described or bool(one_date_of_it)
        stray = any(each.has("number") and not each.has("pronoun") for each in (*old.tokens, *new.tokens))
        if stray or (old.timed and not described) or not (new.timed or new.instruments) or new.requests:
            continue
        wish = wish_of("move", new).but(request=request, pointer=pointer_of(old))
        if manner and new.when.minutes and (token.has("for") or manner not in _RESIZED):
            wish = wish.but(manner=manner)
        return wish, replace(whole, tokens=old.tokens + new.tokens, several=old.several or new.several)
    if manner:
        pointer = pointer_of(whole).model_copy(update={"when": whole.when.but(minutes=None)})
        return Wish(
            intent="move", request=request, pointer=pointer, when=When(minutes=whole.when.minutes), manner=manner
        ), whole
    names_no_goal = whole.has("move") and whole.instruments and not has_any(tokens, "to", "onto", "for", "pronoun")
    if request or not (whole.has("my", "booking") or names_no_goal):
        return wish_of("move", whole), whole
    return Wish(intent="move", pointer=pointer_of(whole)), whole


def _move(wish: Wish, scene: Scene) -> Outcome:
    wish = _the_one_under_way(wish, scene)
    request = request_meant(wish, scene)
    if isinstance(request, Ask):
        return request
    wish = wish.but(request=request)
    held = _held(wish, scene)
    if isinstance(held, Ask):
        return held
    if wish.when == When() and not (wish.instruments or wish.near_misses):
        if wish.manner in _RESIZED:
            return Ask(Say("ask.resize_how", {"request": request}), "length", wish=wish)
        return Ask(Say("ask.move_where", {"request": request}), "time", wish=wish)
    named = wish.instruments or wish.near_misses
    instrument = one_instrument(wish, scene) if named else scene.lab.instrument(held.instrument if held else "")
    if isinstance(instrument, Ask):
        return instrument
    if held and wish.manner and wish.when.minutes:
        shifted = _shifted(held.slot, wish.manner, wish.when.minutes * _MINUTE)
        if shifted is None or wish.when != When(minutes=wish.when.minutes):
            return Ask(Say("ask.move_how", {"request": request}), "time", wish=_undirected(wish))
        settled = Settled(shifted)
    elif instrument and held:
        settled = slot_to_book(_moved(held, wish.when, scene), instrument, scene)
    elif wish.when.has_day and wish.when.has_time and (wish.when.end or wish.when.minutes):
        settled = slot_to_book(wish.when, instrument, scene)
    else:
        return Ask(Say("ask.move_where", {"request": request}), "time")
    if held and _goes_the_other_way(wish, held.slot, settled.slot):
        return Ask(Say("ask.move_how", {"request": request}), "time", wish=_undirected(wish))
    changed = instrument.id if instrument and not (held and held.instrument == instrument.id) else None
    start, end = settled.slot.start, settled.slot.end
    return MoveRequest(
        request=request,
        start=start,
        end=end,
        minutes=settled.minutes,
        instrument=changed,
        purpose=wish.note,
        starting=held.slot.start if held and is_series(request, scene) else None,
    )


def _the_one_under_way(wish: Wish, scene: Scene) -> Wish:
    """Whoever asks for more time while at an instrument means that booking, unless the talk was of another."""
    if wish.more.get("resized") != "longer" or wish.pointer.when != When():
        return wish
    request = wish.request or (None if wish.pointer.instruments else scene.memory.request)
    running = [each for each in pointed_at(wish.pointer, under_way(scene), scene) if request in (None, each.request)]
    if len(running) != 1:
        return wish
    wish = wish.but(request=running[0].request)
    return on_date(wish, running[0].slot.start) if is_series(running[0].request, scene) else wish


def _held(wish: Wish, scene: Scene) -> Held | Ask | None:
    """With a booking and a change to it both standing, "it" is the change, unless a new end fits only the booking."""
    assert wish.request
    booked, pending = (held_dates(wish.request, scene, booked=each) for each in (True, False))
    if not is_series(wish.request, scene):
        meant = pointed_at(wish.pointer, [*pending, *booked], scene) or pending or booked
        return next(iter([each for each in meant if _is_cut_short(wish, each.slot, scene)] or meant), None)
    changed = pointed_at(wish.pointer, pending, scene) if booked and wish.pointer.when != When() else []
    dates = changed or sorted([*booked, *pending], key=lambda each: each.slot)
    return one_date(wish, dates, scene, "ask.move_which_date")


def _is_cut_short(wish: Wish, slot: Slot, scene: Scene) -> bool:
    if not (wish.more.get("resized") == "shorter" and wish.when.end and _only_an_end(wish.when)):
        return False
    start = slot.start.astimezone(scene.lab.zone)
    lengths = [(each - start.hour * 60 - start.minute) * _MINUTE for each in wish.when.end.readings()]
    return any(timedelta() < each < slot.length for each in lengths)


def _goes_the_other_way(wish: Wish, old: Slot, new: Slot) -> bool:
    """ "Extend it until 3", of a booking that ends at 4, must not give up an hour."""
    resized = wish.more.get("resized")
    return (resized == "longer" and new.length < old.length) or (resized == "shorter" and new.length > old.length)


def _undirected(wish: Wish) -> Wish:
    return wish.but(when=When(), manner=None, more={**wish.more, "resized": None})


def _moved(held: Held, new: When, scene: Scene) -> When:
    return as_said(Settled(held.slot), scene).updated(new)


def _shifted(slot: Slot, manner: str, by: timedelta) -> Slot | None:
    at_start = {"longer_at_start": (-1, 0), "shorter_at_start": (1, 0)}
    moves = ({"longer": (0, 1), "shorter": (0, -1), "later": (1, 1), "earlier": (-1, -1)} | at_start).get(manner)
    shifted = Slot(slot.start + moves[0] * by, slot.end + moves[1] * by) if moves else None
    return shifted if shifted and shifted.start < shifted.end else None


def _confirm_move(action: Action, scene: Scene) -> Say:
    assert isinstance(action, MoveRequest)
    return Say("ask.confirm_move", {"request": action.request, "slot": Slot(action.start, action.end)})


INTENTS = (
    Intent(
        name="move",
        role=Role.PROPOSER,
        cues=("move", "revise", "longer", "shorter"),
        also=("request", "later", "earlier", "onto", "by", "back", "stay", "wind_up", "ahead_of_time"),
        claims=_asks_to_move,
        rank=6,
        idioms=_IDIOMS,
        gather=_gather_move,
        resume=date_answered,
        act=_move,
        confirm=_confirm_move,
        actions=(MoveRequest,),
        recall=_recall_move,
        overhears=True,
    ),
)
