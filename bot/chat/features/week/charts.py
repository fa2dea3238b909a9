"""Timetables in the words and on the clock that a picture shows. Nothing here is Markdown."""

from collections.abc import Iterator
from datetime import date, datetime, timedelta

from adapters.pictures.shapes import Block, Chart, Kind, Label, Track
from bot.chat.wording.catalogue import catalogue
from bot.chat.wording.voice import Voice
from ledger.booking.week import LabDay, Timetable
from ledger.core.lab import Lab
from ledger.core.values import Slot

_SECOND = timedelta(seconds=1)


class Charts:
    """In the reader's language, or in English if no installed font can write that."""

    def __init__(self, voice: Voice) -> None:
        from adapters.pictures.fonts import can_write

        self._view, self._lab = voice.view, voice.lab
        own = catalogue(voice.language)
        self._words = own if can_write(own["form.weekdays"]) else catalogue("en")

    def week(self, timetable: Timetable) -> Chart:
        days, instrument = days_of(self._lab, timetable.during), timetable.instrument
        tracks = tuple(self._track(timetable, day, (self._weekday(day),), str(day.day)) for day in days)
        period = self._date(days[0], "week.picture.week_of")
        return self._chart((instrument.name, instrument.id), f"{instrument.id}, {period}", period, tracks, days)

    def day(self, result: LabDay) -> Chart:
        tracks = tuple(
            self._track(each, result.day, (each.instrument.name, each.instrument.id), each.instrument.id)
            for each in result.timetables.items
        )
        return self._chart((self._date(result.day),), self._lab.name, "", tracks, [result.day])

    def _chart(self, title: Label, about: str, at_least: str, tracks: tuple[Track, ...], days: list[date]) -> Chart:
        zone = self._lab.timezone
        subtitle = tuple(f"{each} ({zone})" if each else zone for each in (about, at_least))
        legend = {kind: self._words[f"week.picture.{kind}"] for kind in Kind}
        change = clock_change(self._lab, days)
        note = (self._words["week.clocks_change"].format(day=self._date(change, "form.day")),) if change else ()
        rivals, now = self._words["week.picture.rivals"], self._words["week.picture.now"]
        return Chart(title, subtitle, tracks, legend, rivals, now, note)

    def _track(self, timetable: Timetable, day: date, name: Label, detail: str) -> Track:
        whole, now = self._lab.days(day), self._view.now
        blocks = tuple(self._blocks(timetable, whole))
        return Track(name, detail, blocks, self._minute(now) if whole.start <= now < whole.end else None)

    def _blocks(self, timetable: Timetable, day: Slot) -> Iterator[Block]:
        for slot in timetable.closed:
            if slot.overlaps(day):
                yield Block(Kind.CLOSED, *self._minutes(slot, day))
        for outage in timetable.outages:
            if outage.slot.overlaps(day):
                yield Block(Kind.OUT_OF_SERVICE, *self._minutes(outage.slot, day), (self._words["week.picture.out"],))
        for kind, entries in ((Kind.BOOKED, timetable.booked), (Kind.PENDING, timetable.asked)):
            for entry in (each for each in entries if each.slot.overlaps(day)):
                start, end = self._minutes(entry.slot, day)
                times = f"{start // 60:02}:{start % 60:02}-{end // 60:02}:{end % 60:02}"
                label = (self._view.name_of(entry.holder), entry.request)
                # A part of a longer booking gets no times: they would read as its start and end.
                as_on_the_clock = day.contains(entry.slot) and entry.slot.length == timedelta(minutes=end - start)
                yield Block(kind, start, end, label, times if as_on_the_clock else "")

    def _minutes(self, slot: Slot, day: Slot) -> tuple[int, int]:
        part = slot.within(day)
        start = 0 if part.start == day.start else self._minute(part.start)
        end = 24 * 60 if part.end == day.end else self._minute(part.end - _SECOND) + 1
        # In the hour that happens twice, the clock may show less at the end than at the start.
        return (start, end) if start < end else (end - 1, start + 1)

    def _minute(self, moment: datetime) -> int:
        local = moment.astimezone(self._lab.zone)
        return local.hour * 60 + local.minute

    def _weekday(self, day: date) -> str:
        return self._words["form.weekdays"].split()[day.weekday()]

    def _date(self, day: date, form: str = "form.day_and_year") -> str:
        month = self._words["form.months"].split()[day.month - 1]
        return self._words[form].format(weekday=self._weekday(day), day=day.day, month=month, year=day.year)


def days_of(lab: Lab, during: Slot) -> list[date]:
    first, last = lab.day_of(during.start), lab.day_of(during.end - _SECOND)
    return [first + timedelta(days=count) for count in range((last - first).days + 1)]


def clock_change(lab: Lab, days: list[date]) -> date | None:
    return next((day for day in days if lab.days(day).length != timedelta(days=1)), None)
