"""A lab that lives in memory, on a clock that its user sets."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial

import structlog

from bot.chat.model.fallback import Fallback
from bot.chat.sending.mail import announce, memory_of
from bot.chat.wording.bots import Bot
from bot.chat.wording.messages import Message
from bot.operating.commands import operate, record_lab
from bot.service.directory import OwnRoster
from bot.service.service import Service
from bot.trial.door import DirectMessages
from ledger.audit.chain import head_of, tail
from ledger.core.callers import Caller, Role
from ledger.core.lab import Lab
from ledger.core.setup import Binding
from ledger.core.store import Ledger
from ledger.core.values import UserId, holder_of
from ledger.gate import perform
from ledger.mail import threads
from ledger.mail.outbox import Address, Outgoing
from ledger.operating.binding import BindLab
from ledger.people.roster.names import Person
from ledger.people.roster.tools import UpdateRoster
from ledger.people.training import RecordTraining

_STEP, _MOST_STEPS = timedelta(minutes=5), 8640  # Beyond 30 days, the steps grow.

log = structlog.get_logger()


@dataclass(frozen=True, slots=True)
class Played:
    answer: Message | None
    posts: list[Outgoing]
    events: list[str]


class TrialLab:
    def __init__(self, lab: Lab, now: datetime, model: Fallback | None) -> None:
        self.lab, self._start, self.now = lab, now, now
        self.ledger, self._saved = Ledger.in_memory(lambda: self.now), Ledger("sqlite://", lambda: now)
        self._service = Service(self.ledger, partial(announce, None))
        self._door = DirectMessages(self._service, OwnRoster(self._service), model)
        record_lab(self.ledger, lab)
        operate(
            self.ledger,
            BindLab(
                binding=Binding(pi=_id_of(lab.pi), pi_name=lab.pi, channel="lab", channel_name=lab.channel or "lab")
            ),
        )
        self.admit([lab.pi])
        self.save()

    def close(self) -> None:
        for part in (self._service, self.ledger, self._saved):
            part.close()

    def admit(self, usernames: Iterable[str]) -> None:
        operate(
            self.ledger, UpdateRoster(present=tuple(holder_of(_id_of(name), name) for name in dict.fromkeys(usernames)))
        )

    def train(self, username: str) -> None:
        importer = Caller(Role.OPERATOR, named={username: _id_of(username)})
        with self.ledger.write() as tx:
            for each in self.lab.instruments:
                perform(tx, importer, RecordTraining(username=username, instrument=each.id))

    def save(self) -> None:
        self.ledger.copy_to(self._saved)

    def start_again(self, *, answering: str | None = None) -> None:
        """As it was saved. The question that `answering` was last asked stays open."""
        to = Address(bot=Bot.PROPOSER, reader=_id_of(answering or ""))
        with self.ledger.read() as tx:
            memory = memory_of(threads.conversation_at(tx, to))
        self._saved.copy_to(self.ledger)
        self.now = self._start
        if memory.awaits_answer:
            with self.ledger.write() as tx:
                threads.keep(tx, to, memory.model_dump_json())

    async def say(self, username: str, text: str, bot: Bot = Bot.PROPOSER) -> Played:
        structlog.contextvars.clear_contextvars()
        before = (await self._service.read(head_of)).seq
        exchange = await self._door.receive(Person(_id_of(username), username), bot, text)
        try:
            await self._door.hear(exchange)
        except Exception:
            log.exception("post_failed")
            await self._door.conversation.apologise(exchange)
        return await self._since(before, exchange.answer)

    async def set_clock(self, now: datetime) -> Played:
        """The timers also run on the way there, as they would have."""
        before, step = (await self._service.read(head_of)).seq, max(_STEP, (now - self.now) / _MOST_STEPS)
        while True:
            self.now = min(self.now + step, now)
            await self._door.run_timers()
            if self.now == now:
                return await self._since(before, None)

    async def _since(self, seq: int, answer: Message | None) -> Played:
        events = await self._service.read(lambda tx: tail(tx, after=seq))
        return Played(answer, await self._door.deliver(), [each["type"] for each in events])


def _id_of(username: str) -> UserId:
    return UserId(f"id-{username}")


def name_in(to: Address) -> str | None:
    return to.reader and to.reader.removeprefix("id-")
