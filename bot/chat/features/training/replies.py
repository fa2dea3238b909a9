"""Replies and notices about training records."""

from bot.chat.features.training import intents
from bot.chat.wording.messages import ChatFeature, Message
from bot.chat.wording.voice import Voice, lines
from ledger.people.training import NoLongerTrained, Trained, TrainingRecorded, TrainingRevoked, WhoIsTrained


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
    entries = (
        voice("trained.entry_until" if each.until else "trained.entry", **vars(each)) for each in result.trainings
    )
    return Message(
        lines(voice("trained.heading"), voice.bullets(entries, most=100))
        if result.trainings
        else voice("trained.nobody")
    )


FEATURE = ChatFeature(
    replies={
        Trained: trained,
        WhoIsTrained: who_is_trained,
        NoLongerTrained: no_longer_trained,
        TrainingRecorded: yours_recorded,
        TrainingRevoked: yours_revoked,
    },
    intents=intents.INTENTS,
)
