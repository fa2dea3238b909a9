"""How much one import takes on. Everything is counted, not timed, so a file fares the same on every computer."""

from collections import Counter
from pathlib import Path

MOST_BYTES = 200 * 1024 * 1024

_ORDINARY_VALUES = 20
_STEPS_PER_VALUE = 15
_SPLIT = "Export fewer calendars or fewer years, or split the file. If it is a zip, unpack it and import one calendar."
_LIMITS = {
    "lines": (3_000_000, f"has more than 3,000,000 lines. {_SPLIT}"),
    "kept": (MOST_BYTES, f"has more titles, times and addresses than fit in 200 MB of memory. {_SPLIT}"),
    "events": (100_000, f"has more than 100,000 events. {_SPLIT}"),
    "calendars": (5_000, f"has more than 5,000 calendars. {_SPLIT}"),
    "zone_rules": (100, f"defines too many time zones of its own. {_SPLIT}"),
    "repeats": (
        50_000,
        "has events that repeat more than 50,000 times in all. Import a few years at a time, with --from and --to.",
    ),
    # One step is about the work of trying one day against a rule.
    "steps": (
        1_000_000,
        "has rules or lists of dates that would take too long to work out. "
        "Give an earlier --to, delete repeating events that are no bookings, or split the file.",
    ),
}


class NotACalendar(Exception):
    """The message is one line that names the fix."""


class Tally:
    """What one file has come to so far. Raises `NotACalendar` as soon as that passes a limit."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._counts: Counter[str] = Counter()

    def check_size(self, size: int) -> None:
        if size > MOST_BYTES:
            raise NotACalendar(f"{self._path} is larger than the limit of 200 MB. {_SPLIT}")

    def add_values(self, count: int) -> None:
        """Of one event or zone. An ordinary one has few, and costs nothing beyond being counted."""
        self.add(steps=_STEPS_PER_VALUE * max(count - _ORDINARY_VALUES, 0))

    def add(self, **amounts: int) -> None:
        for name, amount in amounts.items():
            self._counts[name] += amount
            most, complaint = _LIMITS[name]
            if self._counts[name] > most:
                raise NotACalendar(f"{self._path} {complaint}")
