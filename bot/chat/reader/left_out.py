"""The last check on a reading: does the message hold two orders, of which it would drop one?"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from bot.chat.grammar.intent import Checked, Doubt, Wish
from bot.chat.grammar.message import COURTESY, Message
from bot.chat.grammar.reading import Say, Scene
from bot.chat.grammar.tokens import has_any
from bot.chat.reader import gate
from bot.chat.reader.going_on import scene_after
from bot.chat.reader.ranking import best_steps, likeliest_steps, steps_by_sentences
from bot.chat.reader.steps import BY_NAME, READS, Step, only_reads
from ledger.booking.desk import DeclineRequest
from ledger.core.callers import Role
from ledger.core.tools import Action
from ledger.core.values import UserText

_MOST_JOINTS = 8
_TROUBLES = ("fault", "outage")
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
    """Reads back both orders, or else the one. None if the step drops nothing."""
    if step.wish.intent == "cancel" and step.wish.doubt < Doubt.DENIED and (joint := _other_time_at(message)):
        first = best_steps(message.part(0, joint))[:1]
        alone = next((each for each in first if each.wish.intent == "cancel" and each.outcome), step)
        alone = replace(alone, wish=alone.wish.doubting())
        return gate.judge(_checked(_both(message, joint) or alone), message.scene)
    scene, orders = message.scene, list(_orders(message, step))
    done = _done(step.wish, step.actions)
    dropped = next((each for each, _ in orders if done.isdisjoint(each.intent.actions)), None)
    if dropped is None or len({each.wish.intent for each, _ in orders}) < 2:
        return None
    if len(orders) == 2 and (both := _both(message, orders[1][1])):
        return gate.judge(_checked(both), scene)
    if not step.actions:
        return None  # Its reply says what it is about, and changes nothing.
    return gate.judge(_checked(step), scene)  # And `unheeded` names the other.


def unheeded(message: Message, wish: Wish, actions: Sequence[Action]) -> Say | None:
    """Names what may be only a reason, or may be wanted too: "the sorter is down until Friday, decline R7"."""
    scene, done = message.scene, _done(wish, actions)
    if wish.intent == "cancel" and _other_time_at(message):
        return _not_done("move")
    if (wish.people or wish.pointer.people) and (name := next(_strangers(message), None)):
        return Say("ask.unknown_name", {"name": UserText(name)}, outcome="info")
    refuses = any(one.has("but") and two.has("not", "no") for one, two in pairwise(message.tokens))
    if wish.intent == "approve" and (refuses or message.fit_of("decline").is_cued) and DeclineRequest not in done:
        return _not_done("decline")  # "Tom can have the confocal but not the qPCR".
    parts = (
        [each for each, _ in _parts(message, len(message.text))] if done and wish.tags and not message.purpose else []
    )
    found = [(part, each) for part in parts for each in _readings(part)]
    commands = {part for part, each in found if _opens_with_its_verb(each)}
    for part, each in found:
        is_more = _opens_with_its_verb(each) and (
            part.tokens[0].has("and") or (len(commands) > 1 and _names_something(each, part))
        )
        is_news = wish.intent not in _TROUBLES and _is_new_trouble(each, scene)
        if (is_more or is_news) and done.isdisjoint(each.intent.actions):
            has_an_end = is_news and scene.role is Role.DESK and "day" in part.entities
            return _not_done("outage" if has_an_end else each.wish.intent)
    return _unread_order(parts, wish, actions)


def _strangers(message: Message) -> Iterator[str]:
    """Names that are listed with a member's, and are nobody's: "Zoe and Omar"."""
    for one, joint, two in zip(*(message.tokens[each:] for each in range(3)), strict=False):
        for name, member in ((one, two), (two, one)) if joint.has("and") else ():
            if member.has("person") and name.has("unknown") and name.has("capital") and not name.has("person", "group"):
                yield message.text[name.start : name.end]


def _unread_order(parts: Sequence[Message], wish: Wish, actions: Sequence[Action]) -> Say | None:
    """Beside the part that was carried out, one that opens as an order does, but is none that the reader knows."""
    covered = (wish.intent, *_COVERS.get(wish.intent, ()))
    own = [each for each in parts if any(each.fit_of(name).is_cued for name in covered)]
    others = (
        each
        for each in parts
        if each not in own and all(it.sentence.tag != "say" for it in each.fit_of(wish.intent).found)
    )
    unread = [each for each in others if each.fit_of("an_order").tags]
    if not (own and unread and len(actions) == 1) or wish.dates.skipped or wish.has("but"):
        return None
    return Say("ask.left_out", {"words": UserText(unread[0].text.strip(" ,，.。;"))}, outcome="info")


def _other_time_at(message: Message) -> int | None:
    """Where a later part asks for another time: "…, and Friday instead", "…, the 20th moves to Thursday"."""
    for part, start in _parts(message, len(message.text)) if message.scene.role is Role.PROPOSER else ():
        asks = not part.fit_of("move").tags.isdisjoint(("say", "instead")) and not part.fit_of("cancel").is_cued
        if start and asks and has_any(part.tokens, "day", "time") and not has_any(part.tokens, "past_tense"):
            return start
    return None


def _is_new_trouble(step: Step, scene: Scene) -> bool:
    known = {*scene.faulty, *(each.instrument for each in scene.outages if each.slot.start <= scene.now)}
    is_whole = (step.actions or isinstance(step.outcome, Checked)) and step.wish.doubt < Doubt.UNSURE
    is_theirs = step.wish.intent in _TROUBLES and step.is_for(scene.role) and not step.wish.has("learned")
    return bool(is_theirs and is_whole and known.isdisjoint(step.wish.instruments))


def _not_done(intent: str) -> Say:
    return Say("ask.one_at_a_time", {"meaning": Say(f"meaning.{intent}")}, outcome="info")


def _done(wish: Wish, actions: Sequence[Action]) -> set[type[Action]]:
    also = (*["cancel"] * bool(wish.dates.skipped), *["recharge"] * bool(wish.account))  # "…, and skip the 21st".
    covered = (BY_NAME[each].actions for each in (wish.intent, *_COVERS.get(wish.intent, ()), *also) if each in BY_NAME)
    return set(map(type, actions)).union(*covered) - READS


def _parts(message: Message, stop: int) -> Iterator[tuple[Message, int]]:
    marks = [each.start for each in message.tokens[1:-1] if each.has(*_JOINTS)] or _where_a_move_begins(message)
    joints = [each for each in marks if each < stop]
    for start, end in pairwise([0, *joints[:_MOST_JOINTS], stop]) if joints else ():
        if (part := message.part(start, end)).tokens:
            yield part, start


def _where_a_move_begins(message: Message) -> list[int]:
    """People leave the mark out. A move begins with its verb, or with the day before that, as in 26号改到27号."""
    found = (each for each in message.fit_of("move").found if each.sentence.tag == "say" and each.sentence.triggers)
    verb = min((place for each in found for place in message.tokens_in(each.places)), default=0)
    verb -= message.entities[:verb].count("day") > 1 and message.entities[verb - 1] == "day"
    return [message.tokens[verb].start] if "day" in message.entities[:verb] and message.fit_of("cancel").is_cued else []


def _readings(part: Message) -> list[Step]:
    found = (*likeliest_steps(part)[:1], *steps_by_sentences(part)[:1])
    return [each for each in found if each.is_cued and each.wish.doubt < Doubt.DENIED and not only_reads(each)]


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
    for part, start in _parts(message, stop):
        for each in _readings(part):
            # These two count in any words, as the one can't be taken back and the other stops the charge.
            cancels = each.wish.intent == step.wish.intent == "cancel"
            ends = each.wish.intent == "done" and bool(each.actions) and "instrument" in part.entities
            if cancels or ends or (_opens_with_its_verb(each) and _names_something(each, part)):
                yield each, start
                break


def _opens_with_its_verb(step: Step) -> bool:
    """ "Block the sorter", but not "I need it"."""
    assert step.said is not None
    part = step.said.message
    opening = next((at for at, each in enumerate(part.tokens) if not each.has(*_BEFORE_A_VERB)), 0)
    is_a_verb = not (part.entities[opening] or part.tokens[opening].has(*_NO_VERBS))
    is_cue = part.tokens[0].has("and") if step.wish.has("learned") else opening in part.tokens_in(step.said.fit.places)
    return is_a_verb and is_cue and step.wish.intent not in ("fault", "undo") and step.is_for(part.scene.role)


def _names_something(step: Step, part: Message) -> bool:
    return bool(set(part.entities) - {None, "length"}) or step.wish.has("whose") or step.wish.intent == "reminders"


def _both(message: Message, joint: int) -> Step | None:
    """The second is read as if the first had been a message of its own."""
    scene = message.scene
    for one in best_steps(message.part(0, joint))[:1]:
        after = scene_after(one, scene)
        for two in best_steps(Message(message.whole[joint:], after))[:1]:
            there = scene.dates_of(after.memory.request)
            is_another = any(getattr(each, "request", None) not in (None, after.memory.request) for each in two.actions)
            is_in_its_place = two.wish.intent in ("book", "move") and len(there) == 1 and not is_another
            if one.wish.intent == "cancel" and is_in_its_place:
                # "Cancel it and book Friday instead" loses nothing until the new time is approved.
                onto = () if there[0].instrument in two.wish.instruments else two.wish.instruments
                move = Wish(intent="move", requests=(there[0].request,), instruments=onto, when=two.wish.when)
                if (step := Step.of(move.doubting(), scene)).outcome is not None:
                    return step
            if one.actions and two.actions and not (only_reads(one) or only_reads(two)):
                return Step(one.wish, [*one.actions, *two.actions])
    return None
