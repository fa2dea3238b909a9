"""From a pattern such as "every Monday for six weeks" to its dates."""

from collections.abc import Iterator
from datetime import date, datetime, timedelta
from itertools import count, islice, takewhile

from bot.chat.grammar import periods
from bot.chat.grammar.details import fits
from bot.chat.grammar.intent import Question, Wish
from bot.chat.grammar.reading import Say, Scene
from bot.chat.grammar.times.calendar import coming, dates_of
from bot.chat.grammar.times.placing import Unsettled
from bot.chat.grammar.times.repeats import ENDS, Repeat
from bot.chat.grammar.times.slots import slot_to_book
from bot.chat.grammar.times.when import Day
from ledger.booking.series import MOST_DATES
from ledger.core.lab import Instrument
from ledger.core.values import Slot

_DAY = timedelta(days=1)
_FARTHEST = 2900  # A year; the ledger takes no date beyond 2999.


def slot_and_days(wish: Wish, instrument: Instrument, scene: Scene) -> tuple[Slot, tuple[date, ...]]:
    """The hours, as those of any one date, and every day. Raises `Question`."""
    repeat, today = wish.dates, scene.today
    if days := repeat.dates:
        return _slot_on(wish, days[-1], instrument, scene), days
    if repeat.monthly and not (repeat.nth or repeat.day_of_month):
        if repeat.weekdays or not (first := periods.first_day(wish, scene)) or repeat.during:
            raise Question("day", Say("ask.how_often"))
        wish = wish.but(dates=(repeat := repeat.model_copy(update={"day_of_month": first.day})))
    if not (repeat.weekdays or repeat.cadence or repeat.monthly):
        raise Question("day", Say("ask.how_often"))
    _check_a_day_aside(wish, scene)
    since = _since(wish, scene)
    # Today would settle "at 7" by what is still ahead, which says nothing about the other dates.
    slot = _slot_on(
        wish, next(day for day in _days(repeat, since or today) if day != today or wish.when.end_day), instrument, scene
    )
    if not (repeat.during or any(getattr(repeat, name) is not None for name in ENDS)):
        raise Question("end", Say("ask.series_end"))
    named = repeat.first or repeat.day
    if not (named and named.dates):
        passed = datetime.combine(today, slot.start.astimezone(scene.lab.zone).time(), scene.lab.zone) < scene.now
        if since is None and not passed and next(_days(repeat, today)) == today:
            raise periods.which(wish, "first", (today, next(_days(repeat, today + _DAY))), "ask.series_start")
        since = max(since or today, today + _DAY * passed)
    days = _until_the_end(wish, since or today)
    skipped = {day for each in repeat.skipped for day in _those_of(days, each)}
    if not (days := tuple(day for day in days if day not in skipped)):
        raise Question("end", Say("ask.series_empty"))
    return slot, days


def _those_of(days: tuple[date, ...], named: Day) -> list[date]:
    """In a series of next month, "the 16th" is that month's."""
    numbers = {each.day for each in named.dates} if named.number_only else set()
    return [day for day in days if fits(day, named)] or [day for day in days if day.day in numbers][:1]


def _slot_on(wish: Wish, day: date, instrument: Instrument, scene: Scene) -> Slot:
    when = wish.when.but(days=(day,), stretch=None, weekday_only=False, day_follows=False)
    searched = when.moment or when.soonest or when.loose or when.window or when.zone not in (None, "lab")
    if searched or not (when.start or when.end or when.whole):
        raise Unsettled("time", "series_time")
    return slot_to_book(when, instrument, scene).slot


def _check_a_day_aside(wish: Wish, scene: Scene) -> None:
    """ "Until March, 11 Feb off" and "…, the students come on 11 Feb" look alike."""
    day, skipped = wish.dates.aside, wish.dates.skipped
    if (
        day
        and day not in skipped
        and (named := [each for each in dates_of(day, scene.today) if each.weekday() in wish.dates.weekdays])
    ):
        plain = wish.with_dates(aside=None, day=None if wish.dates.day == day else wish.dates.day)
        choices = [plain.with_dates(skipped=(*skipped, day)), plain.with_dates(first=day), plain]
        options = (Say("ask.left_out_of_it"), Say("ask.first_of_it"), Say("ask.like_the_rest"))
        raise Question("meaning", Say("ask.day_aside", {"day": named[0]}, options=options), choices)


def _since(wish: Wish, scene: Scene) -> date | None:
    """The day from which the dates are counted, if the sender gave one."""
    repeat = wish.dates
    named = repeat.first or repeat.day
    if (repeat.cadence or 7) % 7 == 0 and not (repeat.weekdays or repeat.monthly) and (named is None or named.stretch):
        raise Question("day", Say("ask.what_day"))
    if named is None or (first := periods.first_day(wish, scene)) is None:
        return repeat.during[0] if repeat.during else None
    if not repeat.first and repeat.weekdays and first.weekday() not in repeat.weekdays:
        raise periods.which(
            wish, "first", (next(_days(repeat, scene.today + _DAY)), next(_days(repeat, first))), "ask.series_start"
        )
    return max(first, repeat.during[0]) if repeat.during else first


def _days(repeat: Repeat, since: date) -> Iterator[date]:
    """Every date of the pattern from that day on, without end."""
    cadence = repeat.cadence or 7
    if repeat.monthly:
        return (day for step in count() if _is_its_day_of_the_month(repeat, day := since + step * _DAY))
    if not repeat.weekdays or cadence % 7:
        days = (since + step * cadence * _DAY for step in count())
        return (day for day in days if not repeat.weekdays or day.weekday() in repeat.weekdays)
    first = min(coming(weekday, since) for weekday in repeat.weekdays)
    monday = first - first.weekday() * _DAY
    days = (monday + (step * cadence + weekday) * _DAY for step in count() for weekday in repeat.weekdays)
    return (day for day in days if day >= first)


def _is_its_day_of_the_month(repeat: Repeat, day: date) -> bool:
    if repeat.nth is None:
        return day.day == repeat.day_of_month
    is_nth = (day + 7 * _DAY).month != day.month if repeat.nth < 0 else (day.day + 6) // 7 == repeat.nth
    return is_nth and day.weekday() in repeat.weekdays


def _until_the_end(wish: Wish, since: date) -> tuple[date, ...]:
    """One date too many is enough for the ledger to name its limit."""
    repeat = wish.dates

    def until(last: date) -> tuple[date, ...]:
        within = takewhile(lambda day: day <= last and day.year < _FARTHEST, _days(repeat, since))
        return tuple(islice(within, MOST_DATES + 1))

    readings = [until(last)] if (last := periods.stated_end(wish, next(_days(repeat, since)))) else []
    if repeat.count is not None:
        readings.append(until(date.max)[: repeat.count])
    if repeat.span and repeat.span % 7 and len(repeat.weekdays) > 1:  # "Weekdays for 10 days" may count either.
        readings.append(until(date.max)[: repeat.span])
    days, *others = readings or [until(repeat.during[1]) if repeat.during else ()]
    if not days or any(other != days for other in others):
        raise Question("end", Say("ask.series_ends_differ" if others else "ask.series_empty"))
    return days
