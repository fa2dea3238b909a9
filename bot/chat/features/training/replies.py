"""Replies and notices about training records."""

from adapters.spreadsheets.writing import as_csv, as_xlsx
from bot.chat.features.training import intents
from bot.chat.wording import phrases
from bot.chat.wording.inert import Markup, in_code
from bot.chat.wording.messages import ChatFeature, Message
from bot.chat.wording.voice import Voice, lines
from ledger.mail.outbox import Attachment
from ledger.people.training import (
    NoLongerTrained,
    Trained,
    TrainingAsked,
    TrainingEndsSoon,
    TrainingRecorded,
    TrainingRevoked,
    TrainingWanted,
    WhoIsTrained,
)


def trained(voice: Voice, result: Trained) -> Message:
    key = "training.recorded_until" if result.until else "training.recorded"
    return Message(voice(key, member=result.member, instrument=result.instrument, until=result.until))


def no_longer_trained(voice: Voice, result: NoLongerTrained) -> Message:
    return Message(voice("training.revoked", member=result.member, instrument=result.instrument))


def yours_recorded(voice: Voice, event: TrainingRecorded) -> Message:
    key = "training.notice.recorded_until" if event.until else "training.notice.recorded"
    return Message(voice(key, instrument=voice.lab.instrument_or_retired(event.instrument), until=event.until))


def yours_revoked(voice: Voice, event: TrainingRevoked) -> Message:
    return Message(voice("training.notice.revoked", instrument=voice.lab.instrument_or_retired(event.instrument)))


def who_is_trained(voice: Voice, result: WhoIsTrained) -> Message:
    def entry(each: Trained) -> Markup:
        return voice("trained.entry_until" if each.until else "trained.entry", **vars(each))

    entries = voice.listed(result.trainings, entry, 100, None if result.only.instruments else "trained.narrow")
    wishes = voice.listed(result.wishes, lambda each: voice("trained.entry", member=each[0], instrument=each[1]))
    heading = voice("trained.heading" if entries else "trained.nobody")
    if result.ending_by:
        heading = voice("trained.ending" if entries else "trained.none_ends", day=result.ending_by)
    listed = lines(heading, entries)
    files = (Attachment(name=f"trainings.{result.format}", content=spreadsheet(result)),) if result.format else ()
    return Message(
        lines(listed, wishes and voice("trained.wishes"), wishes, phrases.narrowed(voice, result.only)), files=files
    )


def spreadsheet(result: WhoIsTrained) -> bytes:
    """In the form that `lq import trainings` reads."""
    header = ("username", "instrument", "expires")
    rows = [(each.member.name.raw, each.instrument.id, each.until or "") for each in result.trainings]
    return as_xlsx("Trainings", header, rows) if result.format == "xlsx" else as_csv(header, rows)


def asked(voice: Voice, result: TrainingAsked) -> Message:
    key = "asked" if result.is_new else "has_it" if result.has and not result.has.until else "asked_already"
    needless = None if result.instrument.training_required else voice("training.needless")
    return Message(voice.sentences(voice(f"training.{key}", **vars(result)), needless))


def wanted(voice: Voice, event: TrainingWanted) -> Message:
    instrument, how = voice.lab.instrument_or_retired(event.instrument), {"id": in_code(event.instrument)}
    text = voice(
        "training.notice.wanted", member=event.member, instrument=instrument, name=in_code(event.member.name.raw), **how
    )
    return Message(lines(text, phrases.reason(voice, event.note)))


def ends_soon(voice: Voice, event: TrainingEndsSoon) -> Message:
    instrument = voice.lab.instrument_or_retired(event.instrument)
    return Message(
        voice("training.notice.ends_soon", instrument=instrument, until=event.until, id=in_code(instrument.id))
    )


FEATURE = ChatFeature(
    replies={
        Trained: trained,
        TrainingAsked: asked,
        TrainingWanted: wanted,
        TrainingEndsSoon: ends_soon,
        WhoIsTrained: who_is_trained,
        NoLongerTrained: no_longer_trained,
        TrainingRecorded: yours_recorded,
        TrainingRevoked: yours_revoked,
    },
    intents=intents.INTENTS,
)
