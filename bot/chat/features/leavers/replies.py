"""Word to the PI of who has left and what they still hold, and of who is back."""

from collections.abc import Iterator, Sequence

from bot.chat.features.approvers.replies import title_of
from bot.chat.wording.inert import Markup
from bot.chat.wording.messages import ChatFeature, Message
from bot.chat.wording.phrases import entry_facts
from bot.chat.wording.voice import Voice, lines
from ledger.core.values import Entry, UserText
from ledger.operating.leavers import ApproversBack, Holdings, Left

_MOST_LISTED = 10


def _held(voice: Voice, held: Holdings) -> Iterator[Markup]:
    for kind, named in {
        "booked": _entries(voice, held.booked),
        "asked": _entries(voice, held.asked),
        "seats": [title_of(voice, seat) for seat in held.seats],
        "grants": held.grants,
        "waits": held.waits,
        "trainings": [voice.lab.instrument_or_retired(each) for each in held.trainings],
        "feeds": [held.feeds] if held.feeds else [],
        "agents": [UserText(each) for each in held.agents],
        "projects": [UserText(each) for each in held.projects],
    }.items():
        if named:
            yield voice(f"member.holds.{kind}", what=voice.series(named, between="semicolon", most=_MOST_LISTED))


def _entries(voice: Voice, entries: Sequence[Entry]) -> Sequence[object]:
    return [voice("mine.entry", **entry_facts(voice, each)) for each in entries]


def left(voice: Voice, news: Left) -> Message:
    held = {member: voice.bullets(_held(voice, holdings)) for member, holdings in news.members}
    parts = (
        lines(voice("member.left" if listed else "member.left_with_nothing", member=member), listed)
        for member, listed in held.items()
    )
    return Message(lines(*parts, voice("member.what_now") if any(held.values()) else None))


def back(voice: Voice, news: ApproversBack) -> Message:
    return Message(
        lines(*(voice("member.back", member=seat.holder, role=title_of(voice, seat)) for seat in news.seats))
    )


FEATURE = ChatFeature(replies={Left: left, ApproversBack: back})
