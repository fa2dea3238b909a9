"""Turns one transaction's answer and news into outgoing posts: replies, cards, notices and bulletins."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from datetime import timedelta
from functools import cached_property

from bot.chat.features.feeds.replies import calendar_file
from bot.chat.grammar.intent import Draft, Wish
from bot.chat.grammar.reading import Memory, Offer, Say
from bot.chat.sending.cards import draw, face_of
from bot.chat.sending.links import link_to_page
from bot.chat.sending.replies import Worded, is_in_console, worded
from bot.chat.wording.bots import Bot
from bot.chat.wording.inert import Markup, cut
from bot.chat.wording.messages import Message, Outcome
from bot.chat.wording.voice import Voice, lines
from ledger.audit.checkpoints import sign_head
from ledger.audit.signing import SigningKey
from ledger.booking.feeds.appointments import appointments_for
from ledger.booking.requests.approvals import TurnedDown
from ledger.cards.state import all_open_cards, find_card
from ledger.cards.terms import terms_on
from ledger.core.callers import Level
from ledger.core.events import canonical, digest
from ledger.core.feature import Bulletin, CardChanged, News, Notice
from ledger.core.transaction import Transaction
from ledger.core.values import Handle
from ledger.mail import card_posts, letters, outbox, postings, threads
from ledger.mail.inbox import Incoming
from ledger.mail.outbox import Address, Outgoing
from ledger.overview import LabView

LONGEST_POST = 16_000
OFFER_LASTS = timedelta(hours=24)  # A notice may not be seen until the next day.
_REASON_WITHIN = timedelta(minutes=5)
_DECISIONS = (Outcome.BOOKED, Outcome.DECLINED, Outcome.CANCELLED)


def announce(key: SigningKey | None, tx: Transaction, news: Iterable[News]) -> None:
    """For a transaction that answers no message. Without a key, a decision's post carries no checkpoint."""
    Mail(tx, key).announce(news)


class Mail:
    """The outgoing posts of one transaction. It is made once all of that transaction's events are recorded."""

    def __init__(self, tx: Transaction, key: SigningKey | None, post: Incoming | None = None) -> None:
        self._tx, self._key, self._post = tx, key, post
        self._drawn: set[Handle] = set()
        self.question: str | None = None  # The key of the answer, if it has buttons.

    @cached_property
    def lab(self) -> LabView:
        return LabView.of(self._tx)

    def answer(self, said: Worded, to: Address, post: Incoming) -> None:
        message, reply_to = said.message, {} if post.is_edit else {"reply_to": post.post}
        is_at_desk = to.direct and to.bot == Bot.DESK and not is_in_console(self.lab, to)
        if message.card and is_at_desk and not card_posts.find(self._tx, message.card):
            if message.precedes_card:
                self.say(to, said)
            self._card(message.card, reply_to=post.post)
        elif message.private and not to.direct:
            self.say(to.in_private, Worded(said.whole or message))
            self.say(to, worded(self.lab, to, Say("router.sent_privately", outcome="info")), reply_to)
        else:
            self.say(to, self._with_its_card(said, to) if is_in_console(self.lab, to) else said, reply_to)
        if message.posting and not (
            post.root or is_in_console(self.lab, to)
        ):  # People go on in the thread of their own post.
            postings.note(self._tx, own := f"{message.posting}/{post.post}", outbox.new_key())
            postings.mark_posted(self._tx, own, post.post)
        if not to.direct:
            self._change_subject(to.in_private, message.props.get("request"))

    def _with_its_card(self, said: Worded, to: Address) -> Worded:
        """The card itself is on another page, so the answer says what it is for."""
        card = find_card(self._tx.db, said.message.card) if said.message.card else None
        if card is None or card.addressee != to.reader or card.state != "open":
            return said
        voice = Voice(self.lab, to.reader, Bot.DESK)
        face = face_of(voice, card, terms_on(card).view(self._tx, card))
        text = lines(said.message.text, voice("card.asks", question=face.question), face.gist or face.facts)
        return replace(said, message=replace(said.message, text=text))

    def announce(self, news: Iterable[News]) -> None:
        for each in news:
            match each:
                case CardChanged(card):
                    self._card(card)
                case Notice():
                    self._notice(each)
                case Bulletin():
                    self._bulletin(each)

    def say(self, to: Address, said: Worded, more_props: Mapping[str, str] | None = None) -> None:
        message, voice = said.message, Voice(self.lab, to.reader, in_public=not to.direct)
        for_calendar = message.about if message.outcome in (Outcome.BOOKED, Outcome.CANCELLED) else None
        dates = appointments_for(self._tx, to.reader, for_calendar) if for_calendar else []
        attached = (*message.files, calendar_file(voice, dates)) if dates else message.files
        files = {
            "files": attached,
            "without_files": voice("router.no_files") if message.files else "",
            "with_files": voice("router.calendar_file") if dates and message.outcome is Outcome.BOOKED else "",
        }
        text = lines(message.text, voice("router.rest_in_private") if said.whole else None)
        in_console = is_in_console(self.lab, to)
        has_a_yes = message.offer and (in_console or more_props is not None)
        answers = message.answers or ((("yes", voice("ask.yes")),) if has_a_yes else ())
        key, props = outbox.new_key(), {**message.props, **(more_props or {})}
        self.question = key if answers else self.question
        if in_console:
            props |= {"card": message.card} if message.card else {}
            letters.add(self._tx, Outgoing(to=to, text=text, props=props, buttons=answers, files=attached))
            return
        if posting := message.posting and f"{message.posting}/{key}":
            postings.note(self._tx, posting, key)
        self._queue(Outgoing(to=to, text=text, props=props, buttons=answers, posting=posting, **files), key)
        if said.whole:  # As `info`, so that a program does not count one decision twice.
            self.say(to.in_private, Worded(Message(said.whole.text, about=said.whole.about)))

    def after_a_card(self, to: Address, result: object) -> None:
        """What is written just after a Decline with no reason is its reason."""
        memory = Memory(last="change", listed=memory_of(threads.conversation_at(self._tx, to)).listed)
        if isinstance(result, TurnedDown) and result.reason is None:
            draft = Draft(wish=Wish(intent="reason", requests=(result.revision.request,)), about="late_reason")
            memory = memory.model_copy(update={"draft": draft.stored()})
        if self._tx.recorded:
            threads.keep(self._tx, to, memory.model_dump_json(), lasts=_REASON_WITHIN if memory.draft else None)

    def _card(self, handle: Handle, reply_to: str | None = None) -> None:
        """Post it, or rewrite it if it was queued before."""
        tx, card = self._tx, None if handle in self._drawn else find_card(self._tx.db, handle)
        if card is None or self.lab.is_without_chat:  # The console shows cards as they are, and needs no post.
            return
        if card.state in ("revised", "approved") and card_posts.find(tx, handle) is None:  # Nobody was ever asked.
            return
        self._drawn.add(handle)
        (outgoing, folded), known = draw(self.lab, card, terms_on(card).view(tx, card)), card_posts.find(tx, handle)
        key, reply_to = (known.key, known.reply_to) if known else (outbox.new_key(), reply_to)
        if known is None:
            card_posts.prepare(tx, handle, key, reply_to)
            self._change_subject(outgoing.to, outgoing.props.get("request"))
        if folded:
            card_posts.mark_folded(tx, handle)
        props = outgoing.props | ({"reply_to": reply_to} if reply_to else {})
        self._queue(outgoing.model_copy(update={"props": props, "rewrite": known is not None}), key)

    def _notice(self, notice: Notice) -> None:
        if notice.reader is None:
            return
        # A former member would not see it in the channel.
        thread = (
            threads.thread_of(self._tx, notice.request)
            if notice.request and notice.reader not in self.lab.former
            else None
        )
        direct = Address(bot=Bot.DESK if notice.as_approver else Bot.PROPOSER, reader=notice.reader)
        to = thread if thread and thread.reader == notice.reader else direct
        said = worded(self.lab, to, notice.view)
        message = said.message
        before = memory_of(threads.conversation_at(self._tx, to)) if message.posting or message.otherwise else Memory()
        if before.offer:  # A "yes" may now be meant for the agent, or the member, whose message this is.
            threads.forget(self._tx, to)
        self.say(to, said)
        self._change_subject(to, message.props.get("request"))
        if message.awaits and not before.awaits_answer:
            draft = Draft(wish=message.awaits, about="late_answer")
            threads.keep(self._tx, to, Memory(draft=draft.stored()).model_dump_json(), lasts=OFFER_LASTS)
        if message.offer and not before.offer:
            calls = {"offer": message.offer, "refused": message.refused, "otherwise": message.otherwise}
            changes = {name: each and Offer.of(each) for name, each in calls.items()}
            offered = memory_of(threads.conversation_at(self._tx, to)).model_copy(
                update=changes
                | {"more_offers": (), "last": "news", "question": self.question if message.answers else None}
            )
            threads.keep(self._tx, to, offered.model_dump_json(), lasts=OFFER_LASTS)

    def _change_subject(self, to: Address, request: str | None) -> None:
        """After news of another request, "it" means that one, though not surely enough to give anything up."""
        ongoing = threads.conversation_at(self._tx, to) if request or to.bot == Bot.DESK else None
        memory = memory_of(ongoing)
        if memory.is_for_an_agent:
            threads.forget(self._tx, to)
            ongoing, memory = None, Memory()
        if request and memory.request != request:
            changed = memory.model_copy(update={"request": request, "last": "news"}).model_dump_json()
            (threads.revise if ongoing else threads.keep)(self._tx, to, changed)

    def _bulletin(self, bulletin: Bulletin) -> None:
        """A post by the proposer in the project's channel, in the lab's language. It is rewritten when it changes."""
        if not (channel := self.lab.project(bulletin.project).channel):
            return
        to, name = Address(bot=Bot.PROPOSER, reader=None, channel=channel, direct=False), f"hub/{bulletin.project}/"
        message, known = worded(self.lab, to, bulletin.view).message, postings.find(self._tx, name + bulletin.name)
        shows = digest(canonical([message.text, message.props]))
        if (known.shows != shows or bulletin.afresh) if known else not bulletin.only_if_shown:
            key = known.key if known else outbox.new_key()
            (postings.show if bulletin.lasting else postings.note)(self._tx, name + bulletin.name, key, shows)
            place = {"posting": name + bulletin.name, "under": bulletin.under and name + bulletin.under}
            how = {"rewrite": known is not None, "renewable": bulletin.lasting}
            self._queue(Outgoing(to=to, text=message.text, props=message.props, **place, **how), key)

    def _queue(self, outgoing: Outgoing, key: str | None = None) -> None:
        props, tx = outgoing.props, self._tx
        decided = tx.level in (Level.GRANTED, Level.PERSON) and props["outcome"] in _DECISIONS
        if decided and self._key:
            props = props | {"checkpoint": sign_head(tx, self._key)}
        text = lines(_fitted(outgoing.text), link_to_page(self.lab, outgoing))
        changes: dict[str, object] = {"text": text, "props": props}
        if post := self._post:
            changes |= {"cause": post.post, "asked_at": post.written_at if props.get("reply_to") == post.post else None}
        outbox.add(tx, outgoing.model_copy(update=changes), key)


def memory_of(kept: threads.Remembered | None) -> Memory:
    return Memory.model_validate_json(kept.memory) if kept else Memory()


def note_folded(tx: Transaction) -> None:
    """For cards that were posted by a release that did not measure them."""
    lab = LabView.of(tx)
    for card in all_open_cards(tx.db):
        if draw(lab, card, terms_on(card).view(tx, card))[1]:
            card_posts.mark_folded(tx, card.handle)


def _fitted(text: str) -> Markup:
    return Markup(text.strip() if len(text) <= LONGEST_POST else cut(text, LONGEST_POST) + "…")
