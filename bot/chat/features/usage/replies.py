"""The usage spreadsheet, and the desk's reply that carries it."""

from datetime import timedelta

from adapters.spreadsheets.writing import Cell, as_csv, as_xlsx
from bot.chat.features.usage import sentences
from bot.chat.wording.messages import ChatFeature, Message
from bot.chat.wording.voice import Voice
from ledger.booking.usage import Usage, Use
from ledger.core.values import UserText
from ledger.mail.outbox import Attachment

# In English whoever asks, since scripts read them.
_HEADER = ("first_day", "last_day", "person", "kind", "instrument", "instrument_name", "bookings", "minutes", "hours")


def spreadsheet(result: Usage) -> bytes:
    rows = [_row(each) for each in result.uses]
    return as_xlsx("Usage", _HEADER, rows) if result.asked.format == "xlsx" else as_csv(_HEADER, rows)


def _row(use: Use) -> tuple[Cell, ...]:
    minutes = use.length / timedelta(minutes=1)
    who, what = (use.person.raw, use.standing), (use.instrument.id, use.instrument.name)
    return (use.first, use.last, *who, *what, use.bookings, round(minutes), round(minutes / 60, 2))


def usage(voice: Voice, result: Usage) -> Message:
    asked = result.asked
    ends = {"first": asked.first, "last": asked.last}
    period = voice(f"usage.period.{'_'.join(name for name, day in ends.items() if day) or 'all'}", **ends)
    limits = (
        voice("usage.only_instruments", instruments=voice.series(result.only)) if result.only else None,
        voice("usage.only_person", person=UserText(asked.person)) if asked.person else None,
    )
    if not result.uses:
        return Message(voice.sentences(voice("usage.none", period=period), *limits), private=True)
    hours = f"{sum((each.length for each in result.uses), timedelta()) / timedelta(hours=1):.2f}"
    ahead = asked.last is None or asked.last >= voice.lab.day_of(voice.now)
    text = voice.sentences(
        voice("usage.sent", period=period, hours=hours.rstrip("0").rstrip(".")),
        *limits,
        voice("usage.includes_future") if ahead else None,
    )
    name = "".join(["usage", *(f"-{end}-{day}" for end, day in ends.items() if day), f".{asked.format}"])
    return Message(text, files=(Attachment(name=name, content=spreadsheet(result)),), private=True)


FEATURE = ChatFeature(replies={Usage: usage}, intents=sentences.INTENTS)
