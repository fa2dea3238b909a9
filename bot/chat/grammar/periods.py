"""From what was said of days to a first and a last one, the same for every feature."""

from datetime import date, timedelta

from bot.chat.grammar.intent import Question, Wish
from bot.chat.grammar.reading import Say, Scene
from bot.chat.grammar.times.calendar import coming, dates_of, first_of_each_weekday, months_on
from bot.chat.grammar.times.when import Day, When

_DAY = timedelta(days=1)
_A_SLIP = 14 * _DAY  # An end that is no further back than this is more likely a mistake than next year's.


def which(wish: Wish, end: str, options: tuple[date, ...], key: str = "ask.which_day") -> Question:
    """`end` is "first" or "last"."""
    options = tuple(dict.fromkeys(options))
    choices = [wish.with_dates(**{end: Day(dates=(day,))}) for day in options]
    return Question("day" if end == "first" else "end", Say(key, options=options), choices)


def first_day(wish: Wish, scene: Scene) -> date | None:
    dates = wish.dates
    if named := dates.first or dates.day:
        days = named.stretch[:1] if named.stretch else dates_of(named, scene.today)
        if len(days) > 1:
            raise which(wish, "first", days)
        return days[0]
    if dates.weekdays:
        return min(coming(each, dates.during[0] if dates.during else scene.today) for each in dates.weekdays)
    return dates.during[0] if dates.during else min(dates.dates, default=None)


def begins_later(wish: Wish, scene: Scene) -> bool:
    return (first_day(wish, scene) or scene.today) > scene.today


def stated_end(wish: Wish, first: date) -> date | None:
    """The last day that "until …" or "for …" gives, counted from `first`."""
    dates = wish.dates
    if dates.last:
        days = dates.last.dates if dates.last.weekday is None else (coming(dates.last.weekday, first + _DAY),)
        if len(days) > 1:
            raise which(wish, "last", days)
        is_next_years = days and dates.last.any_year and first - days[0] > _A_SLIP
        return months_on(days[0], 12) if is_next_years else days[0] if days else None
    if dates.span:
        return first + (dates.span - 1) * _DAY
    return months_on(first, dates.months) - _DAY if dates.months else None


def last_day(wish: Wish, scene: Scene) -> date | None:
    """Also where only days are named, as in "next week" or "on Friday"."""
    dates, first = wish.dates, first_day(wish, scene)
    if stated := stated_end(wish, first or scene.today):
        return stated
    if dates.first or dates.endless or first is None:
        return None
    if dates.during and not (dates.day or dates.weekdays):
        return dates.during[1]
    return max(named_days(wish, first))


def named_days(wish: Wish, first: date) -> set[date]:
    return {first, *wish.dates.dates, *(coming(each, first) for each in wish.dates.weekdays)}


def needed_last_day(wish: Wish, scene: Scene) -> date:
    last = last_day(wish, scene)
    if last is None or last < scene.today:
        raise Question("end", Say("ask.until_when"))
    return last


def each_day(when: When) -> list[When]:
    """One for each of the days that it lists by their number or weekday: "the 2nd and the 4th"."""
    days = first_of_each_weekday(when.days) if when.weekday_only else sorted(when.days)
    return [when.but(days=(each,)) for each in days] if when.weekday_only or when.number_only else [when]


def in_the_past(when: When, scene: Scene) -> When:
    """For talk of what has happened: "Monday" is the last one, and so is "28 December" with no year."""
    if not when.days or min(when.days) <= scene.today:
        return when.but(days=when.days[:1], weekday_only=False) if when.weekday_only else when
    first = when.days[0]
    earlier = first - 7 * _DAY if when.weekday_only else months_on(first, -1 if when.number_only else -12)
    return (
        when.but(days=(earlier,), weekday_only=False, number_only=False) if scene.today - earlier < 180 * _DAY else when
    )
