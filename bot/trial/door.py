"""Direct messages between people and the two bots, delivered at once."""

import sys

from bot.chat.addressing import bare_text
from bot.chat.conversation import Conversation
from bot.chat.model.fallback import Fallback
from bot.chat.sending.exchange import Exchange
from bot.chat.typed_answers import Choice, WrongPlace
from bot.chat.wording.bots import DEFAULT_NAMES, Bot
from bot.service.answering import Proven, answer_cards
from bot.service.directory import Directory
from bot.service.service import Service
from ledger.cards.terms import Answer, card_for
from ledger.core.callers import LAB_PROJECT, TIMER, Caller, Role
from ledger.core.refusals import Refusal
from ledger.core.tools import Result
from ledger.core.transaction import Transaction
from ledger.core.values import UserText
from ledger.gate import due
from ledger.mail import card_posts, inbox, outbox
from ledger.mail.inbox import Incoming
from ledger.mail.outbox import Outgoing
from ledger.people.roster.names import Person

_MOST_ROUNDS = 20  # Of timers that bring each other on.


class DirectMessages:
    def __init__(self, service: Service, directory: Directory, model: Fallback | None = None) -> None:
        self._service = service
        self.conversation = Conversation(service, directory, model, messages_per_minute=sys.maxsize)

    async def receive(self, sender: Person, bot: Bot, text: str) -> Exchange:
        post = Incoming(outbox.new_key(), sender.user, f"direct-{sender.user}", bot, "", UserText(text), written_at=0)
        await self._service.keep(lambda tx: inbox.store(tx, post))
        return Exchange(post, bot, sender=sender, project=LAB_PROJECT if bot is Bot.PROPOSER else None)

    async def hear(self, exchange: Exchange) -> Result:
        typed = await self.conversation.typed_answers(exchange.post, bare_text(exchange.post, DEFAULT_NAMES))
        if isinstance(typed, tuple):
            return await answer_cards(
                self._service, lambda tx: [_proven(tx, exchange, each) for each in typed], exchange
            )
        return await (self.conversation.say(exchange, typed) if typed else self.conversation.hear(exchange))

    async def run_timers(self) -> None:
        for _ in range(_MOST_ROUNDS):
            if not (actions := await self._service.read(due)):
                return
            for action in actions:
                await self._service.execute(TIMER, action)
        raise RuntimeError(f"these stay due: {actions}")

    async def deliver(self) -> list[Outgoing]:
        """Takes all that waits out of the outbox, in order."""

        def take(tx: Transaction) -> list[Outgoing]:
            waiting = outbox.waiting(tx)
            for queued in waiting:
                outbox.remove(tx, queued)
                if (card := queued.outgoing.card) and not queued.outgoing.rewrite:
                    card_posts.mark_posted(tx, card, f"direct-{queued.outgoing.to.reader}", f"post-{card}", 0)
            return [each.outgoing for each in waiting]

        return await self._service.keep(take)


def _proven(tx: Transaction, exchange: Exchange, choice: Choice) -> Proven | Refusal:
    """Whoever writes the script speaks for everyone in it, which is why its ledger is thrown away."""
    assert exchange.sender is not None
    if isinstance(card := card_for(tx, choice.card, exchange.sender.user), Refusal):
        return card
    if exchange.bot is not Bot.DESK:
        return WrongPlace(card.handle)
    posted = card_posts.find(tx, card.handle)
    caller = Caller(Role.CARD, exchange.sender.user, exchange.sender.username, proof="script")
    return caller, Answer(card.handle, choice.option, choice.reason, shown_whole=not (posted and posted.folded))
