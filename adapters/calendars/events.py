"""Reads one event, mends what its program is known to write loosely, and says why it cannot be trusted."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from typing import Any

from icalendar import Component, Event

from adapters.calendars.files import FACTS, FREE, MALFORMED, TIMES, name_of
from adapters.calendars.limits import Tally
from adapters.calendars.rules import fault_of_rule
from adapters.calendars.zones import zone_meant

_FOR_THE_LIBRARY = frozenset((*TIMES, *FACTS, *FREE))
_KINDS = {"DTSTART": date, "DTEND": date, "RECURRENCE-ID": date, "DURATION": timedelta}
_ZONE = re.compile(r'(?i);TZID=(?:"([^"]*)"|((?:\\;|[^;])*))')
_ADDRESS = re.compile(r"(?i)(?:mailto:|email=\"?)([^\s\";:]+@[^\s\";:]+)")
_CANCELLED = re.compile(r"(?i)(cancell?ed( event)?|已取消|annulée?|abgesagt)\s*[:：]")
_EMPTY = re.compile("[^:]*:$")
_LONGEST_ZONE = 200


@dataclass(slots=True)
class Parsed:
    """One VEVENT, as the library read it after mending."""

    event: Component
    organizers: tuple[str, ...]
    attendees: tuple[str, ...]
    fault: str | None  # If there is one, its times and rules cannot be relied on.

    def text(self, name: str) -> str:
        value = self.event.get(name, "")
        return str(value[0] if isinstance(value, list) else value).strip()

    def value(self, name: str) -> Any:
        """A date, time or length; None if it is absent or unreadable."""
        with suppress(*MALFORMED):
            return getattr(self.event[name], "dt", None)
        return None

    @property
    def sequence(self) -> int:
        value = self.event.get("SEQUENCE")
        return value if isinstance(value, int) else 0

    @property
    def is_free(self) -> bool:
        """Its owner has said that it takes up no time."""
        return any(self.text(name).upper() == value for name, value in FREE.items())

    @property
    def is_private(self) -> bool:
        """RFC 5545 has a class that is not known treated as private."""
        return self.text("CLASS").upper() not in ("", "PUBLIC")

    @property
    def is_cancelled(self) -> bool:
        """Outlook keeps a cancelled meeting, and may say so only in its title."""
        return self.text("STATUS").upper() == "CANCELLED" or bool(_CANCELLED.match(self.text("SUMMARY")))

    @property
    def rules(self) -> list[Any]:
        return _listed(self.event.get("RRULE"))


def parse(lines: Sequence[str], tally: Tally) -> Parsed:
    """Only the lines that matter are read, so a fault in any other does no harm."""
    kept = [_mended(line) for line in lines if name_of(line) in _FOR_THE_LIBRARY and not _EMPTY.match(line)]
    tally.add_values(len(kept) + sum(line.count(",") for line in kept if name_of(line) in TIMES))
    event = _event(kept)
    if event is None:  # As for a zone's name that is a folder of zones. The line that is left out becomes the fault.
        event = _event([line for line in kept if _event([line]) is not None]) or Event()
    present = [line for line in lines if "PARTSTAT=DECLINED" not in line.upper()]
    organizers, attendees = (
        tuple(found.lower() for line in present if name_of(line) == role for found in _ADDRESS.findall(line))
        for role in ("ORGANIZER", "ATTENDEE")
    )
    parsed = Parsed(event, organizers, attendees, None)
    if not isinstance(event.get("SEQUENCE", 0), int):
        del event["SEQUENCE"]
    parsed.fault = _fault(parsed, kept) if lines[-1:] == ["END:VEVENT"] else "the file breaks off inside this event"
    if any(name_of(line) == "EXRULE" and not _EMPTY.match(line) for line in lines):
        parsed.fault = "it leaves dates out by an EXRULE, which cannot be read"
    if parsed.fault is None:
        start = parsed.value("DTSTART")
        if not isinstance(start, datetime) and start == parsed.value("DTEND"):  # One whole day, its end included.
            del event["DTEND"]
        for rule in parsed.rules:
            _mend_end(rule, start)
    return parsed


def _event(lines: Sequence[str]) -> Component | None:
    with suppress(*MALFORMED):
        return Event.from_ical("\r\n".join(["BEGIN:VEVENT", *lines, "END:VEVENT"]))
    return None


def _mended(line: str) -> str:
    name = name_of(line)
    if name == "RRULE":  # Exchange writes `BYDAY=MO, TU`.
        return "".join(line.split()).upper().rstrip(";")
    if name in TIMES:
        head, _, value = line.rpartition(":")
        return f"{_ZONE.sub(_mended_zone, head)}:{''.join(value.split()).rstrip(',')}"
    return line


def _mended_zone(found: re.Match[str]) -> str:
    """Some programs leave out the quotation marks that a name with a colon or a comma needs."""
    name = (found[1] or found[2] or "")[:_LONGEST_ZONE].replace("\\,", ",").replace("\\;", ";")
    return f';TZID="{zone_meant(name) or name}"' if name else ""


def _fault(parsed: Parsed, lines: Sequence[str]) -> str | None:
    event, written = parsed.event, {name_of(line) for line in lines}
    if "DTSTART" not in written:
        return "it has no start"
    broken = {name for name, _ in event.errors} | (written - event.keys())
    broken |= {name for name, kind in _KINDS.items() if name in written and not isinstance(parsed.value(name), kind)}
    if unreadable := [name for name in TIMES if name in broken]:
        return f"its {unreadable[0]} cannot be read"
    for name in TIMES:
        for value in _listed(event.get(name)):
            if (zone := value.params.get("TZID")) and not zone_meant(str(zone)):
                return f"its time zone, {zone}, is unknown and the file does not define it"
    return next(filter(None, map(fault_of_rule, parsed.rules)), None)


def _mend_end(rule: Any, start: date) -> None:
    """An UNTIL that is a day, or has no zone, is meant by the event's own clock."""
    until = rule.get("UNTIL", [None])[0]
    if not isinstance(until, date) or not isinstance(start, datetime) or until.year >= date.max.year:
        return
    if not isinstance(until, datetime):
        until = datetime.combine(until, time(23, 59, 59))
    if start.tzinfo and until.tzinfo is None:
        until = until.replace(tzinfo=start.tzinfo).astimezone(UTC)
    rule["UNTIL"] = [until]


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]
