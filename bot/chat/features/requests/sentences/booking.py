"""Asking for time."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta
from itertools import pairwise, takewhile

from pydantic import ValidationError

from bot.chat.grammar.details import Details
from bot.chat.grammar.intent import Ask, Draft, Intent, Outcome, Wish, one_instrument, wish_of
from bot.chat.grammar.reading import Offer, Say, Scene
from bot.chat.grammar.series_wishes import as_series
from bot.chat.grammar.times.slots import Settled, slot_to_book
from bot.chat.grammar.times.when import Clock, When
from bot.chat.grammar.tokens import Match, Rules, Senses, Token, at, has_any
from ledger.booking.requests.tools import ProposeBooking
from ledger.core.callers import Role
from ledger.core.tools import Action
from ledger.core.values import Slot

_IDIOMS = Rules()
_MINUTE = timedelta(minutes=1)


@_IDIOMS.rule("if pronoun|the? i=instrument? device|booking? statement? still|filler? free|fine|untaken")
def _if_it_is_free(m: Match) -> Senses | None:
    """The ledger books nothing that is not free, so this is no condition. "Check if it is free" is a question."""
    if (
        m.before().has("look", "wonder")
        or m.before(2).has("look")
        or m.elsewhere("cancel")
        or (m.before().has("notify") and not m.elsewhere("book", "want", "instrument"))
        or not (m.elsewhere("book", "want", "please") or "i" not in m)
    ):
        return None
    return m["i"].senses or {"filler": True}


@_IDIOMS.rule("if? i=instrument? also? free|untaken of? in_that_case", "if i=instrument? also? free|untaken")
def _in_case_it_is_free(m: Match) -> Senses | None:
    return (
        (m["i"].senses or {"filler": True})
        if m.elsewhere("book", "want") and not m.elsewhere("look", "cancel")
        else None
    )


@_IDIOMS.rule("keep the? i=instrument")
def _keep_it_for_me(m: Match) -> Senses | None:
    """ "Save the HPLC for me" books it; without the "for me" it may mean anything."""
    for_me = any(one.has("behalf") and two.has("me") for one, two in pairwise(m.tokens[m.stop :]))
    return m["i"].senses if for_me else None


@_IDIOMS.rule("tag")
def _tag_question(m: Match) -> Senses | None:
    """The 不 that ends 能帮我约……不 asks; it denies nothing."""
    ends = all(token.has("break", "symbol") for token in m.tokens[m.stop :]) and not m.before().has("break")
    return {"filler": True} if ends and m.elsewhere("will") and m.elsewhere("me") else None


@_IDIOMS.rule("any|soonest|ordinal:1|next|a free")
def _any_free_hour(m: Match) -> Senses | None:
    if not m.elsewhere("book", "want") or m.elsewhere("query", "statement", "look"):
        return None if m.tokens[m.first].has("any", "a") else {"free": True, "soonest": True}
    return {"any": True} if m.tokens[m.first].has("any", "a") else {"soonest": True}


@_IDIOMS.rule("create")
def _add_a_booking(m: Match) -> Senses | None:
    """ "Add a confocal booking" is "book"."""
    new = m.after().has("a") and (m.after(2).has("booking") or m.after(3).has("booking"))
    return {"book": True} if new else None


@_IDIOMS.rule("in|on|to|onto the? w=a_calendar")
def _put_it_in_the_calendar(m: Match) -> Senses | None:
    """The lab's calendar is the ledger; "my calendar" may be the one on the sender's phone."""
    put = next((index for index, token in enumerate(m.tokens[: m.first]) if token.has("feed_put")), None)
    if (
        put is None
        or not (m.elsewhere("instrument") and m.elsewhere("number", "clock"))
        or m.elsewhere("query", "book")
    ):
        return None
    doubtful = m["w"].has("mine") or at(m.tokens, put - 1).has("me")  # "I put it in the calendar."
    return {"book": True, "unsure": True} if doubtful else {"book": True}


@_IDIOMS.rule("noun=book")
def _a_booking_that_exists(m: Match) -> Senses | None:
    """ "My confocal booking" asks for nothing."""
    clause = takewhile(lambda token: not token.has("break", "want", "aside", "a"), reversed(m.tokens[: m.first]))
    return {"booking": True} if m["noun"].has("booking") and has_any(clause, "my", "the") else None


def tells_to_book(details: Details, scene: Scene) -> bool:
    """ "Is it free at 2? If so, book it" asks for a booking; "is it free to book?" does not."""
    if not details.has("book") or details.has("cancel", "move"):
        return False
    free_here = False
    for token in details.tokens:
        free_here = (free_here or token.has("free", "busy", "who", "query", "look", "my")) and not token.has(
            "break", "conjunction"
        )
        if token.has("book") and not free_here:
            return not token.has("booking") or not details.has("free", "busy", "who", "mine", "status", "query", "look")
    return False


def names_a_slot(details: Details, scene: Scene) -> bool:
    if details.requests:
        return False
    named = bool(details.instruments) or details.has("near_miss")
    return named or details.has("book") or (details.timed and (details.has("want") or details.when.has_time))


def _once(details: Details) -> bool:
    return not details.has("repeat")


def _now_repeated(draft: Draft, tokens: Sequence[Token], scene: Scene) -> tuple[Wish, Details] | None:
    """ "Every Monday" may be the answer to "when?"."""
    return as_series(draft, tokens, scene) if has_any(tokens, "repeat") else None


def _gather_booking(details: Details, scene: Scene) -> tuple[Wish, Details]:
    """ "Book it", right after "is the HPLC free on Monday 2-4?", is about that."""
    wish = wish_of("book", details)
    points_back = details.has("pronoun") and any(
        one.has("book") and two.has("pronoun") for one, two in pairwise(details.tokens)
    )
    if points_back and scene.memory.viewed and not (wish.instruments or wish.near_misses):
        with suppress(ValidationError):  # It was stored by another version.
            viewed = Wish.model_validate(scene.memory.viewed)
            wish = wish.but(instruments=viewed.instruments, when=viewed.when.updated(wish.when))
    return wish, details


def _book(wish: Wish, scene: Scene) -> Outcome:
    instrument = one_instrument(wish, scene)
    if isinstance(instrument, Ask):
        return instrument
    settled = slot_to_book(wish.when, instrument, scene)
    start, end = settled.slot.start, settled.slot.end
    return ProposeBooking(instrument=instrument.id, start=start, end=end, minutes=settled.minutes, purpose=wish.note)


def _confirm_booking(action: Action, scene: Scene) -> Say:
    assert isinstance(action, ProposeBooking)
    fields = {"instrument": scene.lab.instrument(action.instrument), "slot": Slot(action.start, action.end)}
    if action.minutes:
        return Say("ask.confirm_window", {**fields, "length": action.minutes * _MINUTE})
    return Say("ask.confirm_booking", fields)


def as_said(settled: Settled, scene: Scene) -> When:
    """A slot as if the sender had spelled it out, so that one part of it can be changed."""
    start, end = (moment.astimezone(scene.lab.zone) for moment in (settled.slot.start, settled.slot.end))
    first, last = (Clock(minute=each.hour * 60 + each.minute, style="marked") for each in (start, end))
    if settled.minutes and start.date() == end.date():
        return When(days=(start.date(),), start=first, end=last, minutes=settled.minutes, window=True)
    if settled.minutes:
        return When(stretch=(start.date(), (end - _MINUTE).date()), minutes=settled.minutes, loose=True)
    return When(days=(start.date(),), start=first, minutes=max(settled.slot.length // _MINUTE, 1))


def _recall_booking(offer: Offer, scene: Scene) -> Wish:
    action = ProposeBooking.model_validate(offer.arguments)
    when = as_said(Settled(Slot(action.start, action.end), action.minutes), scene)
    return Wish(intent="book", instruments=(action.instrument,), when=when, note=action.purpose)


_BOOK = Intent(
    name="book",
    role=Role.PROPOSER,
    cues=("book",),
    also=("free", "revise"),
    chatty=True,
    rank=3,
    gather=_gather_booking,
    act=_book,
    confirm=_confirm_booking,
    actions=(ProposeBooking,),
    recall=_recall_booking,
    resume=_now_repeated,
)

INTENTS = (
    replace(_BOOK, idioms=_IDIOMS, claims=lambda details, scene: _once(details) and tells_to_book(details, scene)),
    replace(_BOOK, rank=-1, claims=lambda details, scene: _once(details) and names_a_slot(details, scene)),
)
