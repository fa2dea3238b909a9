"""Sorts one post: who wrote it, whom it is for, and whether it is a card's answer or for the conversation."""

from datetime import timedelta
from functools import partial

import structlog

from bot.chat.addressing import named_bot
from bot.chat.conversation import Conversation
from bot.chat.grammar.reading import Say
from bot.chat.sending.exchange import Exchange, Silence
from bot.chat.wording.bots import Bot
from bot.chat.wording.inert import Markup
from bot.chat.wording.messages import Message
from bot.mattermost.members import Members
from bot.mattermost.proof import CardAnswers
from bot.mattermost.workspace import Workspace
from bot.service.service import Service
from ledger.audit.signing import SigningKey
from ledger.core.callers import LAB_PROJECT
from ledger.core.tools import Result
from ledger.core.transaction import Transaction
from ledger.mail import inbox
from ledger.mail.inbox import Incoming
from ledger.people.projects import project_in

_EDITED = Say("router.edited", outcome="refused", code="edited")

log = structlog.get_logger()


class Router:
    def __init__(
        self,
        workspace: Workspace,
        service: Service,
        key: SigningKey,
        members: Members,
        conversation: Conversation,
        cards: CardAnswers,
    ) -> None:
        self._workspace, self._service, self._key = workspace, service, key
        self._members, self._conversation, self._cards = members, conversation, cards

    async def route(self, post: Incoming) -> tuple[Result, Message | None]:
        """What came of it, and its answer."""
        named = named_bot(post, self._workspace.names)
        exchange = Exchange(post, named or Bot.PROPOSER, self._key)
        try:
            result = await self._route(exchange, is_named=named is not None)
        except Exception:
            log.exception("post_failed")
            result = await self._conversation.apologise(exchange)
        return result, None if isinstance(result, Silence) else exchange.answer

    async def _route(self, exchange: Exchange, *, is_named: bool) -> Result:
        post, workspace, say = exchange.post, self._workspace, partial(self._conversation.say, exchange)
        if post.automated:
            return await say(Silence("not_written_by_a_person"))
        first = await self._service.read(lambda tx: inbox.fate(tx, post.post)) if post.is_edit else None
        if first and first.outcome != inbox.IGNORED:
            return await say(
                Silence("edit_answered_before") if first.edited else Say("router.edit_ignored", outcome="info")
            )
        typed = await self._conversation.typed_answers(post, await self._cards.in_full(post))
        # Someone who answers their card in the channel must hear that it decided nothing.
        if not (
            is_named
            or (isinstance(typed, tuple) and await self._cards.is_from_addressee(post, typed))
            or (not post.edited and await self._conversation.is_overheard(exchange))
        ):
            return await say(Silence("not_addressed"))
        structlog.contextvars.bind_contextvars(agent=exchange.bot)
        await self._members.current()
        if exchange.bot is Bot.PROPOSER and typed is None and not post.in_group:
            author, is_member = await workspace.author_and_membership(post)
        else:
            author, is_member = await workspace.user(post.user), True
        if author is None or not author.may_act:
            return await say(Silence("not_an_active_person"))
        exchange.sender = workspace.accounts.person(author)
        exchange.age = lambda: timedelta(milliseconds=workspace.server.now() - post.written_at)
        if post.in_group:
            return await say(await self._service.read(_where_to_write))
        if typed and not post.edited:
            structlog.contextvars.bind_contextvars(tool="answer_card")
            return await (self._cards.typed(exchange, typed) if isinstance(typed, tuple) else say(typed))
        exchange.project = await self._project_of(post) if exchange.bot is Bot.PROPOSER else None
        refusal = await self._service.read(_outsider) if not is_member else _EDITED if post.edited else None
        return await self._conversation.hear(exchange, refusal, overheard=not is_named)

    async def _project_of(self, post: Incoming) -> str:
        if post.direct_with or post.channel == self._workspace.channel:
            return LAB_PROJECT
        project = await self._service.read(lambda tx: project_in(tx, post.channel))
        return project.name if project else LAB_PROJECT  # It was the lab's channel when it was written.


def _where_to_write(tx: Transaction) -> Say:
    return Say("router.in_group", {"channel": Markup(tx.lab.channel)}, "refused", "wrong_channel")


def _outsider(tx: Transaction) -> Say:
    return Say("router.outsider", {"channel": Markup(tx.lab.channel), "approver": tx.pi}, "refused", "not_member")
