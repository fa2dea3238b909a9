"""Asking to see a week or a day, or who had an instrument last."""

from datetime import date

from bot.chat.grammar.intent import TIME, Intent, Outcome, Wish, one_instrument
from bot.chat.grammar.reading import Scene
from bot.chat.grammar.times.slots import period_to_show, which_day
from bot.chat.grammar.times.when import When
from ledger.booking.schedule import CheckAvailability
from ledger.booking.week import InstrumentHistory, ShowDay, ShowWeek


def _days(wish: Wish) -> tuple[date, ...]:
    when = wish.when
    return when.days[:1] if when.weekday_only else when.days or when.stretch or ()


def _timetable(wish: Wish, scene: Scene) -> Outcome:
    """One instrument's week, or every instrument's day. Any other period is a list."""
    days, is_named = _days(wish), bool(wish.instruments or wish.near_misses)
    if wish.when.start or wish.when.end or wish.when.part or wish.when.minutes or wish.when.moment:
        period = period_to_show(wish.when, None, scene)
        return [
            CheckAvailability(instrument=each, start=period.start, end=period.end)
            for each in wish.instruments or (None,)
        ]
    if wish.when.days and len(days) > 1:
        raise which_day(days)
    is_a_week = len({day.isocalendar()[:2] for day in days}) <= 1
    if is_a_week and (wish.has("week") or (is_named and not wish.when.days)):
        return [
            ShowWeek(instrument=each, day=next(iter(days), None))
            for each in wish.instruments or (one_instrument(wish, scene).id,)
        ]
    if not (is_named or wish.when.stretch):
        return ShowDay(day=next((day for day in days if day != scene.today), None))
    period = period_to_show(When(stretch=(days[0], days[-1])), None, scene)
    return [
        CheckAvailability(instrument=each, start=period.start, end=period.end) for each in wish.instruments or (None,)
    ]


def _history(wish: Wish, scene: Scene) -> Outcome:
    instrument = one_instrument(wish, scene).id
    days = _days(wish)  # "Who had the confocal on 3 May?" may reach past its last few users.
    return ShowWeek(instrument=instrument, day=days[0]) if days else InstrumentHistory(instrument=instrument)


INTENTS = (
    Intent("timetable", _timetable, (ShowWeek, ShowDay), ("instrument", *TIME), "looking"),
    Intent("history", _history, (InstrumentHistory,), ("instrument", *TIME), "looking"),
)
