"""What a rule for repeating would come to, found out before the library is left to work it out with no limit."""

from calendar import monthrange
from collections.abc import Iterator
from datetime import MAXYEAR, date, datetime, time
from itertools import islice

from dateutil.rrule import rrulestr
from icalendar import vRecur

from adapters.calendars.limits import Tally

MOST_REPEATS = 20_000

_MOST_EARLIER = 100_000
_MOST_A_DAY = 96
_MOST_POSITIONS = 12
_FEW = 500
_SECONDS = {"SECONDLY": 1, "MINUTELY": 60, "HOURLY": 3600}
_CYCLE = 28  # Years, in which each day of the year falls on each weekday.
_STEPS_TO_BEGIN = 100


class Unworkable(Exception):
    """The message is the event's fault."""


def fault_of_rule(rule: vRecur) -> str | None:
    """What shows without working it out."""
    if rule.get("INTERVAL", [1])[0] < 1 or "FREQ" not in rule:
        return "its RRULE cannot be read"
    if len(rule.get("BYSETPOS", [])) > (0 if rule["FREQ"][0] in _SECONDS else _MOST_POSITIONS):
        return "its RRULE cannot be read"
    few = 0 < rule.get("COUNT", [0])[0] <= _FEW and not any(part.startswith("BY") for part in rule)
    return f"it repeats more than {_MOST_A_DAY} times a day" if _times_a_day(rule) > _MOST_A_DAY and not few else None


def count_dates(rule: vRecur, start: date, first: date, last: date, tally: Tally) -> int:
    """From `first` to `last`, and with no regard to zones. Raises `Unworkable`."""
    tally.add(steps=_STEPS_TO_BEGIN)
    start = datetime.combine(start, start.time() if isinstance(start, datetime) else time())
    trial, pace = _near_the_end(start), _steps_a_day(rule)
    found = next(_dates(rule, trial), None)
    tally.add(steps=int(pace * ((found or date.max).toordinal() - trial.toordinal())))
    if found is None:
        raise Unworkable("its rule for repeating never gives a date")
    until, most = rule.get("UNTIL", [None])[0], rule.get("COUNT", [-1])[0]
    stop = min(last.toordinal(), until.toordinal()) if isinstance(until, date) else last.toordinal()
    count, earlier, reached = 0, 0, start
    for each in islice(_dates(rule, start), most if most >= 0 else None):
        tally.add(steps=1 + int(pace * (each.toordinal() - reached.toordinal())))
        if (reached := each).toordinal() > stop:
            break
        if each.date() >= first:
            count += 1
        else:
            earlier += 1
        if count > MOST_REPEATS:
            raise Unworkable(f"it repeats more than {MOST_REPEATS} times; narrow --from and --to")
        if earlier > _MOST_EARLIER:
            raise Unworkable(f"it repeats more than {_MOST_EARLIER} times before this period; give it a later start")
    return count


def is_once_a_year(rule: vRecur) -> bool:
    """As a change of the clocks is."""
    if fault_of_rule(rule) or rule["FREQ"][0] != "YEARLY":
        return False
    start = datetime.combine(date(MAXYEAR - _CYCLE + 1, 1, 1), time())
    return 0 < len(list(islice(_dates(rule, start), _CYCLE + 1))) <= _CYCLE


def _dates(rule: vRecur, start: datetime) -> Iterator[datetime]:
    endless = vRecur({part: value for part, value in rule.items() if part not in ("UNTIL", "COUNT")})
    yield from rrulestr(endless.to_ical().decode(), dtstart=start)  # type: ignore[no-untyped-call]


def _near_the_end(start: datetime) -> datetime:
    """The same day in a year with the same weekdays. dateutil gives up looking for a date only in the year 9999."""
    years = range(MAXYEAR - _CYCLE, 0, -1)
    return start.replace(year=next(year for year in years if monthrange(year, 2) == monthrange(start.year, 2)))


def _steps_a_day(rule: vRecur) -> float:
    """dateutil sifts the days of a week, a month or a year together, which is about ten times as quick."""
    if rule["FREQ"][0] in _SECONDS:
        return min(_times_a_day(rule), _MOST_A_DAY)
    return (1 if rule["FREQ"][0] == "DAILY" else 0.1) / int(rule.get("INTERVAL", [1])[0])


def _times_a_day(rule: vRecur) -> float:
    """At most."""
    step = _SECONDS.get(rule["FREQ"][0], 24 * 3600)
    times: float = max(24 * 3600 / (step * rule.get("INTERVAL", [1])[0]), 1)
    for part, seconds in (("BYHOUR", 3600), ("BYMINUTE", 60), ("BYSECOND", 1)):
        times *= len(rule.get(part, [0])) if seconds < step else 1
    return times
