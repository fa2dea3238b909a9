"""Puts any result, or any piece of news, into words."""

from collections.abc import Sequence
from dataclasses import replace

from bot.chat.feature_list import REPLIES
from bot.chat.grammar.reading import Say
from bot.chat.sending.cards import face_of
from bot.chat.wording import phrases
from bot.chat.wording.bots import Bot
from bot.chat.wording.inert import Markup
from bot.chat.wording.messages import Message, Outcome
from bot.chat.wording.voice import LONGEST_LIST, Voice, lines
from ledger.booking.requests.freeing import PartGivenUp
from ledger.booking.requests.tools import DateWithdrawn
from ledger.booking.undo import Undone
from ledger.booking.week import INSTRUMENTS_AT_ONCE
from ledger.cards.terms import OnCard, PutOff, Rejected, Replaced, SecondStep, Several
from ledger.core.paging import part_of
from ledger.core.refusals import Refusal
from ledger.core.tools import Result
from ledger.mail.letters import CONSOLE
from ledger.mail.outbox import Address
from ledger.overview import LabView

# With several answers in one message, the post takes the first of these that any of them had.
_WEIGHTIEST = (Outcome.BOOKED, Outcome.CANCELLED, Outcome.DECLINED, Outcome.PENDING, Outcome.REFUSED, Outcome.INFO)
_MOST_BUTTONS = 5


def reply(voice: Voice, view: object) -> Message:
    match view:
        case Say():
            return _said(voice, view)
        case Undone(results):
            now = reply(voice, results[0] if len(results) == 1 else Several(results))
            return replace(now, text=lines(voice("undo.done"), now.text))
        case Refusal() if type(view) not in REPLIES:
            outcome = Outcome.QUESTION if view.asks else Outcome.REFUSED
            return Message(phrases.explain(voice, view), outcome, code=None if view.asks else view.code)
        case Replaced(card):
            return Message(voice("card.changed", card=card), card=card, precedes_card=True)
        case OnCard(card):
            return Message(voice("card.sent", card=card), card=card)
        case SecondStep(card):
            return Message(voice("card.second_step", card=card), Outcome.QUESTION, card=card)
        case Rejected(card, reason_unheard):
            unheard = voice("card.reason_unheard") if reason_unheard else None
            return Message(voice.sentences(voice("card.rejected", card=card), unheard), Outcome.DECLINED)
        case PutOff():
            face = face_of(voice, view.card, view.view)
            return Message(voice.sentences(voice("card.put_off", card=view.card.handle), face.later), about=face.about)
        case Several(results):
            shown = part_of(_joined(results), voice.page, INSTRUMENTS_AT_ONCE)  # One name may fit many.
            if rest := voice.rest_of(shown):
                voice.page = None  # The pages are of the answers, and not of the lists within them.
            parts = [*(reply(voice, each) for each in shown.items), *([Message(rest)] if rest else [])]
            main = min(parts, key=lambda part: (*_WEIGHTIEST, part.outcome).index(part.outcome))
            return Message(
                Markup("\n\n".join(part.text for part in parts)),
                main.outcome,
                code=main.code,
                files=tuple(file for part in parts for file in part.files),
                private=any(part.private for part in parts),
            )
    return REPLIES[type(view)](voice, view)


def _joined(results: Sequence[Result]) -> list[Result]:
    """Several dates of one request are told as one change."""
    joined: list[Result] = []
    for each in results:
        match joined[-1:], each:
            case [PartGivenUp() as last], PartGivenUp() if last.revision.request == each.revision.request:
                joined[-1] = replace(each, freed=(*last.freed, *each.freed), move_withdrawn=last.move_withdrawn)
            case [DateWithdrawn() as taken], DateWithdrawn() if taken.revision.request == each.revision.request:
                joined[-1] = replace(each, slots=(*taken.slots, *each.slots))
            case _:
                joined.append(each)
    return joined


def _said(voice: Voice, say: Say) -> Message:
    shown = part_of(say.options, 1, LONGEST_LIST)
    options = [voice.render(each) for each in shown.items]
    listed = Markup("".join(f"{number}. {each}\n" for number, each in enumerate(options, 1)))
    question = voice.sentences(
        voice.render(say.understood) if say.understood and shown.is_whole else None, voice.render(say)
    )
    answers = [(f"#{number}", Markup(number)) for number in range(1, min(len(options), _MOST_BUTTONS) + 1)]
    answers += [(word, voice(f"ask.{word}")) for word in ("yes", "no") if say.yes_or_no]
    cut = None if shown.is_whole else voice("form.many_options", shown=len(options), total=shown.total)
    text = lines(question, listed, cut, voice("ask.pick") if options else None)
    return Message(text, Outcome(say.outcome), code=say.code, answers=tuple(answers))


class Worded(Result):
    """A message as it can be said in one place, and the whole of it if that leaves something out."""

    message: Message
    whole: Message | None = None
    has_more: bool = False  # A list in it goes on.


def worded(lab: LabView, to: Address, view: object, page: int | None = None) -> Worded:
    voice = Voice(lab, to.reader, Bot(to.bot), in_public=not to.direct, in_console=is_in_console(lab, to), page=page)
    message = reply(voice, view)
    whole = reply(Voice(lab, to.reader, Bot(to.bot), page=page), view) if voice.withheld else None
    return Worded(message, whole, voice.has_more)


def is_in_console(lab: LabView, to: Address) -> bool:
    return to.channel == CONSOLE or lab.is_without_chat
