"""Takes posts into the inbox, and has each person's handled in order."""

import asyncio
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

import structlog

from bot.router.routing import Router
from bot.runtime.health import Health
from bot.runtime.lanes import Lanes
from bot.runtime.storage import Storage
from bot.speech import Outcome
from bot.write_path import Silence
from ledger.mail import inbox
from ledger.mail.inbox import Incoming
from ledger.transaction import Transaction
from ledger.values import UserId

# How long a post may go unstored, in the hope that the transaction which answers it comes first.
ON_SIGHT_SECONDS = 0.02

log = structlog.get_logger()


class Intake:
    def __init__(self, storage: Storage, health: Health, router: Router) -> None:
        self._storage, self._health, self._router = storage, health, router
        self._in_hand: dict[UserId, tuple[Incoming, asyncio.Event]] = {}
        self.lanes = Lanes(lambda: storage.peek(inbox.people_waiting), self._handle_next)
        for outcome in (*Outcome, inbox.IGNORED):
            health.handled.labels(outcome)  # Prometheus cannot see the first rise of a series that was absent.

    async def take(self, post: Incoming) -> None:
        """For a post that has just been written. Returns once it is stored.

        If its author has nothing waiting, the transaction that answers it also stores it, which saves a write to the
        disk. Until then the cursor stays behind it, so after a crash it is fetched again.
        """
        if post.edited or not await self._storage.peek(partial(_is_next, post)) or post.user in self._in_hand:
            await self.store([post])
            return
        log.info("post_received", post_id=post.post, user_id=post.user)
        handled = asyncio.Event()
        self._in_hand[post.user] = (post, handled)
        self.lanes.wake(post.user)
        with suppress(TimeoutError):
            async with asyncio.timeout(ON_SIGHT_SECONDS):
                await handled.wait()
                return
        self._in_hand.pop(post.user, None)
        await self._storage.keep(lambda tx: inbox.store(tx, post))
        self.lanes.wake(post.user)

    async def store(self, posts: Sequence[Incoming]) -> int:
        """In one transaction. Returns how many were news."""
        stored = await self._storage.keep(lambda tx: [new for post in posts if (new := _stored(tx, post))])
        for each in stored:
            log.info("edit_received" if each.is_edit else "post_received", post_id=each.post, user_id=each.user)
            self.lanes.wake(each.user)
        return len(stored)

    async def _handle_next(self, user: UserId) -> bool:
        if in_hand := self._in_hand.pop(user, None):
            await self._handle(in_hand[0])
            in_hand[1].set()
            return False  # Nothing was waiting, and whoever has stored a post since has woken the lane.
        post = await self._storage.peek(lambda tx: inbox.next_from(tx, user))
        if post:
            await self._handle(post)
        return post is not None

    async def _handle(self, post: Incoming) -> None:
        began = time.perf_counter()
        structlog.contextvars.clear_contextvars()
        structlog.contextvars.bind_contextvars(post_id=post.post, user_id=post.user)
        try:
            written = await self._router.route(post)
        except Exception:
            log.exception("post_failed")
            written = await self._router.apologise(post)
        props = written.message.props if written.message else {"outcome": inbox.IGNORED}
        facts = {key: props[key] for key in ("outcome", "code", "request") if key in props}
        why = {"reason": written.result.why} if isinstance(written.result, Silence) else {}
        log.info("post_handled", **facts, **why, duration_ms=round((time.perf_counter() - began) * 1000, 1))
        self._health.handled.labels(props["outcome"]).inc()


def _is_next(post: Incoming, tx: Transaction) -> bool:
    return inbox.fate(tx, post.post) is None and inbox.next_from(tx, post.user) is None


def _stored(tx: Transaction, post: Incoming) -> Incoming | None:
    """The post, or word that it was edited since it was stored."""
    if inbox.store(tx, post):
        return post
    edit = replace(post, is_edit=True, written_at=max(post.edited_at, post.written_at))
    return edit if post.edited and inbox.store(tx, edit) else None
