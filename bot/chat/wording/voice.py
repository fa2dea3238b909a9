"""Fills in the catalogue for one reader. Every field is rendered by its type, so nothing reaches a post unescaped."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import date, datetime, time, timedelta, tzinfo
from decimal import Decimal
from itertools import groupby
from typing import TypeVar
from zoneinfo import ZoneInfo

from bot.chat.grammar.reading import Mention, Say
from bot.chat.grammar.times.when import OPEN_END
from bot.chat.wording import inert
from bot.chat.wording.bots import Bot, bot_names
from bot.chat.wording.catalogue import catalogue, reworded
from bot.chat.wording.inert import Markup
from ledger.booking.requests.state import Revision
from ledger.core.lab import Instrument, Language
from ledger.core.paging import Part, part_of
from ledger.core.values import FOREVER, Holder, Slot, UserId, UserText
from ledger.overview import LabView

T = TypeVar("T")

LONGEST_LIST = 25


class Voice:
    def __init__(
        self,
        view: LabView,
        reader: UserId | None,
        bot: Bot = Bot.PROPOSER,
        *,
        in_public: bool = False,
        in_console: bool = False,
        templates: Mapping[str, str] | None = None,
        page: int | None = None,
    ) -> None:
        self.page = page  # Of the lists in it. None where nobody can ask for the next.
        self.has_more = False
        self.view, self.lab, self.now, self.reader, self.bot = view, view.lab, view.now, reader, bot
        self.in_public = in_public  # Others can read it too.
        self.withheld = False  # Something was left out for that reason.
        person = view.people.get(reader) if reader else None
        self.language: Language = (person and person.language) or self.lab.language
        self._own_zone = ZoneInfo(person.timezone) if person and person.timezone else None
        self._templates = templates or (
            reworded(self.language, "in_console") if in_console else catalogue(self.language)
        )

    def __call__(self, key: str, /, **fields: object) -> Markup:
        template = self._templates[key]
        rendered = {name: self.render(value) for name, value in fields.items() if f"{{{name}}}" in template}
        if "{proposer}" in template or "{desk}" in template:
            rendered |= {
                bot.value: inert.username(name, notify=True) for bot, name in bot_names(self.view.notes).items()
            }
        return Markup(template.format_map(rendered))

    def in_private(self, key: str, /, **fields: object) -> Markup | None:
        """For a purpose or a reason, which may have been given by direct message and so is said only in one."""
        self.withheld |= self.in_public
        return None if self.in_public else self(key, **fields)

    def render(self, value: object) -> Markup:
        match value:
            case Markup():
                return value
            case UserText():
                return inert.quoted(value)
            case Mention():
                return inert.username(value, notify=False)
            case Say():
                return self(value.key, **value.fields)
            case list():
                return self.series(value, between="semicolon" if value and isinstance(value[0], Say) else "comma")
            case str():
                return inert.escaped(value)
            case int():
                return Markup(value)
            case Decimal():
                return Markup(f"{value:f}")
            case Holder():
                return self.name(value, notify=False)
            case Instrument():
                same = value.name == value.id
                return self.render(value.id) if same else self("form.instrument", name=value.name, id=value.id)
            case Slot():
                return self.slot(value)
            case datetime():
                return self("form.moment", day=self.lab.day_of(value), time=_clock(value, self.lab.zone))
            case date():
                return self._day(value)
            case time():
                return Markup(f"{value:%H:%M}")
            case timedelta():
                return self._length(value)
            case tuple():
                return self.series(value, "or")
        raise TypeError(f"a {type(value).__name__} cannot be put into words")

    def name(self, holder: Holder, *, notify: bool = True) -> Markup:
        name = self.view.name_of(holder)
        return inert.username(name, notify=notify) if holder.user else inert.quoted(UserText(name))

    def approver(self, revision: Revision) -> Holder:
        return self.view.authority.approver(revision.instrument, revision.holder.user)

    def series(
        self, values: Sequence[object], last: str | None = None, between: str = "comma", most: int | None = None
    ) -> Markup:
        words = self._at_most(most, [self.render(each) for each in values])
        head = self._templates[f"form.{between}"].join(words[:-1])
        return Markup(self._templates[f"form.{last or between}"].join([head, words[-1]]) if head else "".join(words))

    def sentences(self, *parts: Markup | None) -> Markup:
        return Markup(self._templates["form.space"].join(part for part in parts if part))

    def bullets(self, items: Iterable[Markup | None], most: int = LONGEST_LIST) -> Markup:
        shown = self._at_most(most, [item for item in items if item])
        # Without the blank line, what follows would join the last item.
        return Markup("".join(f"- {item}\n" for item in shown))

    def listed(
        self, items: Sequence[T], entry: Callable[[T], Markup], most: int = LONGEST_LIST, narrow: str | None = None
    ) -> Markup:
        """Bullets, of which the reader can ask for more. `narrow` is the key of how to ask for fewer."""
        part = part_of(items, self.page or 1, most)
        return lines(self.bullets(map(entry, part.items), most), self.rest_of(part, narrow))

    def rest_of(self, part: Part[T], narrow: str | None = None) -> Markup | None:
        if part.is_whole:
            return None
        self.has_more |= (goes_on := self.page is not None and part.last < part.total)
        shown = self("form.part", first=part.skipped + 1, last=part.last, total=part.total)
        return self.sentences(shown, self("form.say_more") if goes_on else None, self(narrow) if narrow else None)

    def _at_most(self, most: int | None, items: list[Markup]) -> list[Markup]:
        """Those beyond `most` are only counted."""
        if most is None or len(items) <= most:
            return items
        return [*items[:most], self("form.more", count=len(items) - most)]

    def slot(self, slot: Slot, zone: tzinfo | None = None) -> Markup:
        zone = zone or self.lab.zone
        start, end = slot.start.astimezone(zone), slot.end.astimezone(zone)
        if slot.end == FOREVER:
            return self("form.open_ended", day=start.date(), time=_clock(slot.start, zone))
        if _within_a_day(slot, zone):
            return self("form.moment", day=start.date(), time=self.hours(slot, zone))
        ends = [self("form.moment", day=each.date(), time=_clock(each, zone)) for each in (start, end)]
        return self("form.span", start=ends[0], end=ends[1])

    def period(self, slot: Slot) -> Markup:
        """Whole days are named without their times."""
        if slot.end == FOREVER:
            return self.slot(slot)
        first, last = self.lab.day_of(slot.start), self.lab.day_of(slot.end - timedelta(seconds=1))
        if last - first >= OPEN_END - timedelta(days=1):
            return self("form.from_on", day=first)
        if slot != self.lab.days(first, last):
            return self.slot(slot)
        return self._day(first) if first == last else self("form.span", start=first, end=last)

    def hours(self, slot: Slot, zone: tzinfo | None = None) -> Markup:
        """The times alone, for a slot within a day that is named elsewhere."""
        zone = zone or self.lab.zone
        start, end = _clock(slot.start, zone), _clock(slot.end, zone)
        return Markup(f"{start}–{'24:00' if end == '00:00' else end}")

    def near(self, slot: Slot, named: Slot) -> Markup:
        """Leave out the day if it is the one already named."""
        day = self.lab.days(self.lab.day_of(named.start))
        return self.hours(slot) if day.contains(slot) and day.contains(named) else self.slot(slot)

    def when(self, slots: Sequence[Slot]) -> Markup:
        """In the lab's zone, and in the reader's own where that differs."""
        own, lab = self._own_zone, self.lab.zone
        if own is None or all(
            each.start.astimezone(own).utcoffset() == each.start.astimezone(lab).utcoffset() for each in slots
        ):
            return self.dates(slots)
        return self("form.both_zones", lab=self.dates(slots), own=self.dates(slots, own), zone=own.key)

    def dates(self, slots: Sequence[Slot], zone: tzinfo | None = None) -> Markup:
        """Dates that follow each other with the same hours name those hours once."""
        if len(slots) == 1:
            return self.slot(slots[0], zone)
        zone = zone or self.lab.zone
        parts = []
        for hours, same in groupby(slots, lambda slot: self.hours(slot, zone) if _within_a_day(slot, zone) else None):
            run = list(same)
            if hours and len(run) > 1:
                days = self.series([slot.start.astimezone(zone).date() for slot in run])
                parts.append(self("form.dates", hours=hours, days=days))
            else:
                parts += [self.slot(slot, zone) for slot in run]
        return self.series(parts, between="semicolon")

    def _day(self, day: date) -> Markup:
        return self(
            "form.day" if day.year == self.lab.day_of(self.now).year else "form.day_and_year",
            weekday=self.weekday(day.weekday()),
            day=day.day,
            month=self._templates["form.months"].split()[day.month - 1],
            year=day.year,
        )

    def weekday(self, number: int) -> Markup:
        return Markup(self._templates["form.weekdays"].split()[number])

    def _length(self, length: timedelta) -> Markup:
        hours, minutes = divmod(int(length.total_seconds()) // 60, 60)
        return (
            self("form.days", count=hours // 24) if hours > 72 and hours % 24 == minutes == 0 else self.in_hours(length)
        )

    def in_hours(self, length: timedelta) -> Markup:
        """For a sum of hours, of which 96 are not four days."""
        hours, minutes = divmod(int(length.total_seconds()) // 60, 60)
        in_hours = self("form.hours", count=hours) if hours else None
        return self.sentences(in_hours, self("form.minutes", count=minutes) if minutes or not hours else None)


def _clock(moment: datetime, zone: tzinfo) -> Markup:
    local = moment.astimezone(zone)
    happens_twice = local.utcoffset() != local.replace(fold=1 - local.fold).utcoffset()
    return Markup(f"{local.hour:02}:{local.minute:02}" + (f" {local.tzname()}" if happens_twice else ""))


def _within_a_day(slot: Slot, zone: tzinfo) -> bool:
    return slot.start.astimezone(zone).date() == (slot.end - timedelta(seconds=1)).astimezone(zone).date()


def lines(*parts: Markup | None) -> Markup:
    return Markup("\n".join(part for part in parts if part))
