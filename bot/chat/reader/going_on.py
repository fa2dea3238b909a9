"""What a message takes from the talk before it.

`with_the_last` and `with_that_day` follow words that point back, such as "it" or "that morning", before an intent sees
the wish. `with_answers` then supplies what the intent would still ask for: "ok, 1 to 3 then".
"""

from dataclasses import replace
from datetime import datetime, timedelta
from itertools import pairwise

from bot.chat.grammar.intent import Doubt, Draft, Intent, Pointer, Question, Wish
from bot.chat.grammar.leaning import (
    leaning_of,
)
from bot.chat.grammar.message import Message
from bot.chat.grammar.pointing import describes
from bot.chat.grammar.reading import Memory, Scene, Subject
from bot.chat.grammar.said import Said
from bot.chat.grammar.times.repeats import Repeat
from bot.chat.grammar.times.slots import as_said
from bot.chat.grammar.times.when import Day, When
from bot.chat.grammar.tokens import has_any
from bot.chat.reader.steps import BY_NAME, Step
from ledger.booking.requests.tools import ProposeBooking
from ledger.core.values import RequestId, Slot

_ASK_FOR_TIME = ("book", "book_for", "wait", "outage")
_POINT_BACK = ("pronoun", "same", "sequel", "particle")


def last_wish(scene: Scene) -> Wish | None:
    last = Wish.last(scene)
    return last if last and last.intent in BY_NAME else None


def was_refused(scene: Scene) -> bool:
    """Whether the last message asked for time, and got none."""
    memory, last = scene.memory, last_wish(scene)
    is_new = last is not None and last.intent in ("book", "series", "book_for") and not memory.request
    is_new |= last is not None and last.intent == "move"
    return memory.last == "talk" and (is_new or memory.refused is not None)


def with_subject(memory: Memory, scene: Scene) -> Memory:
    after = replace(scene, memory=memory)
    wish = last_wish(after) or (draft.wish if (draft := Draft.of(after)) else None)
    kept = scene.memory.subject if memory.last == "talk" else Subject()
    subject = subject_after(wish, memory.request, scene) if wish else kept
    return memory.model_copy(update={"subject": subject, "listed": _listed_after(wish, scene)})


def _listed_after(wish: Wish | None, scene: Scene) -> Subject | None:
    if wish and wish.intent == "queue":
        narrowed = Subject(instruments=wish.instruments, when=wish.when, people=wish.people)
        return narrowed if narrowed != Subject() else None
    intent = wish and BY_NAME.get(wish.intent)
    goes_on = not (wish and intent) or (intent.topic == "requests" and wish.pointer == Pointer())
    return scene.memory.listed if goes_on else None


def subject_after(wish: Wish, request: RequestId | None, scene: Scene) -> Subject:
    """What it names takes the place of what was named before. Another instrument begins another subject."""
    there = tuple(each.instrument for each in scene.dates_of(*wish.requests, request)[:1])
    instruments = wish.instruments or there or wish.pointer.instruments
    old = scene.subject if set(instruments) <= set(scene.subject.instruments) else Subject()
    when = When(days=wish.pointer.when.days).updated(wish.when) if wish.when != When() else wish.pointer.when
    return Subject(
        instruments=instruments or old.instruments,
        when=when if when.has_day and (when.has_time or when.days[:1] != old.when.days[:1]) else old.when.updated(when),
        people=wish.people or wish.pointer.people or old.people,
    )


def scene_after(step: Step, scene: Scene) -> Scene:
    """For the rest of a message, as if that step had been a message of its own."""
    request = getattr(step.actions[0], "request", None) if len(step.actions) == 1 else None
    subject = subject_after(step.wish, request, scene)
    return replace(scene, memory=Memory(wish=step.wish.stored(), subject=subject, request=request, last="change"))


def with_the_last(wish: Wish, said: Said, intent: Intent) -> Wish:
    """ "Take it out of service", and "book it" after "is it free at 2?"."""
    draft = Draft.of(said.message.scene) if has_any(said.core, "also", "sequel") else None
    if (
        not (last := last_wish(said.message.scene) or (draft and draft.wish))
        or intent.points
        or intent.name == "move"
        or wish.requests
        or wish.ids
    ):
        return wish
    if wish.has("same_account") and not wish.account:
        wish = wish.but(account=last.account)
    is_beside_it = (
        wish.has("same")
        and wish.instruments
        and not set(wish.instruments) & set(last.instruments)
        and last.when.start
        and "like" not in said.fit.named
    )
    if intent.name == last.intent == "book" and (is_beside_it or _is_as_refused(wish, said)):
        when, instruments = last.when.updated(wish.when), wish.instruments or last.instruments
        return wish.but(when=when, instruments=instruments, tags=wish.tags - {"same"})
    tokens, looked = said.core, last.intent in ("free", "timetable", "rules", "faults", "trainings")
    if "person" in intent.takes and not wish.people and has_any(tokens, "third"):
        wish = wish.but(people=last.people or last.pointer.people)
    points_back = wish.has("follows", "it") or (has_any(tokens, "pronoun", "same") and not wish.has("but"))
    if intent.name == "queue" and wish.people and not wish.has("follows"):
        return wish  # "The Patel lab's ones that are waiting".
    if (
        intent.name == "outage"
        and points_back
        and not (wish.instruments or wish.when.has_day)
        and last.intent in ("free", "timetable")
        and wish.dates == Repeat()
    ):
        wish = wish.but(when=wish.when.but(days=last.when.days), dates=Repeat(dates=last.when.days[:1]))
    asks_for_time = looked and (intent.name in ("book", "wait", "book_for") or wish.has("follows"))
    if asks_for_time and (not wish.when.has_day or not wish.instruments):
        fits = not wish.instruments or wish.has("follows") or set(wish.instruments) <= set(last.instruments)
        takes_its_day = not wish.instruments or (last.intent == "free" and bool(wish.when.start))
        was = last.when if points_back or wish.when == When() or not last.when.start else When(days=last.when.days)
        was = was.but(part=None, minutes=None if wish.when.end else was.minutes) if wish.when.start else was
        wish = wish.but(when=was.updated(wish.when)) if fits and (points_back or takes_its_day) else wish
    adds_another = last.intent == intent.name == "book" and (has_any(tokens[:1], "and") or has_any(tokens, "also"))
    is_that_day = last.intent == "book" and intent.name in ("book", "free") and points_back and not wish.instruments
    if (adds_another or (is_that_day and not wish.has("same", "again"))) and not wish.when.has_day:
        wish = wish.but(when=wish.when.on_day_of(last.when))
    points_back |= adds_another
    if "instrument" in intent.takes and not (wish.instruments or wish.near_misses) and (points_back or asks_for_time):
        wish = wish.but(instruments=last.instruments or last.pointer.instruments)
    return wish


def _is_as_refused(wish: Wish, said: Said) -> bool:
    """After a refusal, "the same time" is the one that was asked for: not the one offered, nor an older booking's."""
    is_the_same = wish.has("same") or has_any(said.core, "same")
    return is_the_same and "like" not in said.fit.named and was_refused(said.message.scene)


def with_that_day(wish: Wish, said: Said) -> Wish:
    """ "That morning" and "from that day on" are on the day that was last spoken of."""
    words, was = said.message.words, said.message.scene.subject.when
    points_back = has_any(words, "that_day") or any(
        one.text == "that" and two.has("part") for one, two in pairwise(words)
    )
    if wish.intent == "free" and wish.when == When() and has_any(words[-2:], "sequel") and was.has_day:
        return wish.but(when=was)  # "Is another one free then?"
    if has_any(words, "those_days") and was.has_day and not wish.when.has_day:
        return wish.but(when=wish.when.on_day_of(was).but(stretch=was.stretch))
    if not points_back or len(was.days) != 1 or (wish.intent != "series" and "day" in said.message.entities):
        return wish
    if wish.intent == "series":
        return wish.with_dates(first=wish.dates.first or Day(dates=was.days))
    return wish if wish.when.has_day or wish.dates != Repeat() else wish.but(when=wish.when.but(days=was.days))


def as_a_second_try(step: Step, message: Message) -> Step:
    """ "I am trained now, try that again" keeps the purpose and the account of the request that was refused."""
    scene, wish, last = message.scene, step.wish, last_wish(message.scene)
    if not (last and last.intent == wish.intent == "book" and wish.when.days == last.when.days):
        return step
    is_the_same = wish.when == last.when  # Then its other words say why it may work now.
    if not (is_the_same or was_refused(scene)):
        return step
    names_work = any(each.has("for", "work", "counted") for each in message.words)
    note = (
        message.purpose or last.note or (wish.note if names_work or (message.instruments and not is_the_same) else None)
    )
    again = wish.but(note=note, account=wish.account or last.account)
    return step if again == wish or wish.instruments != last.instruments else Step.of(again, scene, step.said)


def as_a_revision(step: Step, message: Message) -> Step:
    """After a request for 1 to 4, "just 1 to 3 then" asks for no rival to it."""
    scene = message.scene
    asked = [each for each in step.actions if isinstance(each, ProposeBooking) and not each.minutes]
    if len(asked) != 1 or scene.memory.last != "change" or "instrument" in message.entities:
        return step
    if len(last := scene.dates_of(scene.memory.request)) != 1:
        return step
    slot = Slot(asked[0].start, asked[0].end)
    if last[0].instrument not in step.wish.instruments or last[0].slot == slot or not last[0].slot.overlaps(slot):
        return step
    wish = step.wish.but(intent="move", requests=(last[0].request,), instruments=(), when=as_said(slot, scene))
    return Step.of(wish.tagged("say", "cued").doubting(Doubt.SLIGHT), scene, step.said)


def with_answers(step: Step, message: Message) -> Step:
    """Its questions are answered from the talk so far, as far as they can be."""
    is_meant = step.is_cued or leaning_of(message).to(step.wish.intent)
    is_for_today = step.wish.intent in ("book", "book_for") and step.actions and not step.wish.when.has_day
    if is_meant and is_for_today and "instrument" not in message.entities:  # With no day, it would be for today.
        return Step.of(_filled_in(step.wish, "day", message), message.scene, step.said)
    if not (is_meant and isinstance(step.outcome, Question)):
        return step
    wish = _filled_in(step.wish, step.outcome.about, message)
    if wish == step.wish:
        return step
    further = Step.of(wish, message.scene, step.said)
    is_no_better = further.outcome is None or (
        isinstance(further.outcome, Question) and further.outcome.about == step.outcome.about
    )
    return step if is_no_better else with_answers(further, message)


def _filled_in(wish: Wish, about: str, message: Message) -> Wish:
    """With what the talk has of the thing that would otherwise be asked for."""
    subject, words = message.scene.subject, message.words
    is_the_same = bool(subject.instruments) and set(wish.instruments) <= set(subject.instruments)
    if about == "instrument" and not wish.near_misses and not has_any(words, "near_miss"):
        named = tuple(each for each in subject.instruments if each in (wish.instruments or subject.instruments))
        # After a booking, "I'll prep my samples Friday 1-3" has neither a verb nor an instrument.
        is_talk = wish.doubt and not (wish.has("cued") or wish.instruments) and message.scene.memory.last == "change"
        there = wish.but(instruments=named).doubting(Doubt.UNSURE if is_talk else Doubt.NONE)
        return _on_the_subjects_day(there, subject) if named else wish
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
    if wish.intent == "move" and about == "time" and wish.when == When():
        return _to_there(wish, subject, message)
    if wish.intent not in _ASK_FOR_TIME or not (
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
    return _on_the_subjects_day(wish, subject) if about == "day" and wish.when.has_time else wish


def _offered_length(wish: Wish, scene: Scene) -> int | None:
    """ "I'll take it at 11" names the slot that was offered by its start."""
    given = scene.memory.offer.arguments if scene.memory.offer else {}
    if not (wish.intent == "book" and wish.when.start and {"instrument", "start", "end"} <= given.keys()):
        return None
    slot = Slot(*(datetime.fromisoformat(str(given[each])) for each in ("start", "end")))
    is_it = describes(wish, str(given["instrument"]), slot, scene)
    return slot.length // timedelta(minutes=1) if is_it else None


def _on_the_subjects_day(wish: Wish, subject: Subject) -> Wish:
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
