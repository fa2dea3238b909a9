"""Stores each post that may concern one bot, whether its socket brought it or it had to be fetched after a gap."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine, Iterable, Sequence
from functools import partial
from typing import Any, TypeVar

import structlog

from adapters.mattermost.errors import MattermostError, worth_retrying
from adapters.mattermost.events import (
    ChannelChanged,
    Connected,
    Disconnected,
    Edited,
    MembershipChanged,
    Posted,
    UserChanged,
)
from adapters.mattermost.retrying import retry
from adapters.mattermost.socket import EventSocket, Pulse, SocketEvent
from adapters.mattermost.wire import Post, User
from bot.chat.addressing import bot_mentioned
from bot.chat.wording.bots import Bot
from bot.mattermost.guards.old_copy import OldCopyGuard
from bot.mattermost.intake import Intake
from bot.mattermost.members import Members
from bot.mattermost.workspace import Workspace
from bot.service.service import Service
from ledger.core import notes
from ledger.core.transaction import Transaction
from ledger.mail import cursors
from ledger.mail.inbox import Incoming
from ledger.people.projects import all_projects
from ledger.people.roster.names import find_person, note_person

# Posts are not committed in the order of their times, so a backfill starts this far before the cursor.
OVERLAP_MS = 5 * 60 * 1000
# How long the channels that have been fetched wait for one that has not.
STRAGGLER_SECONDS = 5.0
_FETCHES_AT_ONCE = 4
_NOTE_EVERY_MS = 60 * 1000
_HIDDEN = "Mattermost's limit of messages hides some that were written while the bot was away. They get no answer."

T = TypeVar("T")

log = structlog.get_logger()


class Listener:
    """No live post is stored, or moves a cursor, before its channel's backfill has ended.

    Events are taken strictly in turn, and those of a channel that is still being fetched are held back.
    """

    def __init__(
        self,
        bot: Bot,
        workspace: Workspace,
        service: Service,
        pulse: Pulse,
        intake: Intake,
        members: Members,
        guard: OldCopyGuard,
    ) -> None:
        self._bot, self._workspace, self._service, self._health = bot, workspace, service, service.health
        self._intake, self._members, self._guard = intake, members, guard
        self._client = workspace.clients[bot]
        self._events: asyncio.Queue[SocketEvent] = asyncio.Queue()
        self._socket = EventSocket(workspace.server, self._client.token, self._arrived, pulse)
        self._direct: set[str] = set()
        self._groups: set[str] = set()
        self._projects: dict[str, int] = {}  # Their channels, and since when each is read.
        self._beginning = self._heard = 0
        self._gaps = 0  # Reported by the socket, and not yet filled.
        self._behind: dict[str, list[Post]] = {}  # The channels that are stuck, and their live posts meanwhile.
        self._group = asyncio.TaskGroup()
        self._chores: set[asyncio.Task[Any]] = set()
        self._fetching = asyncio.Semaphore(_FETCHES_AT_ONCE)
        self._link, self._progress = f"{bot} socket", f"{bot} backfill"
        self._health.trouble(self._link, "Not connected yet.")
        self._health.trouble(self._progress, "Not caught up yet.")
        self._health.connected.labels(bot).set(0)

    async def run(self) -> None:
        async with self._group:
            self._group.create_task(self._socket.run())
            while True:
                await self._take(await self._events.get())

    def _arrived(self, event: SocketEvent) -> None:
        """The connection's state is reported at once, even while storing is stuck."""
        if self._bot is Bot.PROPOSER:
            self._members.hear(event)
        match event:
            case UserChanged(user):
                self._workspace.forget(user.id)
            case MembershipChanged(user_id):
                self._workspace.forget(user_id)
            case Connected() | Disconnected() | ChannelChanged():
                self._workspace.forget()
        if isinstance(event, Disconnected):
            self._health.connected.labels(self._bot).set(0)
            if self._health.trouble(self._link, event.reason):
                log.warning("disconnected", agent=self._bot, reason=event.reason)
            return
        if isinstance(event, Connected):
            self._health.connected.labels(self._bot).set(1)
            self._health.well(self._link)
            if event.gap:
                self._gaps += 1
                self._report_progress()
            log.info("connected", agent=self._bot, resumed=not event.gap)
        self._events.put_nowait(event)

    async def _take(self, event: SocketEvent) -> None:
        match event:
            case Connected(gap=True, server_time=server_time):
                self._beginning = await self._service.keep(partial(_beginning, server_time))
                await self._catch_up()
                self._gaps -= 1
                self._report_progress()
            case ChannelChanged(channel) if self._reads(channel):
                # Mattermost caches a socket's channels for 30 minutes, and unarchiving one does not refresh them.
                await self._socket.renew()
                await self._catch_up()
            case MembershipChanged(user) if user == self._workspace.bots[self._bot].id:
                await self._catch_up()
            case Posted(post) | Edited(post) if post.channel in self._behind:
                self._behind[post.channel].append(post)
            case Posted(post, False, False) if not self._reads(post.channel):
                # `lq project add` may have named a channel that the bot was in already.
                await self._learn_projects()
                if self._reads(post.channel):
                    await self._catch_up()
            case Posted(post, direct, in_group):
                if direct or in_group:
                    (self._direct if direct else self._groups).add(post.channel)
                await self._store([post], advance=True)
                await self._note_heard(min(post.created_at, self._workspace.server.now()))
            case Edited(post) if post.edited_at:  # Pinning also says "edited".
                await self._store([post], advance=False)
            case UserChanged(user) if self._bot is Bot.PROPOSER:
                await self._note(user)

    async def _catch_up(self) -> None:
        for task in self._chores:
            task.cancel()
        await asyncio.gather(*self._chores, return_exceptions=True)
        for channel in self._behind:
            self._health.notes.pop(self._part(channel), None)
        self._behind.clear()
        asked_at = self._workspace.server.now()
        channels = [
            each for each in await self._until_done(self._progress, self._client.channels) if not each.deleted_at
        ]
        self._direct |= {each.id for each in channels if each.is_direct}
        self._groups |= {each.id for each in channels if each.is_group}
        await self._learn_projects()
        positions = await self._service.read(cursors.positions)
        # Little is stored from a group, so it has no cursor to speak of, and an old mention there needs no answer.
        positions |= dict.fromkeys(self._groups, max(positions.values(), default=0))
        heard = await self._service.read(partial(cursors.heard_by, bot=self._bot))
        quiet_before = heard - OVERLAP_MS if heard < asked_at + OVERLAP_MS else 0  # Else the server's clock went back.
        since = {
            each.id: max(self._since(each.id), positions.get(each.id, 0) - OVERLAP_MS)
            for each in channels
            if each.id in self._projects or (self._reads(each.id) and each.last_post_at >= quiet_before)
        }
        fetches = {self._start(self._fetch(channel, at)): channel for channel, at in since.items()}
        stuck = await _stragglers(fetches)
        stuck |= {fetch for fetch in fetches.keys() - stuck if fetch.result() is None}
        for fetch in stuck:
            channel = fetches[fetch]
            self._behind[channel] = []
            self._start(self._finish_later(channel, since[channel], fetch))
        # All channels at once, so that a person who wrote in two of them is still answered in order.
        missed = [post for fetch in fetches if fetch not in stuck for post in fetch.result() or ()]
        if self._workspace.server.hidden_until > max([self._beginning, *positions.values()]):
            log.warning("history_hidden", agent=self._bot, reason=_HIDDEN)
        log.info(
            "caught_up", agent=self._bot, posts=await self._store(missed, advance=True), channels_behind=len(stuck)
        )
        await self._note_heard(asked_at)
        if self._bot is Bot.PROPOSER:
            self._report_channel(lost=all(each.id != self._workspace.channel for each in channels))
        self._report_progress()

    async def _note_heard(self, until: int) -> None:
        """All that was posted until about then is stored, so a later gap can skip channels with nothing newer."""
        if not self._behind and abs(until - self._heard) > _NOTE_EVERY_MS:
            await self._service.keep(partial(cursors.note_heard, bot=self._bot, until=until))
            self._heard = until

    async def _fetch(self, channel: str, since: int) -> list[Post] | None:
        """None if the server refuses to show the channel."""
        part = self._part(channel)

        async def attempt() -> list[Post] | None:
            try:
                async with self._fetching:
                    return [post async for post in self._client.posts_since(channel, since)][::-1]
            except MattermostError as error:
                if worth_retrying(error):
                    raise
                if part not in self._health.notes:
                    log.warning("channel_unreadable", agent=self._bot, channel_id=channel, reason=str(error))
                self._health.notes[part] = f"Its posts are not handled until Mattermost shows them: {error}"
                return None

        if (posts := await self._until_done(part, attempt, local=True)) is not None:
            await self._guard.check(posts, direct=channel in self._direct)
            self._health.notes.pop(part, None)
        return posts

    async def _finish_later(self, channel: str, since: int, fetch: Awaitable[list[Post] | None]) -> None:
        held, missed = self._behind[channel], await fetch

        async def again() -> list[Post]:
            if (posts := await self._fetch(channel, since)) is None:
                raise MattermostError("The channel is still refused.")
            return posts

        held.extend(await retry(again) if missed is None else missed)
        while held:
            posts, held[:] = held[:], []
            await self._store(posts, advance=True)
        del self._behind[channel]
        log.info("channel_caught_up", agent=self._bot, channel_id=channel)
        self._report_progress()

    async def _until_done(self, part: str, attempt: Callable[[], Awaitable[T]], *, local: bool = False) -> T:
        failing = f"{part} fetch"

        def report(error: MattermostError, retries: int) -> bool:
            if self._health.trouble(failing, f"Catching up failed: {error}", local=local):
                log.warning("backfill_failed", agent=self._bot, reason=str(error))
            return True

        try:
            return await retry(attempt, report)
        finally:
            self._health.well(failing)

    def _start(self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        task = self._group.create_task(work)
        self._chores.add(task)
        task.add_done_callback(self._chores.discard)
        return task

    def _report_progress(self) -> None:
        if self._gaps or any(self._part(each) not in self._health.notes for each in self._behind):
            self._health.trouble(self._progress, "Catching up.", local=not self._gaps)
        else:
            self._health.well(self._progress)

    def _report_channel(self, *, lost: bool) -> None:
        reason = (
            f"@{self._workspace.names[self._bot]} is not in the lab's channel. Add it again, or unarchive the channel."
        )
        if not lost:
            self._health.well("channel")
        elif self._health.trouble("channel", reason, local=True):
            log.error("channel_lost", reason=reason)

    def _part(self, channel: str) -> str:
        return f"{self._bot} channel {channel}"

    def _reads(self, channel: str) -> bool:
        return channel in self._direct or channel in self._groups or channel in self._projects

    def _since(self, channel: str) -> int:
        return max(self._beginning, self._projects.get(channel, 0))

    async def _learn_projects(self) -> None:
        if self._bot is Bot.PROPOSER:
            projects = await self._service.read(all_projects)
            self._projects = {each.channel: each.since for each in projects if each.channel}

    async def _store(self, posts: Sequence[Post], *, advance: bool) -> int:
        ours = sorted(filter(self._concerns_us, posts), key=lambda post: post.created_at)
        return await self._intake.store([self._incoming(post, advance=advance) for post in ours]) if ours else 0

    def _concerns_us(self, post: Post) -> bool:
        if post.channel in self._groups and bot_mentioned(post.text.raw, self._workspace.names) is not self._bot:
            return False  # People's talk among themselves is not even stored.
        is_own = any(post.user == account.id for account in self._workspace.bots.values())
        return self._reads(post.channel) and not (is_own or post.type) and post.created_at >= self._since(post.channel)

    def _incoming(self, post: Post, *, advance: bool) -> Incoming:
        return Incoming(
            post=post.id,
            user=self._workspace.accounts.user(post.user),
            channel=post.channel,
            direct_with=self._bot if post.channel in self._direct else None,
            root=post.root,
            text=post.text,
            written_at=post.created_at,
            edited=bool(post.edited_at),
            automated=post.automated,
            by_ai=post.by_ai,
            in_group=post.channel in self._groups,
            edited_at=post.edited_at,
            # An admin can date a post as they like, and one from the future must not carry the cursor with it.
            cursor=min(post.created_at, self._workspace.server.now()) if advance else 0,
        )

    async def _note(self, user: User) -> None:
        ours = [bot for bot, account in self._workspace.bots.items() if account.id == user.id]
        self._workspace.bots |= dict.fromkeys(ours, user)
        person = self._workspace.accounts.person(user)

        def note(tx: Transaction) -> None:
            for bot in ours:
                notes.leave(tx, f"name.{bot}", user.username)
            if find_person(tx, person.user):
                note_person(tx, person)

        # The event comes for everyone on the server, and most of them are strangers to the lab.
        known = await self._service.read(lambda tx: find_person(tx, person.user))
        if ours or known:
            await self._service.keep(note)


async def _stragglers(tasks: Iterable[asyncio.Task[T]]) -> set[asyncio.Task[T]]:
    """Wait for as long as tasks keep finishing, and return those that do not."""
    left = set(tasks)
    while left:
        done, left = await asyncio.wait(left, timeout=STRAGGLER_SECONDS, return_when=asyncio.FIRST_COMPLETED)
        if not done:
            break
    return left


def _beginning(server_time: int, tx: Transaction) -> int:
    if (known := cursors.beginning(tx)) is None:
        cursors.begin_at(tx, known := server_time)
    return known
