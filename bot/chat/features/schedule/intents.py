"""Asking what there is, what its rules are, and when it is free."""

from bot.chat.grammar import pointing
from bot.chat.grammar.intent import TIME, Doubt, Intent, Outcome, Pointer, Wish, any_instrument
from bot.chat.grammar.reading import Say, Scene
from bot.chat.grammar.times.slots import Unsettled, period_to_show
from bot.chat.grammar.times.when import When
from ledger.booking.overrides.tools import BookingsOf
from ledger.booking.schedule import CheckAvailability, DescribeInstrument, LabState, ListInstruments
from ledger.core.callers import Role


def _free(wish: Wish, scene: Scene) -> Outcome:
    if not wish.has("cued") and (
        (wish.when != When() and not wish.has("question")) or wish.doubt > Doubt.SLIGHT or wish.note
    ):
        return None
    if wish.has("follows") and not (wish.instruments or wish.has("say", "next", "it")):
        return None
    when = wish.when.but(soonest=True) if wish.has("next") else wish.when
    if when.weekday_only and len(when.days) > 1 and not when.has_time:
        when = when.but(days=when.days[:1])
    if len(when.days) > 1 and not when.has_time:
        when = When(stretch=(when.days[0], when.days[-1]))
    if wish.people and scene.role is Role.DESK and not wish.instruments:
        during = period_to_show(when, None, scene) if when.has_day else None
        return [
            BookingsOf(username=each, start=during and during.start, end=during and during.end) for each in wish.people
        ]
    if wish.people:
        theirs = pointing.pointed_at(
            Pointer(instruments=wish.instruments, people=wish.people),
            (*scene.held, *(each for each in scene.others if each.slot.end > scene.now)),
            scene,
        )
        named = {each.instrument for each in theirs}
        wish = wish.but(instruments=tuple(named)) if len(named) == 1 else wish
        if theirs and not when.has_day:
            days = [scene.lab.day_of(each.slot.start) for each in theirs]
            when = When(stretch=(min(days), max(days)))
    meant = wish.instruments if len(wish.instruments) > 1 else (any_instrument(wish, scene),)
    try:
        period = period_to_show(when, scene.lab.instrument(meant[0] or ""), scene)
    except Unsettled as gap:
        if gap.about != "hour":
            raise
        period = period_to_show(When(days=when.days), None, scene)  # It shows both.
    return [CheckAvailability(instrument=each, start=period.start, end=period.end) for each in meant]


def _rules(wish: Wish, scene: Scene) -> Outcome:
    meant = (each for each in scene.lab.instruments if each.id in (wish.instruments or (each.id,)))
    if wish.has("price") and all(each.rate is None for each in meant):
        return Say("schedule.no_rate", outcome="info")
    return [DescribeInstrument(instrument=each) for each in wish.instruments] or ListInstruments()


INTENTS = (
    Intent(
        "free",
        _free,
        (CheckAvailability, BookingsOf),
        ("instrument", "person", "members", *TIME),
        "looking",
        lists=True,
    ),
    Intent("rules", _rules, (ListInstruments, DescribeInstrument), ("instrument", *TIME), "looking"),
    Intent("state", lambda wish, scene: LabState(), (LabState,), ("instrument", *TIME), "looking"),
)
