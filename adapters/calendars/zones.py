"""The time zone that a calendar means by a name."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from icalendar import Timezone, vRecur
from icalendar.timezone import tzp
from icalendar.timezone.windows_to_olson import WINDOWS_TO_OLSON

from adapters.calendars.files import MALFORMED, name_of
from adapters.calendars.limits import Tally
from adapters.calendars.rules import is_once_a_year

_OFFSET = re.compile(r"\(?(?:UTC|GMT) ?(?:([+-])(\d\d?)(?:[:.]?(\d\d))?)?\)?", re.IGNORECASE)
_PLACES = {"brasilia": "America/Sao_Paulo", "indiana": "America/Indianapolis", "west central africa": "Africa/Lagos"}
_UNDER_TODAYS_RULES = 2037  # The zone database carries each zone's latest rule forward.


def learn_zones(definitions: Sequence[Sequence[str]], tally: Tally) -> None:
    """The library keeps one table of zones for the process, and two calendars may mean different zones by one name."""
    tzp.use_zoneinfo()
    for lines in definitions:
        name = next((line.partition(":")[2] for line in lines if name_of(line) == "TZID"), "")
        # A name that is known has its whole history, where Outlook writes only today's rule.
        if _is_a_zone(name):
            continue
        rules = [line.partition(":")[2] for line in lines if name_of(line) == "RRULE"]
        tally.add(zone_rules=max(len(rules), 1))
        tally.add_values(sum(1 + line.count(",") for line in lines))
        with suppress(*MALFORMED):  # Events in that zone are then reported.
            # To place one time, the library goes through every change of the clocks before it.
            if all(is_once_a_year(vRecur.from_ical(rule)) for rule in rules):
                Timezone.from_ical("\r\n".join(line for line in lines if not name_of(line).startswith("X-")))


def zone_meant(name: str) -> str | None:
    """A name that the library knows for this zone. None if there is none, or if its clock changes cannot be told."""
    return name if _is_a_zone(name) else _zone_labelled(name)


def _is_a_zone(name: str) -> bool:
    with suppress(*MALFORMED):
        return name != "localtime" and tzp.timezone(name) is not None  # That one is this computer's own.
    return False


@cache
def _zone_labelled(label: str) -> str | None:
    """Exchange writes a zone as Windows lists it: its offset in winter, then places, as in `(UTC+01:00) Bern, Rome`."""
    found = _OFFSET.match(label)
    if not found:
        return None
    sign, hours, minutes = found.groups("0")
    offset = timedelta(hours=int(hours), minutes=int(minutes)) * (-1 if sign == "-" else 1)
    places = re.sub(r"\(.*?\)|( standard)? time\b", "", label[found.end() :].casefold())
    fitting = [name for name, offsets in _offsets().items() if min(offsets) == offset]
    for place in map(str.strip, re.split("[,;:/]", places)):
        known = _PLACES.get(place) or WINDOWS_TO_OLSON.get(f"{place.title()} Standard Time")
        for name in fitting:
            if name == known or name.rpartition("/")[2].casefold() == place.replace(" ", "_"):
                return name
    # With no place that we know, the offset is enough only where nobody changes the clocks.
    steady = [name for name in fitting if len(_offsets()[name]) == 1]
    if steady and (steady == fitting or "coordinated universal" in places):
        return next((name for name in steady if name.startswith("Etc/")), steady[0])
    return None


@cache
def _offsets() -> dict[str, set[timedelta]]:
    """In January and in July. `US/Eastern` comes before `Canada/Eastern`."""
    days = [datetime(_UNDER_TODAYS_RULES, month, 15) for month in (1, 7)]  # noqa: DTZ001
    names = sorted((name for name in available_timezones() if "/" in name), reverse=True)
    return {name: {ZoneInfo(name).utcoffset(day) or timedelta() for day in days} for name in names}
