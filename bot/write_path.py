"""The one way to write. In one transaction: mark the input handled, run one step, and queue all that must be said."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import datetime

from bot import replies
from bot.mailing import Mail
from bot.speech import Message, Notice, Outcome
from bot.understanding import offer_of
from bot.understanding.reading import Memory, Say
from bot.wording.voice import Voice, lines
from ledger.checkpoints import SigningKey
from ledger.mail import inbox, people, threads
from ledger.mail.inbox import Incoming
from ledger.mail.outbox import Address
from ledger.mail.people import Profile
from ledger.store import Ledger
from ledger.tools import Result, Role
from ledger.transaction import Transaction
from ledger.values import UserId


@dataclass(frozen=True, slots=True)
class Origin:
    """Where a write comes from. A command has none of these, and a click only its clicker."""

    sender: Profile | None = None
    post: Incoming | None = None
    to: Address | None = None  # Where the answer goes.
    memory: Memory | None = None  # None leaves the conversation as it is.
    continues: Address | None = None  # The thread whose question this post answered, if it is another.
    counted: bool = False  # Against the sender's messages per minute.
    overdue: datetime | None = None  # When it was written, if that was long ago.
    clicker: UserId | None = None
    clicked_card: str | None = None  # Given if that person is known to have clicked, and so may be written to.
    project: str | None = None  # Whose channel the post is in.


@dataclass(frozen=True)
class Silence(Result):
    """No answer is due, but others may have to be told."""

    why: str
    notices: tuple[Notice, ...] = ()


@dataclass(frozen=True, slots=True)
class Written:
    result: Result | Say
    message: Message | None = None
    lanes: frozenset[str] = frozenset()  # Those of the outbox that have new letters.


Step = Callable[[Transaction], Result | Say]


def write(ledger: Ledger, key: SigningKey | None, origin: Origin, step: Step) -> Written:
    with ledger.write() as tx:
        return write_within(tx, key, origin, step)


def write_within(tx: Transaction, key: SigningKey | None, origin: Origin, step: Step) -> Written:
    if origin.post and not inbox.claim(tx, origin.post):
        return Written(Silence("handled_before"))
    if origin.sender:
        people.remember(tx, origin.sender)
    result = step(tx)
    mail = Mail(tx, key, origin.post)
    message = None if isinstance(result, Silence) else _answer(tx, mail, origin, result)
    mail.announce(result.notices if isinstance(result, Silence) else ())
    if origin.post:
        detail = result.why if isinstance(result, Silence) else message.code if message else None
        outcome = message.outcome if message else inbox.IGNORED
        inbox.mark_handled(tx, origin.post, outcome, detail, counted=origin.counted and message is not None)
        _keep_conversation(tx, origin, origin.post, message)
    return Written(result, message, frozenset(mail.lanes))


def _answer(tx: Transaction, mail: Mail, origin: Origin, result: Result | Say) -> Message | None:
    def say(voice: Voice) -> Message:
        message = replies.reply(voice, Role(origin.to.bot) if origin.to else Role.DESK, result, origin.project)
        if origin.overdue:
            return replace(message, text=lines(message.text, voice("router.overdue", written=origin.overdue)))
        return message

    if origin.to and origin.post:
        return mail.answer(say, origin.to, origin.post)
    if origin.clicker is None:
        return None
    message = say(Voice(tx, origin.clicker))
    if origin.clicked_card:
        mail.answer_click(message, origin.clicker, origin.clicked_card)
    return message


def _keep_conversation(tx: Transaction, origin: Origin, post: Incoming, message: Message | None) -> None:
    if post.direct_with is None and not post.is_edit:
        threads.stop_following(tx, post.user, post.channel)
    if not (origin.to and message) or origin.memory is None:
        return
    memory = origin.memory
    if message.about:
        memory = memory.model_copy(update={"request": message.about.request})
        if message.outcome in (Outcome.PENDING, Outcome.BOOKED) and origin.to.bot == Role.PROPOSER:
            threads.note_thread(tx, message.about.request, origin.to)
    if message.offer:
        memory = memory.model_copy(update={"offer": offer_of(message.offer)})
    if message.refused:
        memory = memory.model_copy(update={"refused": offer_of(message.refused)})
    threads.forget(tx, origin.to)
    if origin.continues:
        threads.forget(tx, origin.continues)
    if memory != Memory():
        threads.keep(tx, origin.to, memory.model_dump_json(), follow=memory.awaits_answer)
