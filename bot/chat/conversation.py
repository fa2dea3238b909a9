"""The one conversation. A door hands it a stored message and its sender, and it reads, acts and answers.

It never answers a card. It only tells a typed answer from other talk, and leaves that to the door, which has the proof.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import structlog

from bot.chat import typed_answers
from bot.chat.addressing import bare_text, is_for_someone_else
from bot.chat.feature_list import INTENTS
from bot.chat.features.manners.intents import TOPICS
from bot.chat.features.manners.replies import Help
from bot.chat.grammar.language import language_of
from bot.chat.grammar.reading import Memory, Offer, Reading, Say, Scene
from bot.chat.model.fallback import Fallback
from bot.chat.reader.drafts import calls
from bot.chat.reader.reader import read
from bot.chat.reader.scenes import for_later, scene_for
from bot.chat.sending.exchange import Exchange, Silence
from bot.chat.sending.long_lists import NextPage, asks_for_more, next_page
from bot.chat.sending.mail import memory_of
from bot.chat.typed_answers import Choice, Unclear
from bot.chat.wording.bots import Bot, bot_names
from bot.service.directory import Directory
from bot.service.service import Service
from ledger.booking.requests.approvals import REQUEST
from ledger.booking.undo import LastChange, Undo
from ledger.cards.state import find_card
from ledger.cards.terms import NotAddressee, UnknownCard
from ledger.core import notes
from ledger.core.callers import LAB_PROJECT, Caller, Level
from ledger.core.refusals import NotApprover
from ledger.core.tools import Action, Result
from ledger.core.transaction import Transaction
from ledger.core.values import RequestId, UserId
from ledger.gate import may_use_desk, tool_of, tools_for, tools_open_to
from ledger.hub.tools.pausing import Pause
from ledger.mail import card_posts, inbox, postings, threads
from ledger.mail.inbox import Incoming
from ledger.mail.outbox import Address
from ledger.people.agents.state import all_agents
from ledger.people.projects import all_projects
from ledger.people.sessions.tools import SignIn, SignOut

_OF_THE_HUB = re.compile(r"hub/([^/]+)/([TNO]\d+)")

log = structlog.get_logger()


@dataclass(frozen=True, slots=True)
class _Setting:
    """What the ledger knows of a message's surroundings."""

    scene: Scene
    continues: Address | None
    admitted: bool  # By the desk, if it is for the desk.
    recent_messages: int
    was_warned: bool
    next_page: NextPage | None  # If the message asks for it.


class Conversation:
    def __init__(
        self, service: Service, directory: Directory, model: Fallback | None, messages_per_minute: int
    ) -> None:
        self._service, self._directory, self._model, self._limit = service, directory, model, messages_per_minute

    async def typed_answers(self, post: Incoming, text: str) -> tuple[Choice, ...] | Result | None:
        """The answers that the text gives; or what to say, if it only resembles one; or None, if it is talk."""
        found = typed_answers.parse(text)
        if not isinstance(found, Unclear):
            return found
        card = await self._service.read(lambda tx: find_card(tx.db, found.card))
        if found.in_a_sentence and not (card and card.addressee == post.user):
            anothers = Say("router.like_an_answer", {"card": found.card}, "refused", NotAddressee.code)
            return anothers if card and card.state == "open" else None  # A549 may well be a cell line.
        return Say("router.unclear_answer", {"card": found.card}) if card else UnknownCard(found.card)

    async def is_overheard(self, exchange: Exchange) -> bool:
        """The proposer also hears people in the hub's threads and their own request's, and after it has asked them."""

        def look(tx: Transaction) -> bool:
            is_theirs = _remembered(tx, exchange) or (exchange.post.root and threads.request_at(tx, exchange.to))
            return bool(_hub_thread(tx, exchange) or (is_theirs and not is_for_someone_else(exchange.post.text.raw)))

        return await self._service.read(self._service.on_time(look))

    async def hear(self, exchange: Exchange, refusal: Result | None = None, *, overheard: bool = False) -> Result:
        """`refusal` is the door's reason not to act on it. The reader then never sees the text."""
        post, sender, text = exchange.post, exchange.sender, exchange.post.text.raw
        assert sender is not None
        caller = Caller(
            exchange.bot.role,
            sender.user,
            sender.username,
            project=exchange.project,
            by_ai=post.by_ai,
            direct=exchange.to.direct,
        )
        understand = partial(_understand, exchange, caller, refusal, overheard, self._model is not None)
        setting, reading = await self._service.read(self._service.on_time(understand))
        scene, refusal = setting.scene, refusal if setting.admitted else NotApprover()
        if reading and (more := setting.next_page) and (actions := calls(scene, *more.calls)):
            reading = Reading(scene.language, actions[0], scene.memory, tuple(actions[1:]))
            caller = replace(caller, page=more.page)
        if overheard and (reading is None or reading.meaning is None):
            return await self.say(exchange, Silence("chatter"))
        exchange.sender = replace(sender, language=reading.language if reading else language_of(text[:1000], scene))
        if setting.recent_messages >= self._limit and not (reading and isinstance(reading.meaning, Pause)):
            too_fast = Say("router.too_fast", {"limit": self._limit}, "refused", inbox.RATE_LIMITED)
            return await self.say(exchange, Silence(inbox.RATE_LIMITED) if setting.was_warned else too_fast)
        exchange.counted = True
        if reading is None:
            assert refusal is not None
            return await self.say(exchange, refusal)
        strict, reading = reading, await self._reconsider(exchange, caller, scene, reading)
        exchange.memory, exchange.continues = reading.memory, setting.continues
        exchange.caveat = reading.caveat
        match reading.meaning:
            case Action() as action:
                caller = replace(caller, unconfirmed=reading is not strict or post.by_ai)
                if reading.asked:
                    exchange.aside = (await self._service.query(caller, reading.asked, exchange.wording())).message
                return await self.act(exchange, caller, action, *reading.more)
            case Say("help", fields):
                return await self.say(exchange, await self._service.read(partial(_help, caller, fields)))
            case Say() as say:
                return await self.say(exchange, say)
        return await self.say(exchange, Silence("chatter"))

    async def act(self, exchange: Exchange, caller: Caller, *actions: Action) -> Result:
        tool = tool_of(actions[0])
        structlog.contextvars.bind_contextvars(tool=tool.name)
        for action in actions:
            if action.usernames():
                caller = replace(caller, named={**caller.named, **await self._named(caller, action)})
        if tool.level is not Level.OBSERVE:
            return await self._service.execute(caller, actions, exchange)
        page = caller.page or 1
        exchange.next_page = NextPage(calls=tuple(map(Offer.of, actions)), project=caller.project, page=page + 1)
        said = await self._service.query(replace(caller, page=page), actions, exchange.wording(page))
        return await self.say(exchange, said)

    async def say(self, exchange: Exchange, result: Result) -> Result:
        return await self._service.write(lambda tx: result, exchange)

    async def apologise(self, exchange: Exchange) -> Result:
        """After a fault of ours, which has been logged."""
        exchange.sender, exchange.memory = None, None
        try:
            return await self.say(exchange, Say("router.apology", outcome="refused", code="internal_error"))
        except Exception:
            log.exception("apology_failed")
            return await self.say(exchange, Silence("internal_error"))

    async def _reconsider(self, exchange: Exchange, caller: Caller, scene: Scene, reading: Reading) -> Reading:
        """Let a model try what the reader lacked the words for. With no model, the reader's word is the last."""

        async def look(action: Action) -> str:
            return (await self._service.query(caller, action, exchange.wording())).message.text

        if self._model is None or scene.project not in (None, LAB_PROJECT):
            return reading
        # It gets no `undo` or sign-in, and none of the hub: what agents wrote could steer it, and some is private.
        withheld = (Undo, LastChange, SignIn, SignOut)
        tools = [tool for tool in tools_for(caller.role) if not (tool.per_project or tool.action in withheld)]
        return await self._model.reconsider(exchange.post.text.raw, scene, reading, tools, look)

    async def _named(self, caller: Caller, action: Action) -> dict[str, UserId]:
        """Members of the lab; or, for the hub, of one of the caller's projects."""
        projects = await self._service.read(all_projects)
        if tool_of(action).per_project:
            among = [each for each in projects if each.owner.user == caller.user]
        else:
            among = [each for each in projects if each.name == LAB_PROJECT]
        return {name: found for name in action.usernames() if (found := await self._directory.named(name, among))}


def _understand(
    exchange: Exchange, caller: Caller, refusal: Result | None, overheard: bool, for_a_model: bool, tx: Transaction
) -> tuple[_Setting, Reading | None]:
    """A message that is refused is not read."""
    text, setting = exchange.post.text.raw, _survey(exchange, caller, overheard, tx)
    if refusal or not setting.admitted:
        return setting, None
    reading = read(text, setting.scene)
    if reading.meaning is None and setting.continues and not overheard:
        # It names the bot but does not answer the other thread's question, so it starts afresh.
        setting = replace(setting, scene=replace(setting.scene, memory=Memory(), overheard=False), continues=None)
        reading = read(text, setting.scene)
    if for_a_model and isinstance(reading.meaning, Say) and reading.meaning.unread:
        setting = replace(setting, scene=for_later(setting.scene))
    return setting, reading


def _survey(exchange: Exchange, caller: Caller, overheard: bool, tx: Transaction) -> _Setting:
    to, remembered = exchange.to, _remembered(tx, exchange)
    memory, root = memory_of(remembered), exchange.post.root
    continues = remembered.address if remembered and remembered.address.root != to.root else None
    if continues:
        memory = memory.model_copy(update={"request": None})
    elif memory.request is None and root and not to.direct:
        memory = memory.model_copy(update={"request": threads.request_at(tx, to), "last": None})
    elif root and (handle := card_posts.card_in(tx, root)) and (card := find_card(tx.db, handle)):
        # In a card's thread, "it" is that card's request.
        memory = (
            Memory(request=RequestId(card.subject.id), last="look")
            if card.subject.kind == REQUEST and not memory.offer
            else memory
        )
    scene = scene_for(
        tx,
        caller,
        exchange.post.text.raw,
        exchange.written(tx.now),
        memory,
        overheard=overheard or continues is not None,
    )
    scene = replace(scene, thread=_hub_thread(tx, exchange))
    admitted = exchange.bot is not Bot.DESK or may_use_desk(tx, caller.user)
    wants_more = asks_for_more(bare_text(exchange.post, bot_names(notes.read_all(tx))))
    more = next_page(tx, to) if wants_more and not scene.thread else None
    more = more if more and more.project == caller.project else None
    return _Setting(scene, continues, admitted, *inbox.last_minute(tx, exchange.post), more)


def _hub_thread(tx: Transaction, exchange: Exchange) -> tuple[str, str] | None:
    name = postings.name_at(tx, exchange.post.root) if exchange.post.root else None
    found = _OF_THE_HUB.match(name or "")
    return (found[1], found[2]) if found else None


def _help(caller: Caller, asked: Mapping[str, Any], tx: Transaction) -> Help:
    """The hub's forms are shown only where there are agents, or nothing else."""
    topics = {action: intent.topic for intent in reversed(INTENTS) for action in intent.actions}
    tools = tools_open_to(tx, caller.role, caller.user, caller.project)
    by_topic = {topic: tuple(each for each in tools if topics.get(each.action) == topic) for topic in TOPICS}
    if not (any(by_topic.values()) and tx.lab.instruments) or any(each.profile == "hub" for each in all_agents(tx.db)):
        by_topic["hub"] = tuple(each for each in tools if each.per_project)
    return Help({topic: each for topic, each in by_topic.items() if each}, **asked)


def _remembered(tx: Transaction, exchange: Exchange) -> threads.Remembered | None:
    post, to = exchange.post, exchange.to
    if to.direct or post.root:
        return threads.conversation_at(tx, to)
    following = threads.conversation_following(tx, post.user, post.channel)
    return following if following and following.address.bot == to.bot else None
