"""Sorts one post: who wrote it, whom it is for, and whether they may be heard."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import partial

import structlog

from adapters.mattermost.wire import User
from bot.agents import Agent
from bot.replies import reply
from bot.router.addressing import answer_address, is_for_someone_else, named_bot
from bot.router.card_replies import CardReplies
from bot.runtime.chat import Chat
from bot.runtime.members import Members
from bot.runtime.storage import Storage
from bot.understanding import language_of
from bot.understanding.reading import Memory, Say, Scene
from bot.wording.inert import Markup
from bot.wording.voice import Voice
from bot.write_path import Origin, Silence, Step, Written
from ledger.authority import authority
from ledger.features.hub.declaring import owned_by
from ledger.mail import inbox, threads
from ledger.mail.inbox import Incoming
from ledger.mail.outbox import Address
from ledger.mail.people import Profile
from ledger.refusals import NotApprover
from ledger.state.projects import project_in
from ledger.toolbox import may_use_desk, perform, tool_of
from ledger.tools import LAB_PROJECT, Action, Caller, Result, Role
from ledger.transaction import Transaction
from ledger.values import UserId

OVERDUE = timedelta(minutes=2)
_JUST_NOW = timedelta(seconds=5)
_EDITED = Say("router.edited", outcome="refused", code="edited")

log = structlog.get_logger()


@dataclass(frozen=True, slots=True)
class _Setting:
    """What the ledger knows of a post's surroundings."""

    scene: Scene
    continues: Address | None
    admitted: bool  # By the desk, if it is for the desk.
    recent_messages: int
    was_warned: bool


class Router:
    def __init__(
        self,
        chat: Chat,
        storage: Storage,
        agents: Mapping[Role, Agent],
        members: Members,
        card_replies: CardReplies,
        messages_per_minute: int,
    ) -> None:
        self._chat, self._storage, self._agents, self._members = chat, storage, agents, members
        self._card_replies, self._limit = card_replies, messages_per_minute

    async def route(self, post: Incoming) -> Written:
        named = named_bot(post, self._chat.names)
        role = named or Role.PROPOSER
        to = answer_address(post, role)
        if post.automated:
            return await self._ignore(post, "not_written_by_a_person")
        if post.is_edit and (first := await self._storage.peek(lambda tx: inbox.fate(tx, post.post))):
            if first.edited and first.outcome != inbox.IGNORED:
                return await self._ignore(post, "edit_answered_before")
            if first.outcome != inbox.IGNORED:
                notice = Say("router.edit_ignored", outcome="info")
                return await self._storage.write(Origin(post=post, to=to), lambda tx: notice)
        card_reply = await self._card_replies.recognise(post)
        if named is None:
            # Someone who answers their card in the channel must hear that it decided nothing.
            heard = card_reply and await self._card_replies.is_from_addressee(post, card_reply)
            if not (
                heard
                or (
                    not post.edited
                    and await self._storage.peek(self._storage.on_time(partial(_is_overheard, post, to)))
                )
            ):
                return await self._ignore(post, "not_addressed")
        structlog.contextvars.bind_contextvars(agent=role)
        await self._members.current()
        if role is Role.PROPOSER and card_reply is None and not post.in_group:
            user, is_member = await self._chat.author_and_membership(post)
        else:
            user, is_member = await self._chat.user(post.user), True
        if user is None or not user.may_act:
            return await self._ignore(post, "not_an_active_person")
        overdue = await self._storage.peek(self._storage.on_time(partial(self._overdue, post)))
        origin = Origin(Profile(user.id, user.username, user.timezone), post, to, overdue=overdue)
        if post.in_group:
            return await self._storage.write(origin, _where_to_write)
        if card_reply and not post.edited:
            structlog.contextvars.bind_contextvars(tool="answer_card")
            return await self._card_replies.typed(origin, post, user.username, card_reply)
        return await self._converse(origin, post, user, self._agents[role], is_member, overheard=named is None)

    async def _converse(
        self, origin: Origin, post: Incoming, user: User, agent: Agent, is_member: bool, *, overheard: bool
    ) -> Written:
        project = await self._project_of(post) if agent.role is Role.PROPOSER else None
        direct = post.direct_with is not None
        caller = Caller(agent.role, user.id, user.username, project=project, by_ai=post.by_ai, direct=direct)
        setting = await self._storage.peek(self._storage.on_time(partial(self._survey, post, agent, caller, overheard)))
        scene = setting.scene
        refusal = _refusal(post, is_member, setting.admitted)
        reading = None if refusal else agent.understand(post.text.raw, scene)
        if reading and reading.meaning is None and setting.continues and not overheard:
            # It names the bot but does not answer the other thread's question, so it starts afresh.
            setting = replace(setting, continues=None)
            scene = replace(scene, memory=Memory(), overheard=False)
            reading = agent.understand(post.text.raw, scene)
        if overheard and (reading is None or reading.meaning is None):
            return await self._ignore(post, "chatter")
        language = reading.language if reading else language_of(post.text.raw[:1000], scene)
        origin = replace(origin, sender=Profile(user.id, user.username, user.timezone, language), project=project)
        if setting.recent_messages >= self._limit:
            if setting.was_warned:
                return await self._ignore(post, inbox.RATE_LIMITED)
            too_fast = Say("router.too_fast", {"limit": self._limit}, "refused", inbox.RATE_LIMITED)
            return await self._storage.write(origin, lambda tx: too_fast)
        origin = replace(origin, counted=True)
        if reading is None:
            assert refusal is not None
            return await self._storage.write(origin, refusal)
        strict, reading = reading, await agent.reconsider(post.text.raw, scene, reading, partial(self._observe, caller))
        caller = replace(caller, unconfirmed=reading is not strict or post.by_ai)
        origin = replace(origin, memory=reading.memory, continues=setting.continues)
        meaning = reading.meaning
        if not isinstance(meaning, Action):
            return await self._storage.write(
                origin, lambda tx: meaning if isinstance(meaning, Say) else Silence("chatter")
            )
        structlog.contextvars.bind_contextvars(tool=tool_of(meaning).name)
        named = {name: found for name in meaning.usernames() if (found := await self._named(name, caller, meaning))}
        return await self._storage.write(origin, lambda tx: perform(tx, replace(caller, named=named), meaning))

    async def _named(self, username: str, caller: Caller, action: Action) -> UserId | None:
        """A member of the lab; or, for the hub, of a channel of one of the caller's projects."""
        if not tool_of(action).per_project:
            return await self._chat.member_named(username, [self._chat.channel])
        owned = await self._storage.read(lambda tx: owned_by(tx, caller.user))
        return await self._chat.member_named(username, [project.channel for project in owned])

    async def _project_of(self, post: Incoming) -> str:
        if post.direct_with or post.channel == self._chat.channel:
            return LAB_PROJECT
        project = await self._storage.peek(lambda tx: project_in(tx, post.channel))
        return project.name if project else LAB_PROJECT  # It was the lab's channel when it was written.

    async def _observe(self, caller: Caller, action: Action) -> str:
        """Run a read tool for a model. The transaction only reads, so nothing else could be recorded."""
        return await self._storage.read(
            lambda tx: (
                reply(
                    Voice(tx, caller.user, in_public=not caller.direct), caller.role, perform(tx, caller, action)
                ).text
            )
        )

    def _survey(self, post: Incoming, agent: Agent, caller: Caller, overheard: bool, tx: Transaction) -> _Setting:
        to = answer_address(post, agent.role)
        conversation = _conversation(tx, post, to)
        memory = Memory.model_validate_json(conversation.memory) if conversation else Memory()
        if memory.request is None and not to.direct:
            memory = memory.model_copy(update={"request": threads.request_at(tx, to)})
        continues = conversation.address if conversation and conversation.address.root != to.root else None
        if continues:
            memory = memory.model_copy(update={"request": None})
        scene = agent.scene(tx, caller, self._written(post, tx), memory, overheard=overheard or continues is not None)
        admitted = agent.role is not Role.DESK or may_use_desk(tx, post.user)
        return _Setting(scene, continues, admitted, *inbox.last_minute(tx, post))

    def _written(self, post: Incoming, tx: Transaction) -> datetime:
        """ "Tomorrow" is the day after it was written. The age is by the server's clock, and the time by ours."""
        age = timedelta(milliseconds=self._chat.server.now() - post.written_at)
        return tx.now - (age if age > _JUST_NOW else timedelta())

    def _overdue(self, post: Incoming, tx: Transaction) -> datetime | None:
        written = self._written(post, tx)
        return written if tx.now - written > OVERDUE else None

    async def _ignore(self, post: Incoming, why: str) -> Written:
        return await self._storage.write(Origin(post=post), lambda tx: Silence(why))

    async def apologise(self, post: Incoming) -> Written:
        try:
            to = answer_address(post, named_bot(post, self._chat.names) or Role.PROPOSER)
            apology = Say("router.apology", outcome="refused", code="internal_error")
            return await self._storage.write(Origin(post=post, to=to), lambda tx: apology)
        except Exception:
            log.exception("apology_failed")
            return await self._ignore(post, "internal_error")


def _conversation(tx: Transaction, post: Incoming, to: Address) -> threads.Conversation | None:
    if to.direct or post.root:
        return threads.conversation_at(tx, to)
    following = threads.conversation_following(tx, post.user, post.channel)
    return following if following and following.address.bot == to.bot else None


def _is_overheard(post: Incoming, to: Address, tx: Transaction) -> bool:
    """The proposer also hears people in the thread of their own request, and after it has asked them something."""
    if is_for_someone_else(post.text.raw):
        return False
    return bool(_conversation(tx, post, to) or (post.root and threads.request_at(tx, to)))


def _refusal(post: Incoming, is_member: bool, admitted: bool) -> Step | None:
    """Decided before any agent sees the text."""
    if not admitted:
        return lambda tx: NotApprover()
    if not is_member:
        return _outsider
    return (lambda tx: _EDITED) if post.edited else None


def _where_to_write(tx: Transaction) -> Say:
    return Say("router.in_group", {"channel": Markup(tx.lab.channel)}, "refused", "wrong_channel")


def _outsider(tx: Transaction) -> Result | Say:
    return Say(
        "router.outsider", {"channel": Markup(tx.lab.channel), "approver": authority(tx).pi}, "refused", "not_member"
    )
