"""Delivers the outbox: each post once, whatever is lost on the way."""

import asyncio
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from http import HTTPStatus

import structlog

from adapters.mattermost.errors import MattermostError, Rejected, too_late_to_edit, worth_retrying
from adapters.mattermost.rest import Button, Client
from adapters.mattermost.retrying import retry
from adapters.mattermost.wire import Post
from bot.chat.sending.mail import announce
from bot.chat.wording.bots import Bot
from bot.mattermost.button_answers import ButtonAnswers
from bot.mattermost.lanes import Lanes
from bot.mattermost.workspace import Workspace
from bot.service.service import Service
from ledger.cards.state import find_card
from ledger.cards.terms import terms_on
from ledger.core.transaction import Transaction
from ledger.mail import card_posts, outbox, postings
from ledger.mail.card_posts import CardPost
from ledger.mail.outbox import Address, Outgoing, Queued
from ledger.mail.postings import Kept

# How far before a post was queued to look for its post, in case our clock was corrected since.
_CLOCK_SLACK_MS = 10 * 60 * 1000
# With the pauses between them, this many retries take about a minute.
STUCK_AFTER_RETRIES = 8
# Fewer than a bot's connections, so that a channel whose posts hang cannot take them all.
_AT_ONCE_PER_CHANNEL = 6
_UPLOAD_ATTEMPTS = 4
_RETRIES_WHEN_FORBIDDEN = 2
_CARDS_AFTER_SECONDS = 0.05

log = structlog.get_logger()


class _Undeliverable(Exception):
    pass


class _Uploads:
    """One post's files, uploaded once however often its post is tried."""

    def __init__(self) -> None:
        self._by_channel: dict[str, list[str]] = {}
        self._failures = 0

    async def ids(self, client: Client, channel: str, outgoing: Outgoing) -> list[str]:
        """A server that takes no files, none so large, or whose file store is broken still gets the words.

        While the whole server is down, a retry fails before it gets here, so an outage costs no file.
        """
        if channel not in self._by_channel:
            try:
                self._by_channel[channel] = [
                    await client.upload(channel, each.name, each.content) for each in outgoing.files
                ]
            except MattermostError as error:
                status = error.status if isinstance(error, Rejected) else None
                self._failures += status not in (HTTPStatus.UNAUTHORIZED, HTTPStatus.TOO_MANY_REQUESTS)
                if worth_retrying(error) and status != HTTPStatus.NOT_IMPLEMENTED and self._failures < _UPLOAD_ATTEMPTS:
                    raise
                log.warning("file_refused", reason=str(error))
                self._by_channel[channel] = []
        return self._by_channel[channel]


class Sender:
    def __init__(self, workspace: Workspace, service: Service, click_url: str | None, answers: ButtonAnswers) -> None:
        self._answers = answers
        self._workspace, self._service, self._health, self._click_url = workspace, service, service.health, click_url
        self.lanes = Lanes(lambda: service.read(outbox.lanes), self._send_next, poll_seconds=1)
        self._doubtful: set[str] = set()
        self._turns: dict[str | None, asyncio.Semaphore] = defaultdict(lambda: asyncio.Semaphore(_AT_ONCE_PER_CHANNEL))

    async def run(self) -> None:
        # A lane sends one post at a time, so only its first can have been posted unrecorded before a crash.
        self._doubtful = set(await self._service.read(outbox.lanes))
        await self.lanes.run()

    def wake(self, lanes: Iterable[str]) -> None:
        """Someone is waiting for an answer, and nobody for a card."""
        for lane in lanes:
            delay = _CARDS_AFTER_SECONDS if lane.endswith(outbox.CARDS) else 0
            asyncio.get_running_loop().call_later(delay, self.lanes.wake, lane)

    async def _send_next(self, lane: str) -> bool:
        found = await self._service.read(partial(_next, lane))
        if found is None:
            return False
        queued, card = found
        doubtful = lane in self._doubtful
        self._doubtful.discard(lane)
        outgoing = queued.outgoing
        with structlog.contextvars.bound_contextvars(
            post_id=outgoing.cause, agent=outgoing.to.bot, request=outgoing.props.get("request"), card=outgoing.card
        ):
            try:
                post = await self._deliver(queued, card, doubtful)
            except Exception as error:
                await self._give_up(queued, error)
            else:
                await self._service.keep(partial(_record, queued, post))
                sent = post.id if post else card and card.post
                log.info(
                    "post_rewritten" if outgoing.rewrite else "post_sent",
                    sent_id=sent,
                    outcome=outgoing.props["outcome"],
                )
                if post and outgoing.asked_at:
                    self._health.reply_seconds.observe(max(0, post.created_at - outgoing.asked_at) / 1000)
        return True

    async def _deliver(self, queued: Queued, card: CardPost | Kept | None, doubtful: bool) -> Post | None:
        uploads = _Uploads()

        async def attempt() -> Post | None:
            nonlocal queued
            if queued.outgoing.rewrite:
                if (instead := await self._rewrite(queued, card)) is None:
                    return None
                queued = await self._service.keep(partial(_renewed, queued, instead))
                log.info("post_renewed", reason="Its post can no longer be edited or seen.")
            async with self._turns[queued.outgoing.to.channel or queued.outgoing.to.reader]:
                post = await self._post(queued, card, doubtful, uploads)
            await self._retire(queued)
            return post

        async def again(error: MattermostError, retries: int) -> bool:
            nonlocal queued, doubtful
            if worth_retrying(error):
                doubtful = doubtful or not (isinstance(error, Rejected) and error.status in (401, 429))
                log.warning("delivery_failed", reason=str(error), retry=retries)
                if retries >= STUCK_AFTER_RETRIES and isinstance(error, Rejected) and error.error_id:
                    await self._report_stuck_cards(queued.outgoing.lane, str(error))
            elif retries < _RETRIES_WHEN_FORBIDDEN and _is_forbidden_directly(queued.outgoing, error):
                log.warning("delivery_failed", reason=str(error), retry=retries)
            elif not queued.outgoing.rewrite and (elsewhere := _fallback(queued.outgoing.to, error)):
                log.warning("delivery_redirected", reason=str(error), to="direct" if elsewhere.direct else "channel")
                queued = await self._service.keep(partial(outbox.amend, queued=queued, to=elsewhere))
            else:
                raise _Undeliverable(str(error)) from error
            return True

        return await retry(attempt, again)

    async def _post(self, queued: Queued, card: CardPost | Kept | None, doubtful: bool, uploads: _Uploads) -> Post:
        outgoing, to = queued.outgoing, queued.outgoing.to
        client, channel = self._workspace.clients[Bot(to.bot)], to.channel
        if channel is None:
            # Mattermost 6 delivers to a deactivated person without complaint, and nobody would ever read it.
            account = self._workspace.accounts.account(to.reader) if to.reader else None
            reader = await client.user(account) if account else None
            if reader is None or reader.deleted_at:
                raise _Undeliverable("its reader's account is deactivated")
            channel = await client.direct_channel(reader.id)
        if doubtful:
            waited = max(0, int((self._service.ledger.clock() - queued.queued_at).total_seconds() * 1000))
            since = (outgoing.asked_at or self._workspace.server.now() - waited) - _CLOCK_SLACK_MS
            if sent := await client.own_post_with_key(channel, queued.key, since):
                return sent
        files = await uploads.ids(client, channel, outgoing)
        about_files = outgoing.with_files if len(files) == len(outgoing.files) else outgoing.without_files
        text = f"{outgoing.text}\n{about_files}".strip()
        is_notice = to.root and "reply_to" not in outgoing.props
        root = "" if is_notice and await client.is_hidden(to.root) else to.root
        props, buttons = outgoing.props | {"key": queued.key}, self._buttons(queued, card)
        return await client.create_post(channel, text, props, root=root, buttons=buttons, files=files)

    async def _rewrite(self, queued: Queued, card: CardPost | Kept | None) -> dict[str, object] | None:
        """Returns how to change the post, if only a new post can show what it says."""
        if not (card and card.post):
            return None  # It was never delivered, which has been reported.
        outgoing, client = queued.outgoing, self._workspace.clients[Bot(queued.outgoing.to.bot)]
        post = (card.latest if isinstance(card, Kept) else None) or card.post
        if outgoing.posting and outgoing.renewable and await client.is_hidden(card.post):
            return {}
        try:
            await client.rewrite_post(
                post, outgoing.text, outgoing.props | {"key": card.key}, self._buttons(queued, card)
            )
        except Rejected as error:
            if not (outgoing.renewable and too_late_to_edit(error)):
                raise
            return {"replaces": post} if outgoing.card else {"to": outgoing.to.model_copy(update={"root": card.post})}
        return None

    async def _retire(self, queued: Queued) -> None:
        """The buttons of a card's old post would look as if they still decided something."""
        outgoing = queued.outgoing
        if outgoing.replaces and self._click_url:
            props = {"key": outbox.new_key(), "outcome": "info"}
            try:
                await self._workspace.clients[Bot(outgoing.to.bot)].remove_buttons(outgoing.replaces, props)
            except MattermostError as error:
                log.warning("card_not_rewritten", reason=str(error))

    def _buttons(self, queued: Queued, card: CardPost | Kept | None) -> list[Button]:
        outgoing, url = queued.outgoing, self._click_url
        if url is None or (outgoing.card and not isinstance(card, CardPost)):
            return []
        if not (outgoing.card and isinstance(card, CardPost)):
            answers = enumerate(outgoing.buttons, 1)
            return [
                Button(f"answer{n}", label, url, *self._answers.context(outgoing.to, queued.key, word))
                for n, (word, label) in answers
            ]
        secrets = {option.value: secret for option, secret in card.secrets.items()}
        return [Button(option, label, url, outgoing.card, secrets[option]) for option, label in outgoing.buttons]

    async def _report_stuck_cards(self, lane: str, why: str) -> None:
        """Mattermost is up but keeps refusing. The cards are still tried, and nobody should wait on them unawares."""
        stuck = await self._service.read(partial(_unreported_cards, lane))

        def report(tx: Transaction) -> None:
            for queued in stuck:
                _tell_undelivered(tx, outbox.amend(tx, queued, reported_stuck=True))

        if stuck:
            await self._service.keep(report)
        for outgoing in (queued.outgoing for queued in stuck):
            about = {"post_id": outgoing.cause, "request": outgoing.props.get("request"), "card": outgoing.card}
            log.error("card_stuck", **about, user_id=outgoing.to.reader, reason=why)

    async def _give_up(self, queued: Queued, error: Exception) -> None:
        expected = isinstance(error, _Undeliverable)
        why, outgoing = str(error) if expected else type(error).__name__, queued.outgoing

        def drop(tx: Transaction) -> None:
            if outgoing.rewrite:
                outbox.remove(tx, queued)
                return
            outbox.give_up(tx, queued, why)
            if outgoing.card:
                card_posts.mark_failed(tx, outgoing.card)
            _tell_undelivered(tx, queued)

        await self._service.keep(drop)
        if outgoing.rewrite:
            log.warning(
                "card_not_rewritten" if outgoing.card else "post_not_rewritten",
                reason=f"{why}: it was deleted, or is past the server's time for edits",
            )
        else:
            self._health.given_up.inc()
            event = "card_undeliverable" if outgoing.card else "post_undeliverable"
            log.error(event, user_id=outgoing.to.reader, reason=why, exc_info=None if expected else error)


def _next(lane: str, tx: Transaction) -> tuple[Queued, CardPost | Kept | None] | None:
    queued = outbox.next_in(tx, lane)
    if queued is None:
        return None
    outgoing = queued.outgoing
    root = postings.find(tx, outgoing.under) if outgoing.under else None
    if root and root.post:
        to = outgoing.to.model_copy(update={"root": root.post})
        queued = replace(queued, outgoing=outgoing.model_copy(update={"to": to, "under": None}))
    if outgoing.posting:
        return queued, postings.find(tx, outgoing.posting)
    return queued, card_posts.find(tx, outgoing.card) if outgoing.card else None


def _unreported_cards(lane: str, tx: Transaction) -> list[Queued]:
    in_lane = [each for each in outbox.waiting(tx) if each.outgoing.lane == lane]
    return [
        each for each in in_lane if each.outgoing.card and not (each.outgoing.rewrite or each.outgoing.reported_stuck)
    ]


def _renewed(queued: Queued, changes: dict[str, object], tx: Transaction) -> Queued:
    renewed = outbox.as_new_post(tx, queued, **changes)
    if queued.outgoing.card:
        card_posts.post_anew(tx, queued.outgoing.card, renewed.key)
    if queued.outgoing.posting:
        postings.post_anew(tx, queued.outgoing.posting, renewed.key)
    return renewed


def _record(queued: Queued, post: Post | None, tx: Transaction) -> None:
    outbox.remove(tx, queued)
    if post and queued.outgoing.card:
        card_posts.mark_posted(tx, queued.outgoing.card, post.channel, post.id, post.created_at)
    if post and queued.outgoing.posting:
        kept = postings.find(tx, queued.outgoing.posting)
        mark = postings.mark_continued if kept and kept.post == post.root else postings.mark_posted
        mark(tx, queued.outgoing.posting, post.id)


def _is_forbidden_directly(outgoing: Outgoing, error: MattermostError) -> bool:
    """If both its sides open a direct channel at once, Mattermost 6 forbids one of them to post there for a moment."""
    is_forbidden = isinstance(error, Rejected) and error.status == HTTPStatus.FORBIDDEN
    return is_forbidden and outgoing.to.channel is None and not outgoing.rewrite


def _fallback(to: Address, error: MattermostError) -> Address | None:
    """From a deleted thread to its channel, and from a channel that is closed to us to a direct message."""
    if to.root and isinstance(error, Rejected) and "root_id" in error.error_id:
        return to.model_copy(update={"root": ""})
    return None if to.direct or to.reader is None else to.in_private


def _tell_undelivered(tx: Transaction, queued: Queued) -> None:
    card = find_card(tx.db, queued.outgoing.card) if queued.outgoing.card else None
    if card and card.state == "open":
        announce(None, tx, terms_on(card).undelivered(tx))
