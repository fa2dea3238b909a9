"""One message and its answer. Marking it handled and queueing the answer share the transaction of what it did."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import partial

from bot.chat.grammar.reading import Memory, Offer
from bot.chat.sending import long_lists
from bot.chat.sending.long_lists import NextPage
from bot.chat.sending.mail import Mail
from bot.chat.sending.replies import Worded, worded
from bot.chat.wording.bots import Bot
from bot.chat.wording.messages import Message, Outcome
from bot.chat.wording.voice import Voice, lines
from ledger.audit.signing import SigningKey
from ledger.core.feature import News
from ledger.core.tools import Result
from ledger.core.transaction import Transaction
from ledger.mail import inbox, threads
from ledger.mail.inbox import Incoming
from ledger.mail.letters import CONSOLE
from ledger.mail.outbox import Address
from ledger.overview import LabView
from ledger.people.roster.names import Person, note_person

_JUST_NOW = timedelta(seconds=5)
_OVERDUE = timedelta(minutes=2)


class Silence(Result):
    """No answer is due."""

    why: str


@dataclass(slots=True)
class Exchange:
    """The door fills in who wrote what and where, and the conversation the rest."""

    post: Incoming
    bot: Bot
    key: SigningKey | None = None
    sender: Person | None = None
    project: str | None = None  # Whose channel it is in.
    age: Callable[[], timedelta] = timedelta  # How long ago it was written, by its door's clock.

    memory: Memory | None = None  # None leaves the conversation as it is.
    continues: Address | None = None  # The thread whose question it answered, if that is another.
    aside: Message | None = None  # The answer to a question that came with the order.
    caveat: Result | None = None  # Said before the answer.
    next_page: NextPage | None = None  # Of a read, in case its answer goes on.
    counted: bool = False  # Against the sender's messages per minute.
    answer: Message | None = None

    @property
    def to(self) -> Address:
        """In a channel an answer goes in the thread, whose root is never a reply. Direct messages are not threaded."""
        post, direct = self.post, self.post.direct_with is not None
        root = post.root if post.channel == CONSOLE else "" if direct else post.root or post.post
        return Address(bot=self.bot, reader=post.user, channel=post.channel, root=root, direct=direct)

    def written(self, now: datetime) -> datetime:
        age = self.age()
        return now - age if age > _JUST_NOW else now

    def wording(self, page: int | None = None) -> Callable[[LabView, Result], Worded]:
        """It can be pickled."""
        return partial(_worded, self.sender, self.to, page)

    def _completed(self, lab: LabView, said: Worded) -> Worded:
        if self.aside and (self.to.direct or not self.aside.private):
            both = lines(self.aside.text, said.message.text)
            said = replace(said, message=replace(said.message, text=both, files=self.aside.files, precedes_card=True))
        if self.caveat:
            text = lines(self.wording()(lab, self.caveat).message.text, said.message.text)
            said = replace(said, message=replace(said.message, text=text, precedes_card=True))
        if self.age() > _OVERDUE:
            lab = lab.with_person(self.sender) if self.sender else lab
            late = Voice(lab, self.post.user)("router.overdue", written=self.written(lab.now))
            return replace(said, message=replace(said.message, text=lines(said.message.text, late)))
        return said

    def begin(self, tx: Transaction) -> Result | None:
        if (fate := inbox.fate(tx, self.post.post, is_edit=self.post.is_edit)) is None or fate.outcome:
            return Silence("handled_before")
        if self.sender:
            note_person(tx, self.sender)
        return None

    def finish(self, tx: Transaction, result: Result, news: Iterable[News]) -> Iterable[News]:
        post, mail = self.post, Mail(tx, self.key, self.post)
        if post.direct_with is None and not post.is_edit:
            threads.stop_following(tx, post.user, post.channel)
        if isinstance(result, Silence):
            inbox.mark_handled(tx, post, inbox.IGNORED, result.why, counted=False)
            return news
        said = result if isinstance(result, Worded) else self.wording()(mail.lab, result)
        said = self._completed(mail.lab, said)
        if self.next_page or self.counted:  # After other talk, "next" may be the answer to something else.
            long_lists.note(tx, self.to, self.next_page if said.has_more else None)
        self.answer = said.message
        mail.answer(said, self.to, post)
        inbox.mark_handled(tx, post, said.message.outcome, said.message.code, counted=self.counted)
        if self.memory is not None:
            self._remember(tx, self.memory.model_copy(update={"question": mail.question}), said.message)
        elif self.post.direct_with == Bot.DESK:
            mail.after_a_card(self.to, result)
        mail.announce(news)
        return ()

    def _remember(self, tx: Transaction, memory: Memory, message: Message) -> None:
        to, changes = self.to, dict[str, object]()
        if memory.last == "change" and not tx.recorded:  # "It" is now the attempt that failed.
            changes |= {"last": "talk", "request": memory.request if message.offer is None else None}
        if message.about:
            changes["request"] = message.about.request
            if (
                message.outcome in (Outcome.PENDING, Outcome.BOOKED)
                and self.bot is Bot.PROPOSER
                and to.channel != CONSOLE
            ):
                threads.note_thread(tx, message.about.request, to)
        if message.offer:
            changes |= {"offer": Offer.of(message.offer), "more_offers": (), "otherwise": None, "draft": None}
        if message.refused:
            changes["refused"] = Offer.of(message.refused)
        memory = memory.model_copy(update=changes)
        for ended in filter(None, (to, self.continues)):
            threads.forget(tx, ended)
        if memory != Memory():
            threads.keep(tx, to, memory.model_dump_json(), follow=memory.awaits_answer)


def _worded(sender: Person | None, to: Address, page: int | None, lab: LabView, result: Result) -> Worded:
    return worded(lab.with_person(sender) if sender else lab, to, result, page)
