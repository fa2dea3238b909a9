"""Delivers the outbox: each letter once, whatever is lost on the way."""

import asyncio
from collections import defaultdict
from dataclasses import replace
from functools import partial
from http import HTTPStatus
from itertools import count

import structlog

from adapters.mattermost.errors import MattermostError, Rejected, pause_before, too_late_to_edit, worth_retrying
from adapters.mattermost.rest import Button, Client
from adapters.mattermost.wire import Post
from bot import cards
from bot.runtime.chat import Chat
from bot.runtime.health import Health
from bot.runtime.lanes import Lanes
from bot.runtime.storage import Storage
from bot.speech import Notice
from bot.write_path import Origin, Silence
from ledger.mail import card_posts, outbox, postings
from ledger.mail.card_posts import CardPost
from ledger.mail.outbox import Address, Letter, Queued
from ledger.mail.postings import Kept
from ledger.state.cards import find_card
from ledger.tools import Role
from ledger.transaction import Transaction

# How far before a letter was queued to look for its post, in case our clock was corrected since.
_CLOCK_SLACK_MS = 10 * 60 * 1000
# With the pauses between them, this many retries take about a minute.
STUCK_AFTER_RETRIES = 8
# Fewer than a bot's connections, so that a channel whose posts hang cannot take them all.
_AT_ONCE_PER_CHANNEL = 6
_UPLOAD_ATTEMPTS = 4

log = structlog.get_logger()


class _Undeliverable(Exception):
    pass


class _Uploads:
    """One letter's files, uploaded once however often its post is tried."""

    def __init__(self) -> None:
        self._by_channel: dict[str, list[str]] = {}
        self._failures = 0

    async def ids(self, client: Client, channel: str, letter: Letter) -> list[str]:
        """A server that takes no files, none so large, or whose file store is broken still gets the words.

        While the whole server is down, a retry fails before it gets here, so an outage costs no file.
        """
        if channel not in self._by_channel:
            try:
                self._by_channel[channel] = [
                    await client.upload(channel, each.name, each.content) for each in letter.files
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
    def __init__(self, chat: Chat, storage: Storage, health: Health, click_url: str | None) -> None:
        self._chat, self._storage, self._health, self._click_url = chat, storage, health, click_url
        self.lanes = Lanes(lambda: storage.peek(outbox.lanes), self._send_next)
        self._doubtful: set[str] = set()
        self._turns: dict[str | None, asyncio.Semaphore] = defaultdict(lambda: asyncio.Semaphore(_AT_ONCE_PER_CHANNEL))

    async def run(self) -> None:
        # A lane sends one letter at a time, so only its first can have been posted unrecorded before a crash.
        self._doubtful = set(await self._storage.read(outbox.lanes))
        await self.lanes.run()

    async def _send_next(self, lane: str) -> bool:
        found = await self._storage.peek(partial(_next, lane))
        if found is None:
            return False
        queued, card = found
        doubtful = lane in self._doubtful
        self._doubtful.discard(lane)
        letter = queued.letter
        with structlog.contextvars.bound_contextvars(
            post_id=letter.cause, agent=letter.to.bot, request=letter.props.get("request"), card=letter.card
        ):
            try:
                post = await self._deliver(queued, card, doubtful)
            except Exception as error:
                await self._give_up(queued, error)
            else:
                await self._storage.keep(partial(_record, queued, post))
                sent = post.id if post else card and card.post
                log.info(
                    "post_rewritten" if letter.rewrite else "post_sent", sent_id=sent, outcome=letter.props["outcome"]
                )
                if post and letter.asked_at:
                    self._health.reply_seconds.observe(max(0, post.created_at - letter.asked_at) / 1000)
        return True

    async def _deliver(self, queued: Queued, card: CardPost | Kept | None, doubtful: bool) -> Post | None:
        uploads = _Uploads()
        for retry in count():
            try:
                if queued.letter.rewrite:
                    if (instead := await self._rewrite(queued, card)) is None:
                        break
                    queued = await self._storage.keep(partial(_renewed, queued, instead))
                    log.info("post_renewed", reason="Its post can no longer be edited or seen.")
                async with self._turns[queued.letter.to.channel or queued.letter.to.reader]:
                    post = await self._post(queued, card, doubtful, uploads)
                await self._retire(queued)
                return post
            except MattermostError as error:
                if worth_retrying(error):
                    doubtful = doubtful or not (isinstance(error, Rejected) and error.status in (401, 429))
                    log.warning("delivery_failed", reason=str(error), retry=retry)
                    if retry >= STUCK_AFTER_RETRIES and isinstance(error, Rejected) and error.error_id:
                        await self._report_stuck_cards(queued.letter.lane, str(error))
                    await asyncio.sleep(pause_before(retry, error))
                elif not queued.letter.rewrite and (elsewhere := _fallback(queued.letter.to, error)):
                    log.warning(
                        "delivery_redirected", reason=str(error), to="direct" if elsewhere.direct else "channel"
                    )
                    queued = await self._storage.keep(partial(outbox.amend, queued=queued, to=elsewhere))
                else:
                    raise _Undeliverable(str(error)) from error
        return None

    async def _post(self, queued: Queued, card: CardPost | Kept | None, doubtful: bool, uploads: _Uploads) -> Post:
        letter, to = queued.letter, queued.letter.to
        client, channel = self._chat.clients[Role(to.bot)], to.channel
        if channel is None:
            # Mattermost 6 delivers to a deactivated person without complaint, and nobody would ever read it.
            reader = await client.user(to.reader) if to.reader else None
            if reader is None or reader.deleted_at:
                raise _Undeliverable("its reader's account is deactivated")
            channel = await client.direct_channel(reader.id)
        if doubtful:
            waited = max(0, int((self._storage.ledger.clock() - queued.queued_at).total_seconds() * 1000))
            since = (letter.asked_at or self._chat.server.now() - waited) - _CLOCK_SLACK_MS
            if sent := await client.own_post_with_key(channel, queued.key, since):
                return sent
        files = await uploads.ids(client, channel, letter)
        text = (
            f"{letter.text}\n{letter.with_files if len(files) == len(letter.files) else letter.without_files}".strip()
        )
        is_notice = to.root and "reply_to" not in letter.props
        root = "" if is_notice and await client.is_hidden(to.root) else to.root
        props, buttons = letter.props | {"key": queued.key}, self._buttons(queued, card)
        return await client.create_post(channel, text, props, root=root, buttons=buttons, files=files)

    async def _rewrite(self, queued: Queued, card: CardPost | Kept | None) -> dict[str, object] | None:
        """Returns how to change the letter, if only a new post can show what it says."""
        if not (card and card.post):
            return None  # It was never delivered, which has been reported.
        letter, client = queued.letter, self._chat.clients[Role(queued.letter.to.bot)]
        post = (card.latest if isinstance(card, Kept) else None) or card.post
        if letter.posting and letter.renewable and await client.is_hidden(card.post):
            return {}
        try:
            await client.rewrite_post(post, letter.text, letter.props | {"key": card.key}, self._buttons(queued, card))
        except Rejected as error:
            if not (letter.renewable and too_late_to_edit(error)):
                raise
            return {"replaces": post} if letter.card else {"to": letter.to.model_copy(update={"root": card.post})}
        return None

    async def _retire(self, queued: Queued) -> None:
        """The buttons of a card's old post would look as if they still decided something."""
        letter = queued.letter
        if letter.replaces and self._click_url:
            props = {"key": outbox.new_key(), "outcome": "info"}
            try:
                await self._chat.clients[Role(letter.to.bot)].remove_buttons(letter.replaces, props)
            except MattermostError as error:
                log.warning("card_not_rewritten", reason=str(error))

    def _buttons(self, queued: Queued, card: CardPost | Kept | None) -> list[Button]:
        if not (self._click_url and isinstance(card, CardPost) and queued.letter.card):
            return []
        secrets = {option.value: secret for option, secret in card.secrets.items()}
        return [
            Button(option, label, self._click_url, queued.letter.card, secrets[option])
            for option, label in queued.letter.buttons
        ]

    async def _report_stuck_cards(self, lane: str, why: str) -> None:
        """Mattermost is up but keeps refusing. The cards are still tried, and nobody should wait on them unawares."""
        stuck = await self._storage.read(partial(_unreported_cards, lane))

        def step(tx: Transaction) -> Silence:
            for queued in stuck:
                outbox.amend(tx, queued, reported_stuck=True)
            return Silence(why, tuple(notice for queued in stuck for notice in _undelivered(tx, queued)))

        if stuck:
            await self._storage.write(Origin(), step)
        for letter in (queued.letter for queued in stuck):
            about = {"post_id": letter.cause, "request": letter.props.get("request"), "card": letter.card}
            log.error("card_stuck", **about, user_id=letter.to.reader, reason=why)

    async def _give_up(self, queued: Queued, error: Exception) -> None:
        expected = isinstance(error, _Undeliverable)
        why, letter = str(error) if expected else type(error).__name__, queued.letter

        def step(tx: Transaction) -> Silence:
            if letter.rewrite:
                outbox.remove(tx, queued)
                return Silence(why)
            outbox.give_up(tx, queued, why)
            if letter.card:
                card_posts.mark_failed(tx, letter.card)
            return Silence(why, _undelivered(tx, queued))

        await self._storage.write(Origin(), step)
        if letter.rewrite:
            log.warning(
                "card_not_rewritten" if letter.card else "post_not_rewritten",
                reason=f"{why}: it was deleted, or is past the server's time for edits",
            )
        else:
            self._health.given_up.inc()
            event = "card_undeliverable" if letter.card else "post_undeliverable"
            log.error(event, user_id=letter.to.reader, reason=why, exc_info=None if expected else error)


def _next(lane: str, tx: Transaction) -> tuple[Queued, CardPost | Kept | None] | None:
    queued = outbox.next_in(tx, lane)
    if queued is None:
        return None
    letter = queued.letter
    root = postings.find(tx, letter.under) if letter.under else None
    if root and root.post:
        to = letter.to.model_copy(update={"root": root.post})
        queued = replace(queued, letter=letter.model_copy(update={"to": to, "under": None}))
    if letter.posting:
        return queued, postings.find(tx, letter.posting)
    return queued, card_posts.find(tx, letter.card) if letter.card else None


def _unreported_cards(lane: str, tx: Transaction) -> list[Queued]:
    in_lane = [each for each in outbox.waiting(tx) if each.letter.lane == lane]
    return [each for each in in_lane if each.letter.card and not (each.letter.rewrite or each.letter.reported_stuck)]


def _undelivered(tx: Transaction, queued: Queued) -> tuple[Notice, ...]:
    card = find_card(tx.db, queued.letter.card) if queued.letter.card else None
    return tuple(cards.kind_of(card).undelivered(tx, card)) if card and card.state == "open" else ()


def _renewed(queued: Queued, changes: dict[str, object], tx: Transaction) -> Queued:
    renewed = outbox.as_new_post(tx, queued, **changes)
    if queued.letter.card:
        card_posts.post_anew(tx, queued.letter.card, renewed.key)
    if queued.letter.posting:
        postings.post_anew(tx, queued.letter.posting, renewed.key)
    return renewed


def _record(queued: Queued, post: Post | None, tx: Transaction) -> None:
    outbox.remove(tx, queued)
    if post and queued.letter.card:
        card_posts.mark_posted(tx, queued.letter.card, post.channel, post.id, post.created_at)
    if post and queued.letter.posting:
        kept = postings.find(tx, queued.letter.posting)
        mark = postings.mark_continued if kept and kept.post == post.root else postings.mark_posted
        mark(tx, queued.letter.posting, post.id)


def _fallback(to: Address, error: MattermostError) -> Address | None:
    """From a deleted thread to its channel, and from a channel that is closed to us to a direct message."""
    if to.root and isinstance(error, Rejected) and "root_id" in error.error_id:
        return to.model_copy(update={"root": ""})
    return None if to.direct or to.reader is None else to.in_private
