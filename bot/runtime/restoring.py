"""What `lq run` has to do, before it handles any post, about a ledger that was put back."""

import re
import time
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

import structlog

from adapters.mattermost.errors import MattermostError
from adapters.mattermost.own_posts import own_posts
from bot.operating import as_operator
from bot.runtime.chat import Chat, patiently
from bot.runtime.clock import ask_the_time
from bot.runtime.storage import Storage
from bot.speech import Message
from bot.wording.inert import Markup
from bot.wording.voice import Voice, lines
from bot.write_path import Origin
from ledger.features.restore import ResumeAfterRestore, Sent
from ledger.mail import outbox
from ledger.mail.outbox import Address, Letter
from ledger.state.restores import not_yet_resumed
from ledger.tools import Result, Role
from ledger.transaction import Transaction
from ledger.values import Slot, stamp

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
    sent: dict[str, Sent] = field(default_factory=dict)
    lost: dict[str, set[str]] = field(default_factory=lambda: {kind: set() for kind in _NAMED})


async def resume_after_restore(chat: Chat, storage: Storage) -> None:
    """All that it changes is one transaction, so a start that is cut short does it again and says nothing twice."""
    restores = await storage.read(lambda tx: not_yet_resumed(tx.db))
    if not restores:
        return
    restored_at, started = restores[-1].restored_at, await storage.read(lambda tx: tx.now)
    lost = Slot(restores[0].backup_at, datetime.fromtimestamp(restored_at / 1000, UTC))
    if not lost.start <= lost.end <= started:  # The restore's clock was wrong.
        lost = Slot(lost.start, started)
    log.info("resuming_after_restore", backup_at=stamp(lost.start), restored_at=stamp(lost.end))
    unsent = await storage.read(outbox.waiting)
    await ask_the_time(chat)
    ahead = chat.server.now() - round(time.time() * 1000)
    since = _millis(min([lost.start, *(each.queued_at for each in unsent)]) - _LOOK_BACK) + ahead
    keys = {each.key for each in unsent}
    seen = await patiently(lambda: _look_back(chat, since, _millis(lost.start) + ahead, keys))
    now = max(chat.server.now(), seen.newest)
    # Whatever our clock said, a post that the bots may have answered is from before the restore.
    beginning = max(min(restored_at + ahead, now), seen.newest)
    action = ResumeAfterRestore(now=now, beginning=beginning, highest=seen.highest, sent=seen.sent)

    def step(tx: Transaction) -> Result:
        if not not_yet_resumed(tx.db):
            return Result()  # The database took the last try, and only its answer was lost.
        result = as_operator(action)(tx)
        assert isinstance(result, Result)
        _tell(tx, lost, seen.lost)
        return result

    await storage.write(Origin(), step)
    log.warning("resumed_after_restore", reason=f"What was done from {stamp(lost.start)} to {stamp(lost.end)} is lost.")


async def _look_back(chat: Chat, since: int, backup_at: int, keys: set[str]) -> _Seen:
    def unreadable(channel: str, error: MattermostError) -> None:
        log.warning("channel_unreadable", channel_id=channel, reason=str(error))

    seen = _Seen()
    async for post in own_posts(chat.clients.values(), since, unreadable):
        props = post.labquorum
        seen.newest = max(seen.newest, post.created_at)
        if props.get("key") in keys:
            seen.sent[props["key"]] = Sent(channel=post.channel, post=post.id, at=post.created_at)
        for name, value in props.items():
            # The lab chooses its instruments' ids, and one may look like a number of ours.
            if name != "instrument" and (found := _NUMBERED.fullmatch(value)):
                seen.highest[found[1]] = max(seen.highest.get(found[1], 0), int(found[2]))
                if name in _NAMED and post.created_at >= backup_at:
                    seen.lost[name].add(value)
    return seen


def _tell(tx: Transaction, lost: Slot, ids: dict[str, set[str]]) -> None:
    assert tx.pins is not None
    to_pi = Address(bot=Role.DESK, reader=tx.pins.pi)
    to_channel = Address(bot=Role.PROPOSER, reader=None, channel=tx.pins.channel, direct=False)
    for to, advice in ((to_pi, "restore.pi"), (to_channel, "restore.channel")):
        voice = Voice(tx, to.reader)
        named = [voice(f"restore.named.{kind}", ids=_listed(voice, found)) for kind, found in ids.items() if found]
        message = Message(lines(voice("restore.lost", start=lost.start, end=lost.end), *named, voice(advice)))
        outbox.add(tx, Letter(to=to, text=message.text, props=message.props))


def _listed(voice: Voice, ids: set[str]) -> Markup:
    more = [voice("form.more", count=len(ids) - _MOST_NAMED)] if len(ids) > _MOST_NAMED else []
    return voice.series([*sorted(ids, key=lambda each: (len(each), each))[:_MOST_NAMED], *more])


def _millis(moment: datetime) -> int:
    return round(moment.timestamp() * 1000)
