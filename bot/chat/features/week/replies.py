"""The week, today, and an instrument's last users. A picture only repeats what its text says."""

import re
from datetime import date
from typing import NamedTuple

from bot.chat.features.faults.replies import warning
from bot.chat.features.week import intents
from bot.chat.features.week.charts import Charts, clock_change, days_of
from bot.chat.wording.inert import Markup
from bot.chat.wording.messages import ChatFeature, Message
from bot.chat.wording.phrases import entry_facts
from bot.chat.wording.voice import Voice, lines
from ledger.booking.week import History, LabDay, Timetable, Week
from ledger.core.lab import Instrument, without
from ledger.core.values import Slot
from ledger.mail.outbox import Attachment

_ROOM = 14_000  # Characters that the days or instruments share, so that the post is never cut off at its end.


class _Line(NamedTuple):
    name: date | Instrument
    timetable: Timetable
    day: date


def week(voice: Voice, result: Week) -> Message:
    from adapters.pictures.timetables import week_picture

    timetable = result.timetable
    instrument, days = timetable.instrument, days_of(voice.lab, timetable.during)
    text = lines(
        voice("week.heading", instrument=instrument, when=voice.period(timetable.during)),
        warning(voice, instrument.id),
        _listing(voice, [_Line(day, timetable, day) for day in days]),
    )
    name = f"{re.sub(r'[^A-Za-z0-9_-]', '', instrument.id) or 'instrument'}-week-{days[0]}.png"
    return Message(text, files=(Attachment(name=name, content=week_picture(Charts(voice).week(timetable))),))


def lab_day(voice: Voice, result: LabDay) -> Message:
    from adapters.pictures.timetables import day_picture

    timetables = result.timetables.items
    if not timetables:
        return Message(voice("schedule.no_instruments"))
    text = lines(
        voice("week.day_heading" if len(timetables) == len(voice.lab.instruments) else "week.some", day=result.day),
        _listing(voice, [_Line(each.instrument, each, result.day) for each in timetables]),
        voice.rest_of(result.timetables, "form.name_an_instrument"),
    )
    picture = Attachment(name=f"day-{result.day}.png", content=day_picture(Charts(voice).day(result)))
    return Message(text, files=(picture,))


def history(voice: Voice, result: History) -> Message:
    if not result.uses:
        return Message(voice("week.no_history", instrument=result.instrument))
    uses = (
        voice("week.using" if each.slot.end > voice.now else "week.used", **entry_facts(voice, each))
        for each in result.uses
    )
    return Message(lines(voice("week.history", instrument=result.instrument), voice.bullets(uses)))


def _listing(voice: Voice, listed: list[_Line]) -> Markup:
    """Opening hours that all open days share are given once, at the end."""
    hours = [_hours(voice, each) for each in listed]
    different = set(hours) - {None}
    shared = different.pop() if len(different) == 1 else None
    rows = []
    for each, own in zip(listed, hours, strict=True):
        facts = _facts(voice, each.timetable, each.day, _ROOM // len(listed), is_open=own is not None)
        row = voice(
            "week.line_with_hours" if own and not shared else "week.line", name=each.name, facts=facts, hours=own
        )
        rows.append(voice.sentences(row, warning(voice, each.name.id)) if isinstance(each.name, Instrument) else row)
    change = clock_change(voice.lab, [each.day for each in listed])
    footer = voice.sentences(
        voice("week.open", hours=shared) if shared else None,
        voice("week.zone", zone=voice.lab.timezone),
        voice("week.clocks_change", day=change) if change else None,
    )
    return lines(voice.bullets(rows, most=len(rows)), footer)


def _hours(voice: Voice, line: _Line) -> Markup | None:
    """Empty if it is open all day, and None if it is closed all day."""
    whole = voice.lab.days(line.day)
    opened = without([whole], list(line.timetable.closed))
    return voice.series([voice.hours(each) for each in opened if each != whole]) if opened else None


def _facts(voice: Voice, timetable: Timetable, day: date, room: int, *, is_open: bool) -> Markup:
    whole = voice.lab.days(day)
    facts: list[tuple[Slot, Markup]] = []
    for key, entries in (("schedule.booked", timetable.booked), ("schedule.asked", timetable.asked)):
        facts += [
            (each.slot, voice(key, **entry_facts(voice, each, whole))) for each in entries if each.slot.overlaps(whole)
        ]
    for outage in (each for each in timetable.outages if each.slot.overlaps(whole)):
        why = voice("phrase.because", reason=outage.reason) if outage.reason else Markup()
        when = voice.hours(outage.slot) if whole.contains(outage.slot) else voice.period(outage.slot)
        facts.append((outage.slot, voice("schedule.out_of_service", when=when, why=why)))
    parts = [text for _, text in sorted(facts)]
    fitting = 0
    while fitting < len(parts) and (room := room - len(parts[fitting]) - 2) > 0:
        fitting += 1
    if fitting < len(parts):
        parts[fitting:] = [voice("form.more", count=len(parts) - fitting)]
    if not is_open:
        parts.insert(0, _closed(voice, whole))
    elif not parts:
        parts.append(voice("week.nothing"))
    return voice.series(parts, between="semicolon")


def _closed(voice: Voice, day: Slot) -> Markup:
    closure = voice.lab.closure_during(day)
    return voice("week.closed_because", why=closure.reason) if closure and closure.reason else voice("schedule.closed")


FEATURE = ChatFeature(replies={Week: week, LabDay: lab_day, History: history}, intents=intents.INTENTS)
