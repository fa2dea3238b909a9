"""Takes clicks and typed answers straight to the ledger. No agent, model or conversation ever sees one."""

import asyncio
import time
from itertools import count

import structlog

from adapters.mattermost.clicks import TriggerChecker
from adapters.mattermost.wire import Callback
from bot.replies import Several
from bot.router import typed_answers
from bot.router.addressing import without_bots
from bot.router.typed_answers import Choice, Unclear
from bot.runtime.chat import Chat
from bot.runtime.members import Members
from bot.runtime.storage import Storage
from bot.understanding.reading import Say
from bot.wording.catalogue import catalogue
from bot.wording.voice import Voice
from bot.write_path import Origin, Step, Written
from ledger.answers import answer_card
from ledger.decisions import BadClick, Click, NotAddressee, Typed, UnknownCard
from ledger.errors import NotYet
from ledger.mail import card_posts, people
from ledger.mail.inbox import Incoming
from ledger.state.cards import find_card
from ledger.tools import Caller, Result, Role
from ledger.transaction import Transaction
from ledger.values import Handle

CardReply = tuple[Choice, ...] | Unclear

_CLICK_SECONDS = 20  # Mattermost hangs up after 30.

log = structlog.get_logger()


class CardReplies:
    def __init__(
        self, chat: Chat, storage: Storage, members: Members, checker: TriggerChecker | None, verify_clicks: bool
    ) -> None:
        self._members = members
        self._chat, self._storage, self._checker, self._verify_clicks = chat, storage, checker, verify_clicks

    async def recognise(self, post: Incoming) -> CardReply | None:
        text = without_bots(post.text.raw, self._chat.names).lstrip(" \t\r\n,:，：")
        if post.root and post.direct_with == Role.DESK and typed_answers.is_bare_number(text):
            for retry in count():
                card, waiting = await self._storage.peek(
                    lambda tx: (card_posts.card_in(tx, post.root), card_posts.any_on_its_way(tx, post.user))
                )
                if card or not waiting:
                    return typed_answers.parse(f"{card} {text}" if card else text)
                await _pause(retry)
        reply = typed_answers.parse(text)
        if isinstance(reply, Unclear) and reply.in_a_sentence:
            named = await self._storage.peek(lambda tx: find_card(tx.db, reply.card))
            return reply if named and (named.state == "open" or named.addressee == post.user) else None
        return reply

    async def is_from_addressee(self, post: Incoming, reply: CardReply) -> bool:
        if isinstance(reply, Unclear):
            return False
        card = await self._storage.peek(lambda tx: find_card(tx.db, reply[0].card))
        return card is not None and card.addressee == post.user and card.state == "open"

    async def typed(self, origin: Origin, post: Incoming, username: str, reply: CardReply) -> Written:
        def step(tx: Transaction) -> Result | Say:
            if isinstance(reply, Unclear):
                card = find_card(tx.db, reply.card)
                if card and card.addressee != post.user and reply.in_a_sentence:
                    return Say("router.like_an_answer", {"card": reply.card}, "refused", NotAddressee.code)
                return Say("router.unclear_answer", {"card": reply.card}) if card else UnknownCard(reply.card)
            caller = Caller(Role.CARD, post.user, username)
            proof = (post.channel, post.written_at, post.by_ai)
            answers = [Typed(each.card, each.option, each.reason, *proof) for each in reply]
            return Several(tuple(answer_card(tx, caller, answer) for answer in answers))

        return await self._write(origin, step)

    async def clicked(self, click: Callback) -> str:
        """Returns what the clicker is told."""
        began = time.perf_counter()
        bound = log.bind(post_id=click.post, user_id=click.user, card=click.card, tool="answer_card")
        nonce = self._checker.nonce_of(click, self._chat.server.now()) if self._checker else None
        try:
            async with asyncio.timeout(_CLICK_SECONDS):
                if self._verify_clicks and nonce is None:
                    bound.warning("click_refused", outcome="refused", code=BadClick.code, reason="no valid trigger_id")
                    return await self._refuse(click)
                await self._members.current()
                written = await self._answer(click, nonce)
        except TimeoutError:
            bound.error("click_timed_out")
            return catalogue("en")["router.busy"]
        except Exception:
            bound.exception("click_failed")
            return catalogue("en")["router.apology"]
        assert written.message is not None
        props, duration = written.message.props, round((time.perf_counter() - began) * 1000, 1)
        bound.info(
            "click_handled", **{key: props.get(key) for key in ("outcome", "code", "request")}, duration_ms=duration
        )
        return written.message.text

    async def _answer(self, click: Callback, nonce: str | None) -> Written:
        def step(tx: Transaction) -> Result:
            profile = people.profile(tx, click.user)
            caller = Caller(Role.CARD, click.user, profile.username if profile else "")
            return answer_card(tx, caller, Click(Handle(click.card), click.secret, click.post, click.channel, nonce))

        return await self._write(await self._origin(click, is_signed=nonce is not None), step)

    async def _refuse(self, click: Callback) -> str:
        if (origin := await self._origin(click, is_signed=False)).clicked_card:
            await self._storage.write(origin, lambda tx: BadClick())
        return await self._storage.peek(lambda tx: Voice(tx, click.user)("refusal.bad_click"))

    async def _origin(self, click: Callback, *, is_signed: bool) -> Origin:
        """Anyone can send a callback, and must not be able to make the desk write to people."""

        def is_addressees_button(tx: Transaction) -> bool:
            card, post = find_card(tx.db, Handle(click.card)), card_posts.find(tx, Handle(click.card))
            return bool(card and post and card.addressee == click.user and post.option_with(click.secret))

        is_bot = any(bot.id == click.user for bot in self._chat.bots.values())  # As in `lq doctor`.
        is_known = not is_bot and (is_signed or await self._storage.peek(is_addressees_button))
        return Origin(clicker=click.user, clicked_card=click.card if is_known else None)

    async def _write(self, origin: Origin, step: Step) -> Written:
        for retry in count():
            try:
                written = await self._storage.write(origin, step)
                break
            except NotYet:
                await _pause(retry)
        return written


async def _pause(retry: int) -> None:
    await asyncio.sleep(min(0.02 * (retry + 1), 1.0))
