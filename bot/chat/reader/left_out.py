"""The last check on a reading: does the message hold two orders, of which it would drop one?"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from bot.chat.grammar.intent import Checked, Doubt, Wish
from bot.chat.grammar.message import COURTESY, Message
from bot.chat.grammar.reading import Memory, Say
from bot.chat.grammar.tokens import has_any
from bot.chat.reader import gate
from bot.chat.reader.going_on import subject_after
from bot.chat.reader.ranking import best_steps, likeliest_steps, steps_by_sentences
from bot.chat.reader.steps import BY_NAME, READS, Step, only_reads

_MOST_JOINTS = 8
_JOINTS = ("and", "joint", "sequel", "break")
_NO_VERBS = ("subject", "my", "negation", "same", "correction")
_BEFORE_A_VERB = (*_JOINTS, *COURTESY, "also")
# An order, and those that it takes care of.
_COVERS = {
    "offboard": ("cancel", "untrain"),
    "close_lab": ("cancel", "outage"),
    "outage": ("cancel", "announce"),
    "move": ("neighbour",),
    "series": ("book",),
    "experiment": ("book",),
    "give": ("cancel",),
    "swap": ("give", "move", "book"),
    "done": ("cancel",),
    "decline": ("move",),  # "No, move it to Monday" is advice.
    "grant": ("quota", "limit", "approve"),
}


def with_all_orders(message: Message, step: Step) -> gate.Verdict | None:
    """Reads back both orders, or else the one, and names the other. None if the step drops nothing."""
    scene, orders = message.scene, list(_orders(message, step))
    covered = (BY_NAME[each].actions for each in (step.wish.intent, *_COVERS.get(step.wish.intent, ())))
    done = set(map(type, step.actions)).union(*covered) - READS
    dropped = next((each for each, _ in orders if done.isdisjoint(each.intent.actions)), None)
    if dropped is None or len({each.wish.intent for each, _ in orders}) < 2:
        return None
    if len(orders) == 2 and (both := _both(message, orders[1][1])):
        return gate.judge(_checked(both), scene)
    if not step.actions:
        return None  # Its reply says what it is about, and changes nothing.
    say, memory = gate.judge(_checked(step), scene)
    assert isinstance(say, Say)
    meaning = Say(f"meaning.{dropped.wish.intent}")
    return replace(say, understood=Say("ask.one_at_a_time", {"meaning": meaning})), memory


def _checked(step: Step) -> Step:
    return replace(step, outcome=Checked(step.actions[0], step.actions[1:])) if step.actions else step


def _orders(message: Message, step: Step) -> Iterator[tuple[Step, int]]:
    """Each part that is an order by itself, and where it starts. After a colon or a "because", all is a reason."""
    tokens, said, stop = message.tokens, step.said, len(message.text)
    only_looks = step.actions and all(map(gate.only_reads, step.actions))
    if only_looks or step.wish.doubt is Doubt.DENIED or has_any(tokens, "if"):
        return
    if said and said.is_marked and said.message is message:
        stop = tokens[said.remarks[0][0]].start
    joints = [each.start for each in tokens[1:-1] if each.has(*_JOINTS) and each.start < stop]
    for start, end in pairwise([0, *joints[:_MOST_JOINTS], stop]) if joints else ():
        part = Message(message.text[start:end], message.scene)
        readings = (*likeliest_steps(part)[:1], *steps_by_sentences(part)[:1])
        cancels = not start and step.wish.intent == "cancel"  # In any words, as it can't be taken back.
        if order := next(
            (each for each in readings if _commands(each) or (cancels and each.wish.intent == "cancel")), None
        ):
            yield order, start


def _commands(step: Step) -> bool:
    """It opens with its verb, and names something: "block the sorter", but neither "I need it" nor "update it"."""
    if not (step.said and step.is_cued) or only_reads(step) or step.wish.intent in ("fault", "undo"):
        return False
    part = step.said.message
    opening = next((at for at, each in enumerate(part.tokens) if not each.has(*_BEFORE_A_VERB)), 0)
    is_a_verb = not (part.entities[opening] or part.tokens[opening].has(*_NO_VERBS))
    is_cue = part.tokens[0].has("and") if step.wish.has("learned") else opening in part.tokens_in(step.said.fit.places)
    is_named = (
        any(each not in (None, "length") for each in part.entities)
        or step.wish.has("whose")
        or step.wish.intent == "reminders"
    )
    return is_a_verb and is_cue and is_named and step.wish.doubt < Doubt.DENIED and step.is_for(part.scene.role)


def _both(message: Message, joint: int) -> Step | None:
    """The second is read as if the first had been a message of its own."""
    scene = message.scene
    for one in best_steps(Message(message.text[:joint], scene))[:1]:
        request = getattr(one.actions[0], "request", None) if len(one.actions) == 1 else None
        subject = subject_after(one.wish, request, scene)
        after = replace(scene, memory=Memory(wish=one.wish.stored(), subject=subject, request=request, last="change"))
        for two in best_steps(Message(message.whole[joint:], after))[:1]:
            there = scene.dates_of(request)
            if one.wish.intent == "cancel" and two.wish.intent in ("book", "move") and len(there) == 1:
                # "Cancel it and book Friday instead" loses nothing until the new time is approved.
                onto = () if there[0].instrument in two.wish.instruments else two.wish.instruments
                move = Wish(intent="move", requests=(there[0].request,), instruments=onto, when=two.wish.when)
                return Step.of(move.doubting(), scene)
            if one.actions and two.actions and not (only_reads(one) or only_reads(two)):
                return Step(one.wish, [*one.actions, *two.actions])
    return None
