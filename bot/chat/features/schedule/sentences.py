"""Questions about the lab: its instruments, its hours, and what is free."""

from itertools import pairwise

from bot.chat.grammar.details import Details
from bot.chat.grammar.intent import Ask, Intent, Outcome, Wish, one_instrument, wish_of
from bot.chat.grammar.reading import Scene
from bot.chat.grammar.times.slots import period_to_show
from ledger.booking.schedule import CheckAvailability, LabState, ListInstruments
from ledger.core.callers import Role


def _asks_what_is_free(details: Details, scene: Scene) -> bool:
    if details.requests:
        return False
    if details.has("free", "busy", "who"):
        return True
    if not details.instruments or details.has("my"):
        return False
    looking = False  # "Check the confocal" asks about it; "the confocal, to check a stain" does not.
    for token in details.tokens:
        looking = (looking or token.has("look")) and not token.has("break", "work", "counted", "conjunction")
        if looking and token.has("instrument"):
            return True
    return details.has("taken", "query") and details.has("taken", "booking") and details.has("query", "question")


def _gather_availability(details: Details, scene: Scene) -> tuple[Wish, Details]:
    """ "Free SEM tomorrow", in a lab with no SEM, is not about every instrument."""
    stranger = not details.instruments and any(
        word.has("unknown") and not word.has("plain") and word.text.isascii() and before.has("free", "the")
        for before, word in pairwise(details.tokens)
    )
    return wish_of("availability", details).but(manner="unknown instrument" if stranger else None), details


def _availability(wish: Wish, scene: Scene) -> Outcome:
    instrument = one_instrument(wish, scene) if len(wish.instruments) == 1 or wish.near_misses or wish.manner else None
    if isinstance(instrument, Ask):
        return instrument
    period = period_to_show(wish.when, instrument, scene)
    return CheckAvailability(instrument=instrument.id if instrument else None, start=period.start, end=period.end)


def _asks_for_instruments(details: Details, scene: Scene) -> bool:
    if details.has("device") and all(token.has("device", "symbol", "break") for token in details.tokens):
        return True
    return details.has("instruments") and not details.timed and not details.has("who")


def _asks_about_the_lab(details: Details, scene: Scene) -> bool:
    if not details.has("state"):
        return False
    if all(token.has("unit") for token in details.tokens if token.has("state")):
        return not details.instruments and not details.when.has_time
    return not (details.instruments and details.when.has_time) and not details.people


INTENTS = (
    Intent(
        name="availability",
        role=Role.PROPOSER,
        cues=("free", "busy", "who"),
        also=("look", "taken", "next", "or"),
        claims=_asks_what_is_free,
        rank=2,
        gather=_gather_availability,
        act=_availability,
    ),
    Intent(
        name="instruments",
        role=Role.PROPOSER,
        cues=("instruments",),
        claims=_asks_for_instruments,
        rank=4,
        act=lambda wish, scene: ListInstruments(),
    ),
    Intent(
        name="state",
        role=Role.PROPOSER,
        cues=("state",),
        claims=_asks_about_the_lab,
        rank=4,
        act=lambda wish, scene: LabState(),
    ),
)
