"""Word to holders and approvers of what a changed lab file bears on: one message each, or a few if it is long."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial

from bot.speech import Feature, Message, Notice, Redraw
from bot.wording.voice import Voice, lines
from ledger.approvals import REQUEST
from ledger.authority import authority
from ledger.state.lab_changes import Affected, BookingsAffected
from ledger.tools import Role
from ledger.transaction import Transaction
from ledger.values import UserId

_IN_ONE_POST = 40


def on_affected(tx: Transaction, event: BookingsAffected) -> Iterator[Notice | Redraw]:
    if tx.pins is None:
        return  # Before the first run, there is no way to anyone.
    deciding = authority(tx)
    theirs: dict[tuple[UserId | None, Role], list[Affected]] = defaultdict(list)
    for each in event.affected:
        theirs[each.holder.user, Role.PROPOSER].append(each)
        if each.holding != "waiting":
            theirs[deciding.deciders(each.instrument, each.holder.user)[0].user, Role.DESK].append(each)
        if each.holding == "pending":
            yield Redraw(REQUEST, each.name)
    for (reader, bot), affected in theirs.items():
        for first in range(0, len(affected), _IN_ONE_POST):
            yield Notice(reader, None, partial(_listed, bot, affected[first : first + _IN_ONE_POST]), bot)


def _listed(bot: Role, affected: Sequence[Affected], voice: Voice) -> Message:
    entries = (
        voice(
            f"lab_change.entry.{bot}",
            name=each.name,
            holder=each.holder,
            instrument=voice.lab.instrument_or_retired(each.instrument),
            when=each.slot,
            holding=voice(f"lab_change.holding.{each.holding}"),
            cause=voice(f"lab_change.cause.{each.cause}", zone=voice.lab.timezone),
        )
        for each in affected
    )
    listed = voice.bullets(entries, most=_IN_ONE_POST)
    return Message(lines(voice("lab_change.heading"), listed, voice(f"lab_change.what_now.{bot}")))


FEATURE = Feature(notices={BookingsAffected: on_affected})
