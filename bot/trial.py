"""The proposer without Mattermost: one trained member, and a calendar that is thrown away."""

from contextlib import suppress
from dataclasses import replace
from itertools import count

import structlog

from bot.agents import Agent
from bot.operating import operate, record_lab
from bot.replies import Several, reply
from bot.router import typed_answers
from bot.router.addressing import answer_address, without_bots
from bot.speech import Message
from bot.understanding.reading import Memory, Say
from bot.wording.voice import DEFAULT_NAMES, Voice
from bot.write_path import Origin, Step, write_within
from ledger.decisions import UnknownCard
from ledger.features.setup import PinLab
from ledger.features.training import RecordTraining
from ledger.lab import Lab
from ledger.mail import inbox, threads
from ledger.mail.inbox import Incoming
from ledger.mail.people import Profile
from ledger.state.setup import Pins
from ledger.store import Ledger
from ledger.toolbox import perform
from ledger.tools import Action, Caller, Result, Role
from ledger.transaction import Transaction
from ledger.values import UserId, UserText

_MEMBER = Profile(UserId("member"), "you")
_CALLER = Caller(Role.PROPOSER, _MEMBER.user, _MEMBER.username)
_PI = UserId("pi")

log = structlog.get_logger()


class _RollBack(Exception):
    """Leaves a transaction without keeping what it wrote."""


class Trial:
    """A direct channel with the proposer. It takes an empty ledger, and sets the lab up in it."""

    def __init__(self, ledger: Ledger, lab: Lab, agent: Agent) -> None:
        self._ledger, self._agent, self._numbers = ledger, agent, count(1)
        self._memory = Memory()
        record_lab(ledger, lab)
        pins = Pins(pi=_PI, pi_name=lab.pi, team="team", team_name=lab.team, channel="lab", channel_name=lab.channel)
        operate(ledger, PinLab(pins=pins))
        desk = Caller(Role.DESK, _PI, lab.pi, {_MEMBER.username: _MEMBER.user})
        with ledger.write() as tx:
            for each in lab.instruments:
                perform(tx, desk, RecordTraining(username=_MEMBER.username, instrument=each.id))

    async def say(self, text: str, *, answering: bool = False) -> Message:
        """The one reply, against an empty calendar. With `answering`, it may answer the last reply's question."""
        post = Incoming(str(next(self._numbers)), _MEMBER.user, "direct", Role.PROPOSER, "", UserText(text), 0)
        memory, self._memory = self._memory if answering and self._memory.awaits_answer else Memory(), Memory()
        structlog.contextvars.clear_contextvars()
        try:
            with suppress(_RollBack), self._ledger.write() as tx:
                inbox.store(tx, post)
                origin, step = await self._route(tx, post, memory)
                message = write_within(tx, None, origin, step).message
                if ongoing := threads.conversation_at(tx, answer_address(post, Role.PROPOSER)):
                    self._memory = Memory.model_validate_json(ongoing.memory)
                raise _RollBack
        except Exception:
            log.exception("post_failed")
            apology = Say("router.apology", outcome="refused", code="internal_error")
            with self._ledger.read() as tx:
                return reply(Voice(tx, _MEMBER.user), Role.PROPOSER, apology)
        assert message is not None
        return message

    async def _route(self, tx: Transaction, post: Incoming, memory: Memory) -> tuple[Origin, Step]:
        text, to = post.text.raw, answer_address(post, Role.PROPOSER)
        origin = Origin(_MEMBER, post, to)
        card_reply = typed_answers.parse(without_bots(text, DEFAULT_NAMES).lstrip(" \t\r\n,:，："))
        # There is no card here, so the A549 of a sentence is a cell line.
        if card_reply and not (isinstance(card_reply, typed_answers.Unclear) and card_reply.in_a_sentence):
            return origin, lambda tx: _no_such_card(card_reply)

        async def observe(action: Action) -> str:
            reading_only = Transaction(tx.db, tx.now)
            return reply(Voice(tx, _MEMBER.user), Role.PROPOSER, perform(reading_only, _CALLER, action)).text

        scene = self._agent.scene(tx, _CALLER, tx.now, memory, overheard=False)
        strict = self._agent.understand(text, scene)
        reading = await self._agent.reconsider(text, scene, strict, observe)
        caller = replace(_CALLER, unconfirmed=reading is not strict)
        origin = replace(origin, sender=replace(_MEMBER, language=reading.language), memory=reading.memory)
        meaning = reading.meaning
        assert isinstance(meaning, Action | Say)  # Only what is overheard can be chatter.
        return origin, lambda tx: perform(tx, caller, meaning) if isinstance(meaning, Action) else meaning


def _no_such_card(answers: tuple[typed_answers.Choice, ...] | typed_answers.Unclear) -> Result | Say:
    if isinstance(answers, typed_answers.Unclear):
        return Say("router.unclear_answer", {"card": answers.card})
    return Several(tuple(UnknownCard(each.card) for each in answers))
