"""A long message that reads badly as a whole may hold one plain order, among talk of other things."""

import re
from collections.abc import Iterator
from dataclasses import replace

from bot.chat.grammar.details import FACTS, details_from
from bot.chat.grammar.intent import Doubt, Pointer, Wish
from bot.chat.grammar.message import HARMLESS, Message, is_of_substance
from bot.chat.grammar.reading import Memory, Scene
from bot.chat.grammar.said import OF_TIME, QUALIFIERS
from bot.chat.grammar.tokens import Token, has_any, values
from bot.chat.reader.going_on import subject_after
from bot.chat.reader.ranking import best_steps, steps_by_sentences
from bot.chat.reader.steps import Step, only_reads
from ledger.core.tools import Action

_MOST_PAUSES = 8
_SECOND_THOUGHTS = ("retraction", "dismissal", "if", "aloud", "quoted")


def _pauses(message: Message) -> list[Token]:
    inner = message.tokens[1:-1]
    return [
        each for each in inner if each.has("break", "conjunction") or (each.has("symbol") and not each.text.isascii())
    ]


def endings(message: Message) -> Iterator[Message]:
    """What follows each pause, the longest first, unless what comes before it may take it back."""
    for pause in _pauses(message)[-_MOST_PAUSES:]:
        if not has_any([each for each in message.tokens if each.start < pause.start], *_SECOND_THOUGHTS):
            yield message.part(pause.end)


def one_order(message: Message) -> Step | None:
    """The one passage that is a whole order by itself. It is read back if the rest could bear on it."""
    pauses, scene = _pauses(message), message.scene
    if not 0 < len(pauses) <= _MOST_PAUSES or message.purpose or message.account or message.is_cut:
        return None
    found = []
    for start, stop in zip([0, *(each.end for each in pauses)], [*(each.end for each in pauses), None], strict=True):
        steps = steps_by_sentences(message.part(start, stop))
        if len(steps) == 1 and _is_whole(steps[0]) and steps[0].is_for(scene.role):
            found.append((steps[0], start, stop or len(message.text)))
    if len(found) != 1:
        return None
    [(step, start, stop)] = found
    before = [each for each in message.tokens if each.end <= start]
    after = [each for each in message.tokens if each.start >= stop]
    is_clear = not has_any(before, *_SECOND_THOUGHTS, "request") and not has_any(
        after, *_SECOND_THOUGHTS, *FACTS, "correction", "no", "not"
    )
    is_clear &= not _changes_something_else(step, message)
    return replace(step, wish=step.wish.doubting(Doubt.SLIGHT if is_clear else Doubt.UNSURE))


def _changes_something_else(step: Step, message: Message) -> bool:
    """In "late on the SEM, need another hour", the last request may be for another instrument."""
    named = set(message.instruments)
    requests = () if step.wish.requests else [getattr(each, "request", None) for each in step.actions]
    there = {each.instrument for each in message.scene.held if each.request in requests}
    return bool(named and there) and named.isdisjoint(there)


def _is_whole(step: Step) -> bool:
    wish = step.wish
    is_a_slot = wish.instruments and wish.when.has_day and wish.when.start
    is_news = wish.intent == "fault" or not (wish.tags - {"news", "cued", "question"})
    return bool(step.actions and wish.doubt < Doubt.UNSURE and ((step.is_cued and not is_news) or is_a_slot))


def last_order(message: Message) -> Step | None:
    """ "Is the Nikon free then? If so, I'll take it". The sentences before the order are the talk that led to it."""
    stops = [each for each in message.tokens[1:-1] if each.text in ".?!;" and not message.is_cut]
    stops = [each for each in stops if not re.match("[A-Za-z0-9]", message.text[each.end :])]  # As in a file's name.
    for stop in stops[-_MOST_PAUSES:]:
        talk = message.part(0, stop.end)
        if (scene := _after(talk)) is None:
            return None
        for step in best_steps(Message(message.whole[stop.end :], scene))[:1]:
            # Which booking it would repeat or change is not known.
            is_a_repeat = (step.wish.has("same") and scene.memory.wish is None) or (
                step.wish.intent == "move" and step.wish.pointer == Pointer()
            )
            if step.wish.has("sure") and _is_an_order(step) and step.wish.doubt < Doubt.UNSURE and not is_a_repeat:
                return replace(step, wish=step.wish.doubting(Doubt.SLIGHT))
    return None


def _is_an_order(step: Step) -> bool:
    return bool(step.actions) and not only_reads(step) and step.wish.intent != "fault"


def _after(talk: Message) -> Scene | None:
    """As if that had been a message of its own. None if it is an order too, or may take back what follows."""
    scene, read = talk.scene, best_steps(talk)[:1]
    is_an_order = any(each.is_cued and _is_an_order(each) and not each.wish.doubt for each in read)
    if is_an_order or _is_a_stray(talk, read) or has_any(talk.tokens, *_SECOND_THOUGHTS, "request"):
        return None
    named = details_from(talk.tokens, scene)
    day = named.when.only_day
    asked = next((each.wish for each in read if only_reads(each)), None)
    wish = asked or Wish(intent="", instruments=named.instruments, people=named.people, when=day)
    stored = asked.stored() if asked else scene.memory.wish
    before = Memory(last="talk") if wish.instruments else scene.memory  # "It" is now that instrument.
    return replace(
        scene, memory=before.model_copy(update={"subject": subject_after(wish, None, scene), "wish": stored})
    )


def _is_a_stray(talk: Message, read: list[Step]) -> bool:
    """Whether it is a loose piece of the order: "Tomorrow! HPLC Monday 2-4" has two days."""
    rest = [each for each in talk.tokens if not each.has(*HARMLESS)]
    kinds = (*FACTS, *QUALIFIERS, *OF_TIME, "negation", "retraction")
    if rest and all(each.has(*kinds) and (each.has("not") or not each.has("no")) for each in rest):
        return True
    return has_any(talk.tokens, *FACTS) and not (any(map(only_reads, read)) or any(map(is_of_substance, talk.tokens)))


def question_before(message: Message) -> list[Action]:
    """ "What does the sorter cost? Book it for Monday 2-4" is owed an answer too. "Is it free?" needs none."""
    mark = next((each for each in message.tokens[:-2] if each.has("question")), None)
    for step in best_steps(message.part(0, mark.end))[:1] if mark else ():
        if step.wish.has("sure") and only_reads(step) and step.is_for(message.scene.role):
            is_about_time = step.wish.intent == "free" and len(set(values(message.tokens, "instrument"))) < 2
            return [] if is_about_time else step.actions
    return []
