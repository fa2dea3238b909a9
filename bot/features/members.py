"""Word to the PI of who has left and what they still hold, and of who is back."""

from collections.abc import Iterator, Sequence
from functools import partial

from bot.features.delegation import role_of
from bot.speech import Feature, Message, Notice
from bot.wording.inert import Markup
from bot.wording.phrases import entry_facts
from bot.wording.voice import Voice, lines
from ledger.authority import authority
from ledger.features.members import holdings_of
from ledger.state.members import MembersLeft, MembersReturned
from ledger.tools import Role
from ledger.transaction import Transaction
from ledger.values import Entry, Holder, UserText

_IN_ONE_POST = 5
_MOST_LISTED = 10


def on_left(tx: Transaction, event: MembersLeft) -> Iterator[Notice]:
    pi = authority(tx).pi.user
    others = [each for each in event.members if each.user != pi]
    for first in range(0, len(others), _IN_ONE_POST):
        yield Notice(pi, None, partial(_left, others[first : first + _IN_ONE_POST]), Role.DESK)


def on_returned(tx: Transaction, event: MembersReturned) -> Iterator[Notice]:
    """Anyone who can add people to the channel can bring an approver back, so the PI must know of that."""
    deciding = authority(tx)
    back = [seat for seat in deciding.seats if any(each.user == seat.holder.user for each in event.members)]

    def say(voice: Voice) -> Message:
        return Message(lines(*(voice("member.back", member=seat.holder, role=role_of(voice, seat)) for seat in back)))

    if back:
        yield Notice(deciding.pi.user, None, say, Role.DESK)


def _left(members: Sequence[Holder], voice: Voice) -> Message:
    held = [voice.bullets(_held_by(voice, each)) for each in members]
    parts = (
        lines(voice("member.left" if listed else "member.left_with_nothing", member=member), listed)
        for member, listed in zip(members, held, strict=True)
    )
    return Message(lines(*parts, voice("member.what_now") if any(held) else None))


def _held_by(voice: Voice, member: Holder) -> Iterator[Markup]:
    assert member.user is not None
    held = holdings_of(voice.tx, member.user)
    for kind, named in {
        "booked": _entries(voice, held.booked),
        "asked": _entries(voice, held.asked),
        "seats": [role_of(voice, seat) for seat in held.seats],
        "grants": held.grants,
        "waits": held.waits,
        "trainings": [voice.lab.instrument_or_retired(each) for each in held.trainings],
        "feeds": [held.feeds] if held.feeds else [],
        "agents": [UserText(each) for each in held.agents],
        "projects": [UserText(each) for each in held.projects],
    }.items():
        more = [voice("form.more", count=len(named) - _MOST_LISTED)] if len(named) > _MOST_LISTED else []
        if named:
            yield voice(f"member.holds.{kind}", what=voice.series([*named[:_MOST_LISTED], *more], between="semicolon"))


def _entries(voice: Voice, entries: Sequence[Entry]) -> Sequence[object]:
    return [voice("mine.entry", **entry_facts(voice, each)) for each in entries]


FEATURE = Feature(notices={MembersLeft: on_left, MembersReturned: on_returned})
