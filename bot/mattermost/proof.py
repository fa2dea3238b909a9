"""Proves who answered a card, by a click or by typing. No reader, model or conversation acts on an answer."""

import asyncio
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import structlog

from adapters.mattermost.clicks import TriggerChecker
from adapters.mattermost.retrying import retry
from adapters.mattermost.wire import Callback
from bot.chat.addressing import bare_text
from bot.chat.sending.exchange import Exchange
from bot.chat.sending.mail import Mail
from bot.chat.sending.replies import worded
from bot.chat.typed_answers import Choice, WrongPlace, is_bare_number
from bot.chat.wording.bots import Bot
from bot.chat.wording.catalogue import catalogue
from bot.chat.wording.messages import Message, Outcome
from bot.chat.wording.voice import Voice
from bot.mattermost.members import Members
from bot.mattermost.workspace import Workspace
from bot.service.answering import Proven, answer_cards
from bot.service.service import Service, Source
from ledger.audit.signing import SigningKey
from ledger.cards.state import Card
from ledger.cards.terms import Answer, CardIsClosed, card_for
from ledger.core.callers import Caller, Role
from ledger.core.feature import News
from ledger.core.refusals import Refusal
from ledger.core.tools import Result
from ledger.core.transaction import Transaction
from ledger.core.values import Handle, UserId, stamp
from ledger.mail import card_posts, postings
from ledger.mail.inbox import Incoming
from ledger.mail.outbox import Address
from ledger.overview import LabView
from ledger.people.roster.names import find_person

CLICK_PATH = "/click"
_CLICK_SECONDS = 20  # Mattermost hangs up after 30.

log = structlog.get_logger()


class BeforeCard(Refusal):
    code = "before_card"
    card: Handle


class BadClick(Refusal):
    code = "bad_click"


class NotYet(Exception):
    """An answer arrived before its card's post was recorded. Nothing was written, and it is tried again shortly."""


def prove_typed(tx: Transaction, post: Incoming, choice: Choice) -> Proven | Refusal:
    """It must have been written where the card was posted, and after that."""
    if isinstance(card := card_for(tx, choice.card, post.user), Refusal):
        return card
    posted = card_posts.find(tx, card.handle)
    if posted and posted.on_its_way:
        raise NotYet
    if posted is None or posted.posted_at is None:
        return BeforeCard(card.handle) if card.state == "open" else CardIsClosed(card)
    if post.channel != posted.channel:
        return WrongPlace(card.handle)
    if post.written_at <= posted.posted_at:
        return BeforeCard(card.handle)
    answer = Answer(card.handle, choice.option, choice.reason, shown_whole=not posted.folded)
    return _caller(tx, post.user, "typed", by_ai=post.by_ai), answer


def prove_click(tx: Transaction, user: UserId, click: Callback, trigger: str | None) -> Proven | Refusal:
    """It must have the button's secret, and come from the card's own post.

    `trigger` is the random part of a trigger id whose signature was verified, or None where verifying is switched off.
    """
    if trigger is not None and not card_posts.spend_trigger(tx, trigger):
        return BadClick()
    if isinstance(card := card_for(tx, Handle(click.card), user), Refusal):
        return card
    posted = card_posts.find(tx, card.handle)
    option = posted.option_with(click.secret) if posted else None
    if posted is None or option is None:
        return BadClick()
    if posted.on_its_way:
        raise NotYet
    if (click.post, click.channel) != (posted.post, posted.channel):
        return BadClick()
    return _caller(tx, user, "signed_click" if trigger else "click"), Answer(
        card.handle, option, shown_whole=not posted.folded
    )


def _caller(tx: Transaction, user: UserId, proof: str, *, by_ai: bool = False) -> Caller:
    person = find_person(tx, user)
    return Caller(Role.CARD, user, person.username if person else "", by_ai=by_ai, proof=proof)


@dataclass(slots=True)
class _Click:
    """A click's answer goes back in the HTTP response."""

    user: UserId
    card: str
    key: SigningKey
    is_known: bool  # That person really did click, and so may be written to.
    answer: Message | None = None

    def begin(self, tx: Transaction) -> None:
        return None

    def finish(self, tx: Transaction, result: Result, news: Iterable[News]) -> Iterable[News]:
        """A phone shows the answer to a click only in the card's thread, so a refusal is also posted: once a minute."""
        mail, to = Mail(tx, self.key), Address(bot=Bot.DESK, reader=self.user)
        said = worded(mail.lab, to, result)
        self.answer = said.message
        mail.after_a_card(to, result)
        if self.is_known and said.message.outcome is Outcome.REFUSED:
            name, minute = f"click/{self.user}/{self.card}", f"{said.message.code} {stamp(tx.minute)}"
            known = postings.find(tx, name)
            if not (known and known.shows == minute):
                postings.note(tx, name, "", minute)
                mail.say(to, said)
        return news


class CardAnswers:
    def __init__(
        self,
        workspace: Workspace,
        service: Service,
        key: SigningKey,
        members: Members,
        checker: TriggerChecker | None,
        verify_clicks: bool,
    ) -> None:
        self._workspace, self._service, self._key, self._members = workspace, service, key, members
        self._checker, self._verify_clicks = checker, verify_clicks

    async def in_full(self, post: Incoming) -> str:
        """Its text without the bots' names. In a card's thread a bare number answers that card, which is put in."""
        text = bare_text(post, self._workspace.names)

        def card_above(tx: Transaction) -> Handle | None:
            card = card_posts.card_in(tx, post.root)
            if card is None and card_posts.any_on_its_way(tx, post.user):
                raise NotYet
            return card

        if not (post.root and post.direct_with == Bot.DESK and is_bare_number(text)):
            return text
        card = await retry(lambda: self._service.read(card_above), on=NotYet)
        return f"{card} {text}" if card else text

    async def is_from_addressee(self, post: Incoming, choices: tuple[Choice, ...]) -> bool:
        card = await self._service.read(lambda tx: card_for(tx, choices[0].card, post.user))
        return isinstance(card, Card) and card.state == "open"

    async def typed(self, exchange: Exchange, choices: tuple[Choice, ...]) -> Result:
        return await self._answer(lambda tx: [prove_typed(tx, exchange.post, each) for each in choices], exchange)

    async def clicked(self, click: Callback) -> str:
        """Returns what the clicker is told."""
        began, user = time.perf_counter(), self._workspace.accounts.user(click.user)
        bound = log.bind(post_id=click.post, user_id=user, card=click.card, tool="answer_card")
        trigger = self._checker.nonce_of(click, self._workspace.server.now()) if self._checker else None
        try:
            async with asyncio.timeout(_CLICK_SECONDS):
                source = _Click(user, click.card, self._key, await self._is_known(user, click, trigger))
                if self._verify_clicks and trigger is None:
                    bound.warning("click_refused", outcome="refused", code=BadClick.code, reason="no valid trigger_id")
                    if source.is_known:
                        await self._service.write(lambda tx: BadClick(), source)
                    return Voice(await self._service.read(LabView.of), user)("refusal.bad_click")
                await self._members.current()
                await self._answer(lambda tx: [prove_click(tx, user, click, trigger)], source)
        except TimeoutError:
            bound.error("click_timed_out")
            return catalogue("en")["router.busy"]
        except Exception:
            bound.exception("click_failed")
            return catalogue("en")["router.apology"]
        assert source.answer is not None
        facts = {key: source.answer.props.get(key) for key in ("outcome", "code", "request")}
        bound.info("click_handled", **facts, duration_ms=round((time.perf_counter() - began) * 1000, 1))
        return source.answer.text

    async def _answer(self, prove: Callable[[Transaction], Sequence[Proven | Refusal]], source: Source) -> Result:
        return await retry(lambda: answer_cards(self._service, prove, source), on=NotYet)

    async def _is_known(self, user: UserId, click: Callback, trigger: str | None) -> bool:
        """Anyone can send a callback, and must not be able to make the desk write to people."""

        def is_addressees_button(tx: Transaction) -> bool:
            card, posted = card_for(tx, Handle(click.card), user), card_posts.find(tx, Handle(click.card))
            return bool(isinstance(card, Card) and posted and posted.option_with(click.secret))

        is_bot = any(each.id == click.user for each in self._workspace.bots.values())  # As in `lq doctor`.
        return not is_bot and (trigger is not None or await self._service.read(is_addressees_button))
