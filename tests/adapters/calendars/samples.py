"""Small calendars, written for these tests in the manner of each program."""

from datetime import UTC, datetime

from adapters.calendars.reading import Window, read_export
from config.decoding import unicode_form
from ledger.core.values import Slot
from tests.support.ledgers import BERLIN

INVENTED_ZONE = """BEGIN:VTIMEZONE
TZID:Customized Time Zone
BEGIN:STANDARD
DTSTART:16010101T020000
TZOFFSETFROM:-0400
TZOFFSETTO:-0500
RRULE:FREQ=YEARLY;BYDAY=1SU;BYMONTH=11
END:STANDARD
BEGIN:DAYLIGHT
DTSTART:16010101T020000
TZOFFSETFROM:-0500
TZOFFSETTO:-0400
RRULE:FREQ=YEARLY;BYDAY=2SU;BYMONTH=3
END:DAYLIGHT
END:VTIMEZONE"""


def event(*lines, uid="one", title="Ana"):
    return "\n".join(["BEGIN:VEVENT", f"UID:{uid}", f"SUMMARY:{title}", *lines, "END:VEVENT"])


def timed(start, end, *lines, **named):
    """In Berlin."""
    return event(f"DTSTART;TZID=Europe/Berlin:{start}00", f"DTEND;TZID=Europe/Berlin:{end}00", *lines, **named)


def calendar(*parts):
    return "\n".join(["BEGIN:VCALENDAR", "VERSION:2.0", *parts, "END:VCALENDAR", ""]).replace("\n", "\r\n")


def occurrences(path, first="1971-01-02", until="2990-01-01", zone=BERLIN):
    start, end = (datetime.fromisoformat(day).replace(tzinfo=zone) for day in (first, until))
    cut = end if end.year < 2990 else datetime(2028, 1, 1, tzinfo=zone)
    return read_export(path, unicode_form, Window(Slot(start, end), cut, zone), lambda done, total: None).occurrences


def told(found):
    """Each in UTC, with its fault if it has one."""
    times = (
        f"{each.slot.start.astimezone(UTC):%Y-%m-%d %H:%M} {each.slot.length.total_seconds() / 3600:g}h"
        if each.slot
        else "?"
        for each in found
    )
    return [f"{when}: {each.fault}" if each.fault else when for when, each in zip(times, found, strict=True)]
