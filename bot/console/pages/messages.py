"""The box for plain words: the one conversation, with its answers and, in a lab without a chat, its notices."""

from dataclasses import dataclass

from bot.chat.addressing import bare_text
from bot.chat.grammar.reading import Say
from bot.chat.sending.exchange import Exchange, Silence
from bot.chat.typed_answers import WrongPlace
from bot.chat.wording.bots import DEFAULT_NAMES, Bot
from bot.console.drawing import address
from bot.console.forms import Form, Said, handlers
from bot.console.frame import bots_for
from bot.console.visit import Download, Page, Visit, require
from ledger.core.callers import LAB_PROJECT
from ledger.core.tools import Result
from ledger.core.transaction import Transaction
from ledger.core.values import UserText
from ledger.mail import inbox, letters
from ledger.mail.letters import CONSOLE
from ledger.mail.outbox import Outgoing

_SHOWN = 60


def _bot(tx: Transaction, visit: Visit, named: str | None) -> Bot:
    bots = bots_for(tx, visit)
    require(bots)
    with_news = (each for each in bots if named is None and letters.unread(tx, visit.user, each))
    return next((each for each in bots if each == named), None) or next(with_news, bots[0])


def messages(tx: Transaction, visit: Visit) -> Page:
    bot = _bot(tx, visit, visit.sent.get("to") or visit.asked.get("to"))
    wants_all = "all" in visit.asked
    found = letters.latest(tx, visit.user, bot, letters.KEPT if wants_all else _SHOWN + 1)
    shown = found if wants_all else found[-_SHOWN:]
    facts = {"bot": bot, "letters": shown, "has_earlier": len(shown) < len(found), "kept": letters.KEPT}
    return Page("messages.html", facts, address("messages", to=bot, all=int(wants_all)))


def attachment(tx: Transaction, visit: Visit) -> Download:
    own = (each for bot in bots_for(tx, visit) for each in letters.latest(tx, visit.user, bot))
    files = (one for each in own if each.number == visit.number("letter") for one in each.content.files)
    found = [each for each in files if each.name == visit.asked["name"]]
    require(found)
    return Download(found[0].name, found[0].content)


@dataclass(slots=True)
class _Typed(Exchange):
    """It is stored in the transaction that answers it, so no other door ever finds it waiting."""

    shown_as: str = ""

    def begin(self, tx: Transaction) -> Result | None:
        if not inbox.store(tx, self.post):
            return Silence("handled_before")
        letters.add(tx, Outgoing(to=self.to, text=self.shown_as[:4000], props={}), own=True)
        return Exchange.begin(self, tx)


async def say(form: Form) -> None:
    visit, service, conversation = form.visit, form.backend.service, form.backend.conversation
    # A button answers the question above it, and no later one.
    button, text = form.text("answer"), form.text("answer") or form.text("text")

    def look(tx: Transaction) -> tuple[Bot, inbox.Incoming, str | None]:
        bot = _bot(tx, visit, form.text("to"))
        last = [each for each in letters.latest(tx, visit.user, bot, 1) if str(each.number) == form.text("letter")]
        # Beside a chat it has a memory of its own, or a yes here could answer a question there.
        thread, at = CONSOLE if tx.setup.has_chat else "", round(tx.now.timestamp() * 1000)
        post = inbox.Incoming(form.mark, visit.user, CONSOLE, bot, thread, UserText(text), at)
        return bot, post, dict(last[0].content.buttons).get(button) if last else None

    bot, post, label = await service.read(look)
    if not text:
        return
    project = LAB_PROJECT if bot is Bot.PROPOSER else None
    exchange = _Typed(post, bot, sender=visit.person, project=project, shown_as=label or text)
    typed = await conversation.typed_answers(post, bare_text(post, DEFAULT_NAMES))
    if button and label is None:
        typed = Say("router.old_question", outcome="refused", code="old_question")
    if isinstance(typed, tuple):  # A typed answer names no hash, so here it proves nothing.
        typed = WrongPlace(typed[0].card)
    await (conversation.say(exchange, typed) if typed else conversation.hear(exchange))


async def read(form: Form) -> None:
    def step(tx: Transaction) -> Result:
        if (number := form.text("letter")).isdecimal():
            letters.move_bookmark(tx, form.visit.user, _bot(tx, form.visit, form.text("to")), int(number[:12]))
        return Said()

    await form.backend.service.write(step, form)


PAGES = {"/messages": messages, "/files/{letter}/{name}": attachment}
FORMS = handlers(say, read)
