"""A message that goes on with the talk takes from it what it lacks: "ok, 1 to 3 then"."""

from dataclasses import replace
from datetime import datetime, timedelta

from bot.chat.grammar.intent import Doubt, Draft, Intent, Wish
from bot.chat.grammar.message import Message
from bot.chat.grammar.pointing import describes
from bot.chat.grammar.reading import Memory, Scene, Subject
from bot.chat.grammar.times.when import When
from bot.chat.grammar.tokens import has_any
from bot.chat.reader.wishes import last_wish, was_refused
from ledger.core.values import RequestId, Slot

_ASK_FOR_TIME = ("book", "book_for", "wait", "outage")
_POINT_BACK = ("pronoun", "same", "sequel", "particle")


def with_subject(memory: Memory, scene: Scene) -> Memory:
    after = replace(scene, memory=memory)
    wish = last_wish(after) or ((draft := Draft.of(after)) and draft.wish)
    kept = scene.memory.subject if memory.last == "talk" else Subject()
    return memory.model_copy(update={"subject": subject_after(wish, memory.request, scene) if wish else kept})


def subject_after(wish: Wish, request: RequestId | None, scene: Scene) -> Subject:
    """What it names takes the place of what was named before. Another instrument begins another subject."""
    meant = {*wish.requests, request} - {None}
    there = tuple(each.instrument for each in scene.held if each.request in meant)[:1] if meant else ()
    instruments = wish.instruments or there or wish.pointer.instruments
    old = scene.subject if set(instruments) <= set(scene.subject.instruments) else Subject()
    when = When(days=wish.pointer.when.days).updated(wish.when) if wish.when != When() else wish.pointer.when
    return Subject(
        instruments=instruments or old.instruments,
        when=when if when.has_day and (when.has_time or when.days[:1] != old.when.days[:1]) else old.when.updated(when),
        people=wish.people or wish.pointer.people or old.people,
    )


def filled_in(wish: Wish, intent: Intent, about: str, message: Message) -> Wish:
    """With what the talk has of the thing that would otherwise be asked for."""
    subject, words = message.scene.subject, message.words
    is_the_same = bool(subject.instruments) and set(wish.instruments) <= set(subject.instruments)
    if about == "instrument" and not wish.near_misses and not has_any(words, "near_miss"):
        named = tuple(each for each in subject.instruments if each in (wish.instruments or subject.instruments))
        return _on_that_day(wish.but(instruments=named), subject) if named else wish
    if about == "length" and (minutes := _offered_length(wish, message.scene)):
        return wish.but(when=wish.when.but(minutes=minutes))
    if about == "person" and wish.has("whose"):
        return wish.pointing_at(people=subject.people[:1])
    if about == "person" and not wish.people and has_any(words, "third"):
        return wish.but(people=subject.people)
    if (
        about == "request"
        and not (wish.pointer.instruments or wish.instruments or wish.requests)
        and subject.instruments
    ):
        people = wish.pointer.people or subject.people
        return wish.pointing_at(instruments=subject.instruments, people=people).doubting(Doubt.SLIGHT)
    if intent.name == "move" and about == "time" and wish.when == When():
        return _to_there(wish, subject, message)
    if intent.name not in _ASK_FOR_TIME or not (
        is_the_same or has_any(words, "same", "sequel", "revise") or was_refused(message.scene)
    ):
        return wish
    if (
        about in ("day", "time")
        and not (wish.when.start or wish.when.part)
        and (has_any(words, *_POINT_BACK) or (wish.has("sure") and "day" not in message.entities))
    ):
        # What was just requested, or just refused, is not asked for again.
        is_spent = message.scene.memory.last == "change" and not any(message.entities)
        is_spent |= (
            is_the_same
            and (was_refused(message.scene) or message.scene.memory.refused is not None)
            and set(filter(None, message.entities)) == {"instrument"}
            and not has_any(words, *_POINT_BACK)
        )
        return wish.but(when=subject.when.updated(wish.when)) if subject.when.start and not is_spent else wish
    return _on_that_day(wish, subject) if about == "day" and wish.when.has_time else wish


def _offered_length(wish: Wish, scene: Scene) -> int | None:
    """ "I'll take it at 11" names the slot that was offered by its start."""
    given = scene.memory.offer.arguments if scene.memory.offer else {}
    if not (wish.intent == "book" and wish.when.start and {"instrument", "start", "end"} <= given.keys()):
        return None
    slot = Slot(*(datetime.fromisoformat(str(given[each])) for each in ("start", "end")))
    is_it = describes(wish, str(given["instrument"]), slot, scene)
    return slot.length // timedelta(minutes=1) if is_it else None


def _on_that_day(wish: Wish, subject: Subject) -> Wish:
    was = subject.when
    if wish.intent not in _ASK_FOR_TIME or wish.when.has_day or wish.dates.model_dump(exclude_defaults=True):
        return wish
    when = wish.when.in_place_of(was).on_day_of(was)
    return wish.but(when=when) if wish.when.has_time else wish


def _to_there(wish: Wish, subject: Subject, message: Message) -> Wish:
    """ "Is it free on Friday 9-11?", and then "move mine there"."""
    if message.scene.memory.last_intent not in ("free", "timetable") or not (
        subject.when.start or (subject.when.days and has_any(message.words, "same"))
    ):
        return wish
    return wish.but(when=subject.when, instruments=wish.instruments or subject.instruments)
