"""Writes a calendar. Times are in UTC, so that it needs no definition of a zone."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta

from ledger.core.values import Slot

MEDIA_TYPE = "text/calendar; charset=utf-8"

_REFRESH = timedelta(minutes=15)
_LINE_BREAK = re.compile("\r\n?|[\x0b\x0c\x85\u2028\u2029]")
_FORBIDDEN = re.compile("[\x00-\x08\x0e-\x1f\x7f]")


@dataclass(frozen=True, slots=True)
class Item:
    uid: str
    sequence: int
    slot: Slot
    summary: str
    location: str
    description: str | None
    cancelled: bool


def write_calendar(items: Iterable[Item], now: datetime, feed_name: str | None = None) -> bytes:
    """Only a feed has a name: Outlook opens a named file as a calendar of its own.

    There is no METHOD, which would make it a scheduling message and call for an organizer's address.
    """
    from icalendar import Calendar, Event, vDuration, vText

    class Text(vText):
        def to_ical(self) -> bytes:
            # The library would take the \N in `C:\New` for a line break.
            return b"\\\\".join(vText(part).to_ical() for part in self.split("\\"))

    calendar = Calendar(prodid="-//LabQuorum//Bookings//EN", version="2.0")
    if feed_name:
        calendar.add("x-wr-calname", " ".join(_text(feed_name).split()))
        calendar.add("refresh-interval", vDuration(_REFRESH), {"value": "DURATION"})
        calendar.add("x-published-ttl", f"PT{_REFRESH.seconds // 60}M")
    for item in items:
        event = Event()
        for name, value in {
            "uid": item.uid,
            "sequence": item.sequence,
            "dtstamp": now,
            "dtstart": item.slot.start,
            "dtend": item.slot.end,
            "summary": Text(_text(item.summary)),
            "location": Text(_text(item.location)),
            "status": "CANCELLED" if item.cancelled else "CONFIRMED",
        }.items():
            event.add(name, value)
        if item.description:
            event.add("description", Text(_text(item.description)))
        calendar.add_component(event)
    content: bytes = calendar.to_ical()
    return content


def _text(text: str) -> str:
    """The format has one way to write a line break, and none to write a control character."""
    return _FORBIDDEN.sub("", _LINE_BREAK.sub("\n", text))
