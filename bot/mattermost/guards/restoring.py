"""What `lq run` has to do, before it handles any post, about a ledger that was put back."""

import re
import time
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

import structlog

from adapters.mattermost.errors import MattermostError
from adapters.mattermost.own_posts import own_posts
from adapters.mattermost.wire import Post
from bot.chat.wording.bots import Bot
from bot.chat.wording.messages import Message
from bot.chat.wording.voice import Voice, lines
from bot.mattermost.guards.clock import ask_the_time
from bot.mattermost.workspace import Workspace, patiently
from bot.service.service import Service
from ledger.cards.state import find_card
from ledger.core.callers import OPERATOR
from ledger.core.restores import not_yet_resumed
from ledger.core.tools import Result
from ledger.core.transaction import Transaction
from ledger.core.values import Slot, stamp
from ledger.gate import perform
from ledger.mail import card_posts, cursors, outbox, postings
from ledger.mail.outbox import Address, Outgoing
from ledger.operating.restore.tools import ResumeAfterRestore
from ledger.overview import LabView

# The machine that made the backup may have had a wrong clock.
_LOOK_BACK = timedelta(days=1)
_NUMBERED = re.compile(r"([A-Z])([0-9]{1,12})")
_NAMED = ("outage", "fault", "request")
_MOST_NAMED = 200

log = structlog.get_logger()


@dataclass(slots=True)
class _Seen:
    """What the bots' own posts tell of the time that the ledger has lost."""

    newest: int = 0
    highest: dict[str, int] = field(default_factory=dict)
    sent: dict[str, Post] = field(default_factory=dict)  # By their keys in the outbox.
    lost: dict[str, set[str]] = field(default_factory=lambda: {kind: set() for kind in _NAMED})


async def resume_after_restore(workspace: Workspace, service: Service) -> None:
    """All that it changes is one transaction, so a start that is cut short does it again and says nothing twice."""
    restores = await service.read(lambda tx: not_yet_resumed(tx.db))
    if not restores:
        return
    restored_at, started = restores[-1].restored_at, await service.read(lambda tx: tx.now)
    lost = Slot(restores[0].backup_at, datetime.fromtimestamp(restored_at / 1000, UTC))
    if not lost.start <= lost.end <= started:  # The restore's clock was wrong.
        lost = Slot(lost.start, started)
    log.info("resuming_after_restore", backup_at=stamp(lost.start), restored_at=stamp(lost.end))
    unsent = await service.read(outbox.waiting)
    await ask_the_time(workspace)
    ahead = workspace.server.now() - round(time.time() * 1000)
    since = _millis(min([lost.start, *(each.queued_at for each in unsent)]) - _LOOK_BACK) + ahead
    keys = {each.key for each in unsent}
    seen = await patiently(lambda: _look_back(workspace, since, _millis(lost.start) + ahead, keys))
    now = max(workspace.server.now(), seen.newest)
    # Whatever our clock said, a post that the bots may have answered is from before the restore.
    beginning = max(min(restored_at + ahead, now), seen.newest)
    action = ResumeAfterRestore(now=now, highest=seen.highest)

    def step(tx: Transaction) -> Result:
        if not not_yet_resumed(tx.db):
            return Result()  # The database took the last try, and only its answer was lost.
        result = perform(tx, OPERATOR, action)
        cursors.begin_at(tx, max(beginning, cursors.beginning(tx) or 0))
        for queued in (each for each in outbox.waiting(tx) if not each.outgoing.rewrite):
            _settle(tx, queued, seen.sent.get(queued.key))
        _tell(tx, lost, seen.lost)
        return result

    await service.write(step)
    log.warning("resumed_after_restore", reason=f"What was done from {stamp(lost.start)} to {stamp(lost.end)} is lost.")


async def _look_back(workspace: Workspace, since: int, backup_at: int, keys: set[str]) -> _Seen:
    def unreadable(channel: str, error: MattermostError) -> None:
        log.warning("channel_unreadable", channel_id=channel, reason=str(error))

    seen = _Seen()
    async for post in own_posts(workspace.clients.values(), since, unreadable):
        props = post.labquorum
        seen.newest = max(seen.newest, post.created_at)
        if props.get("key") in keys:
            seen.sent[props["key"]] = post
        for name, value in props.items():
            # The lab chooses its instruments' ids, and one may look like a number of ours.
            if name != "instrument" and (found := _NUMBERED.fullmatch(value)):
                seen.highest[found[1]] = max(seen.highest.get(found[1], 0), int(found[2]))
                if name in _NAMED and post.created_at >= backup_at:
                    seen.lost[name].add(value)
    return seen


def _tell(tx: Transaction, lost: Slot, ids: dict[str, set[str]]) -> None:
    assert tx.binding is not None
    listed = [(kind, sorted(found, key=lambda each: (len(each), each))) for kind, found in ids.items() if found]
    to_pi = Address(bot=Bot.DESK, reader=tx.binding.pi)
    to_channel = Address(bot=Bot.PROPOSER, reader=None, channel=tx.binding.channel, direct=False)
    for to, advice in ((to_pi, "restore.pi"), (to_channel, "restore.channel")):
        voice = Voice(LabView.of(tx), to.reader)
        named = [voice(f"restore.named.{kind}", ids=voice.series(found, most=_MOST_NAMED)) for kind, found in listed]
        message = Message(lines(voice("restore.lost", start=lost.start, end=lost.end), *named, voice(advice)))
        outbox.add(tx, Outgoing(to=to, text=message.text, props=message.props))


def _millis(moment: datetime) -> int:
    return round(moment.timestamp() * 1000)


def _settle(tx: Transaction, queued: outbox.Queued, sent: Post | None) -> None:
    """Drop a post that went out after the backup, and a card that was closed before anyone saw it."""
    card = find_card(tx.db, queued.outgoing.card) if queued.outgoing.card else None
    if sent:
        outbox.remove(tx, queued)
        if card:
            card_posts.mark_posted(tx, card.handle, sent.channel, sent.id, sent.created_at)
        if queued.outgoing.posting:
            postings.mark_posted(tx, queued.outgoing.posting, sent.id)
    elif card and card.state != "open":
        outbox.remove(tx, queued)
        card_posts.mark_failed(tx, card.handle)
