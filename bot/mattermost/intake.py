"""Takes posts into the inbox, and has each person's handled in order."""

import time
from collections.abc import Sequence
from dataclasses import replace

import structlog

from bot.chat.sending.exchange import Silence
from bot.chat.wording.messages import Outcome
from bot.mattermost.lanes import Lanes
from bot.mattermost.router import Router
from bot.service.service import Service
from ledger.core.transaction import Transaction
from ledger.core.values import UserId
from ledger.mail import cursors, inbox
from ledger.mail.inbox import Incoming

log = structlog.get_logger()


class Intake:
    def __init__(self, service: Service, router: Router) -> None:
        self._service, self._health, self._router = service, service.health, router
        self.lanes = Lanes(lambda: service.read(inbox.people_waiting), self._handle_next, poll_seconds=10)
        for outcome in (*Outcome, inbox.IGNORED):
            self._health.handled.labels(outcome)  # Prometheus cannot see the first rise of a series that was absent.

    async def store(self, posts: Sequence[Incoming]) -> int:
        """In one transaction. Returns how many were news."""
        stored = await self._service.keep(lambda tx: [new for post in posts if (new := _stored(tx, post))])
        for each in stored:
            log.info("edit_received" if each.is_edit else "post_received", post_id=each.post, user_id=each.user)
            self.lanes.wake(each.user)
        return len(stored)

    async def _handle_next(self, user: UserId) -> bool:
        waiting = await self._service.read(lambda tx: inbox.next_from(tx, user))
        if not waiting:
            return False
        post, began = waiting[0], time.perf_counter()
        structlog.contextvars.clear_contextvars()
        structlog.contextvars.bind_contextvars(post_id=post.post, user_id=post.user)
        result, answer = await self._router.route(post)
        props = answer.props if answer else {"outcome": inbox.IGNORED}
        facts = {key: props[key] for key in ("outcome", "code", "request") if key in props}
        why = {"reason": result.why} if isinstance(result, Silence) else {}
        log.info("post_handled", **facts, **why, duration_ms=round((time.perf_counter() - began) * 1000, 1))
        self._health.handled.labels(props["outcome"]).inc()
        return len(waiting) > 1


def _stored(tx: Transaction, post: Incoming) -> Incoming | None:
    """The post, or word that it was edited since it was stored."""
    if post.written_at < (cursors.beginning(tx) or 0):  # It may have been handled, and forgotten.
        return None
    if inbox.store(tx, post):
        return post
    edit = replace(post, is_edit=True, written_at=max(post.edited_at, post.written_at))
    return edit if post.edited and inbox.store(tx, edit) else None
