"""Turns one transaction's answer and events into letters in the outbox: replies, cards, notices and postings."""

from collections.abc import Callable, Iterable
from datetime import timedelta

from bot import cards
from bot.features import FEATURES
from bot.speech import Message, News, Notice, Outcome, Posting
from bot.understanding.conversation import offer_of
from bot.understanding.reading import Memory
from bot.wording.voice import Voice, lines
from ledger.checkpoints import SigningKey
from ledger.events import canonical, digest
from ledger.mail import card_posts, outbox, postings, threads
from ledger.mail.inbox import Incoming
from ledger.mail.outbox import Address, Letter
from ledger.state.cards import CardClosed, CardIssued, find_card, open_cards
from ledger.state.members import has_left
from ledger.tools import Level, Role
from ledger.transaction import Transaction
from ledger.values import Handle, UserId, stamp
from ledger.witnesses import sign_head

LONGEST_POST = 16_000
OFFER_LASTS = timedelta(hours=24)  # A notice may not be seen until the next day.
_DECISIONS = (Outcome.BOOKED, Outcome.DECLINED, Outcome.CANCELLED)


class Mail:
    """The letters of one transaction."""

    def __init__(self, tx: Transaction, key: SigningKey | None, post: Incoming | None) -> None:
        self._tx, self._key, self._post = tx, key, post
        self._drawn: set[Handle] = set()
        self.lanes: set[str] = set()

    def answer(self, say: Callable[[Voice], Message], to: Address, post: Incoming) -> Message:
        reply_to = {} if post.is_edit else {"reply_to": post.post}
        message, whole = self._worded(say, to)
        if message.card and to.direct and to.bot == Role.DESK and not card_posts.find(self._tx, message.card):
            self._card(message.card, reply_to=post.post)
        elif message.private and not to.direct:
            self._say(to.in_private, whole or message)
            self._say(to, Message(Voice(self._tx, to.reader)("router.sent_privately")), reply_to)
        else:
            self._say(to, message, reply_to, whole)
        if not to.direct:
            self._change_subject(to.in_private, message.props.get("request"))
        return message

    def answer_click(self, message: Message, clicker: UserId, card: str) -> None:
        """A phone shows the answer to a click only in the card's thread, so a refusal is also posted: once a minute."""
        name, minute = f"click/{clicker}/{card}", f"{message.code} {stamp(self._tx.minute)}"
        known = postings.find(self._tx, name)
        if message.outcome is Outcome.REFUSED and not (known and known.shows == minute):
            postings.show(self._tx, name, "", minute)
            self._say(Address(bot=Role.DESK, reader=clicker), message)

    def _worded(self, say: Callable[[Voice], Message], to: Address) -> tuple[Message, Message | None]:
        """As it can be said there; and the whole of it, if that leaves something out."""
        voice = Voice(self._tx, to.reader, in_public=not to.direct)
        message = say(voice)
        return message, say(Voice(self._tx, to.reader)) if voice.withheld else None

    def announce(self, notices: Iterable[Notice]) -> None:
        news: list[News] = list(notices)
        for event in self._tx.recorded:
            if isinstance(event, CardIssued | CardClosed):
                self._card(event.card)
            for feature in FEATURES:
                if announce := feature.notices.get(type(event)):
                    news += announce(self._tx, event)
        for each in news:
            if isinstance(each, Notice):
                self._notice(each)
            elif isinstance(each, Posting):
                self._posting(each)
            else:
                for card in open_cards(self._tx.db, each.kind, each.subject):
                    self._card(card.handle)

    def _card(self, handle: Handle, reply_to: str | None = None) -> None:
        """Post it, or rewrite it if it was queued before."""
        card = find_card(self._tx.db, handle)
        if card is None or handle in self._drawn:
            return
        self._drawn.add(handle)
        (letter, folded), known = cards.draw(self._tx, card), card_posts.find(self._tx, handle)
        key, reply_to = (known.key, known.reply_to) if known else (outbox.new_key(), reply_to)
        if known is None:
            card_posts.prepare(self._tx, handle, key, reply_to)
            self._change_subject(letter.to, letter.props.get("request"))
        if folded:
            card_posts.mark_folded(self._tx, handle)
        props = letter.props | ({"reply_to": reply_to} if reply_to else {})
        self._queue(letter.model_copy(update={"props": props, "rewrite": known is not None}), key)

    def _notice(self, notice: Notice) -> None:
        if notice.reader is None:
            return  # An outsider has no account to write to.
        # A former member would not see it in the channel.
        thread = (
            threads.thread_of(self._tx, notice.request)
            if notice.request and not has_left(self._tx, notice.reader)
            else None
        )
        to = thread if thread and thread.reader == notice.reader else Address(bot=notice.bot, reader=notice.reader)
        message, whole = self._worded(notice.say, to)
        if message.private and not to.direct:
            to, message, whole = to.in_private, whole or message, None
        self._say(to, message, whole=whole)
        self._change_subject(to, message.props.get("request"))
        if message.offer:
            ongoing = threads.conversation_at(self._tx, to)
            memory = Memory.model_validate_json(ongoing.memory) if ongoing else Memory()
            refused = offer_of(message.refused) if message.refused else None
            offered = memory.model_copy(update={"offer": offer_of(message.offer), "refused": refused})
            threads.keep(self._tx, to, offered.model_dump_json(), lasts=OFFER_LASTS)

    def _change_subject(self, to: Address, request: str | None) -> None:
        """After news of another request, "it" could mean either, so it means neither."""
        ongoing = threads.conversation_at(self._tx, to) if request else None
        if ongoing and (memory := Memory.model_validate_json(ongoing.memory)).request != request:
            threads.revise(self._tx, to, memory.model_copy(update={"request": None}).model_dump_json())

    def _posting(self, posting: Posting) -> None:
        tx = self._tx
        message, known = posting.say(Voice(tx, None, in_public=True)), postings.find(tx, posting.name)
        shows = digest(canonical([message.text, message.props]))
        if known is None or known.shows != shows:
            key = known.key if known else outbox.new_key()
            postings.show(tx, posting.name, key, shows)
            to = Address(bot=Role.PROPOSER, reader=None, channel=posting.channel, direct=False)
            kept = {"posting": posting.name, "under": posting.under, "rewrite": known is not None}
            self._queue(Letter(to=to, text=message.text, props=message.props, renewable=posting.renewable, **kept), key)

    def _say(
        self, to: Address, message: Message, more_props: dict[str, str] | None = None, whole: Message | None = None
    ) -> None:
        voice = Voice(self._tx, to.reader, in_public=not to.direct)
        enclosed = [each for feature in FEATURES for each in feature.encloses(voice, message)]
        files = {
            "files": (*message.files, *enclosed),
            "without_files": voice("router.no_files") if message.files else "",
            "with_files": voice("router.calendar_file") if enclosed and message.outcome is Outcome.BOOKED else "",
        }
        text = lines(message.text, voice("router.rest_in_private") if whole else None)
        self._queue(Letter(to=to, text=text, props=message.props | (more_props or {}), **files))
        if whole:  # As `info`, so that a program does not count one decision twice.
            self._say(to.in_private, Message(whole.text, about=whole.about))

    def _queue(self, letter: Letter, key: str | None = None) -> None:
        props, tx = letter.props, self._tx
        decided = tx.level in (Level.GRANTED, Level.PERSON) and props["outcome"] in _DECISIONS
        if decided and self._key:
            props = props | {"checkpoint": sign_head(tx, self._key)}
        changes: dict[str, object] = {"text": _fitted(letter.text), "props": props}
        if post := self._post:
            changes |= {"cause": post.post, "asked_at": post.written_at if props.get("reply_to") == post.post else None}
        outbox.add(tx, letter.model_copy(update=changes), key)
        self.lanes.add(letter.lane)


def _fitted(text: str) -> str:
    """Cut between lines, so that no code span is left open."""
    return text.strip() if len(text) <= LONGEST_POST else text[:LONGEST_POST].rpartition("\n")[0] + "\n…"
