"""The usage spreadsheet, and the desk's reply that carries it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import timedelta
from typing import NamedTuple

from adapters.spreadsheets.writing import Cell, as_csv, as_xlsx
from bot.chat.features.usage import intents
from bot.chat.wording import phrases
from bot.chat.wording.inert import Markup
from bot.chat.wording.messages import ChatFeature, Message
from bot.chat.wording.voice import Voice, lines
from ledger.booking.use.hours import Allowance, ExportUsage, MembersHours, OverDays, OwnHours, Usage, Use
from ledger.booking.use.recharge import ExportCharges
from ledger.core.values import InstrumentId, UserText
from ledger.mail.outbox import Attachment

# In English whoever asks, since scripts read them.
_HEADER = ("first_day", "last_day", "person", "kind", "instrument", "instrument_name", "bookings", "minutes", "hours")
_NONE = timedelta()
_MOST_PEOPLE = 10


class Sheet(NamedTuple):
    content: bytes
    rows: int
    lengths: dict[InstrumentId, timedelta]
    people: dict[str, timedelta]


def spreadsheet(result: Usage) -> Sheet:
    count, lengths = 0, defaultdict[InstrumentId, timedelta](timedelta)
    people = defaultdict[str, timedelta](timedelta)

    def rows() -> Iterator[tuple[Cell, ...]]:
        nonlocal count
        for each in result.uses:
            count += 1
            lengths[each.instrument.id] += each.length
            people[each.person.raw] += each.length
            yield _row(each)

    content = as_xlsx("Usage", _HEADER, rows()) if result.asked.format == "xlsx" else as_csv(_HEADER, rows())
    return Sheet(content, count, lengths, people)


def file_name(asked: ExportUsage | ExportCharges) -> str:
    what = "usage" if isinstance(asked, ExportUsage) else f"charges-by-{asked.per}"
    days = "".join(f"-{end}-{day}" for end, day in (("from", asked.first), ("to", asked.last)) if day)
    return f"{what}{days}.{asked.format}"


def _row(use: Use) -> tuple[Cell, ...]:
    minutes = use.length.total_seconds() / 60
    who, what = (use.person.raw, use.standing), (use.instrument.id, use.instrument.name)
    return (use.first, use.last, *who, *what, use.bookings, round(minutes), round(minutes / 60, 2))


def about_the_future(voice: Voice, asked: OverDays) -> Markup | None:
    today = voice.lab.day_of(voice.now)
    if asked.future:
        return voice("usage.includes_future") if (asked.last or today) >= today else None
    return voice("usage.without_future") if asked.future is False and asked.last and asked.last > today else None


def usage(voice: Voice, result: Usage) -> Message:
    asked = result.asked
    ends = {"first": asked.first, "last": asked.last}
    period = voice(f"usage.period.{'_'.join(name for name, day in ends.items() if day) or 'all'}", **ends)
    limits = (
        voice("usage.only_instruments", instruments=voice.series(result.only)) if result.only else None,
        voice("usage.only_person", person=UserText(asked.person)) if asked.person else None,
    )
    if not (sheet := spreadsheet(result)).rows:
        return Message(
            voice.sentences(voice("usage.none", period=period), *limits, about_the_future(voice, asked)), private=True
        )
    hours = f"{sum(sheet.lengths.values(), _NONE) / timedelta(hours=1):.2f}"
    text = voice.sentences(
        voice("usage.sent", period=period, hours=hours.rstrip("0").rstrip(".")),
        *limits,
        about_the_future(voice, asked),
    )
    most_used = sorted(sheet.lengths.items(), key=lambda each: (-each[1], each[0])) if len(sheet.lengths) > 1 else []
    entries = (
        voice("usage.entry", instrument=voice.lab.instrument_or_retired(each), hours=voice.in_hours(length))
        for each, length in most_used
    )
    busiest = sorted(sheet.people.items(), key=lambda each: (-each[1], each[0]))[:_MOST_PEOPLE]
    users = [voice("usage.user", person=UserText(each), hours=voice.in_hours(length)) for each, length in busiest]
    text = lines(text, None if asked.person else voice("usage.busiest", people=users), voice.bullets(entries))
    return Message(text, files=(Attachment(name=file_name(asked), content=sheet.content),), private=True)


def own_hours(voice: Voice, result: OwnHours) -> Message:
    rows = [
        (voice.lab.instrument_or_retired(each), result.used.get(each, _NONE), result.to_come.get(each, _NONE))
        for each in {**result.used, **result.to_come}
    ]
    entries, when = voice.listed(rows, lambda each: _entry(voice, *each)), voice.period(result.during)
    used = lines(voice("hours.heading", when=when), _total(voice, rows), entries)
    return Message(lines(used if rows else voice("hours.none", when=when), _allowances(voice, result.allowances)))


def members_hours(voice: Voice, result: MembersHours) -> Message:
    entries = voice.listed(result.members, lambda each: _entry(voice, *each), most=100)
    heading = voice("hours.of_group", group=result.group, when=voice.period(result.during))
    return Message(
        lines(heading, _total(voice, result.members), entries, _allowances(voice, result.allowances)), private=True
    )


def _total(voice: Voice, rows: Sequence[tuple[object, timedelta, timedelta]]) -> Markup | None:
    used, to_come = sum((each[1] for each in rows), _NONE), sum((each[2] for each in rows), _NONE)
    return _entry(voice, voice("hours.total"), used, to_come) if len(rows) > 1 else None


def _entry(voice: Voice, of: object, used: timedelta, to_come: timedelta) -> Markup:
    key = "hours.entry_with_more" if to_come else "hours.entry"
    return voice(key, instrument=of, used=voice.in_hours(used), to_come=voice.in_hours(to_come))


def _allowances(voice: Voice, allowances: Sequence[Allowance]) -> Markup:
    return voice.bullets(
        voice(
            "hours.allowance",
            quota=phrases.quota(voice, each.quota, each.group),
            week=each.week,
            taken=voice.in_hours(each.taken),
            left=voice.in_hours(max(each.quota.limit - each.taken, _NONE)),
        )
        for each in allowances
    )


FEATURE = ChatFeature(replies={MembersHours: members_hours, Usage: usage, OwnHours: own_hours}, intents=intents.INTENTS)
