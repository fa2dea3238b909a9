"""Several instruments in one message, which are booked whole or not at all."""

from dataclasses import replace
from itertools import pairwise

from bot.chat.grammar.intent import Doubt, Pointer, Wish
from bot.chat.grammar.leaning import CERTAIN, leaning_of
from bot.chat.grammar.message import Message
from bot.chat.grammar.tokens import has_any
from bot.chat.reader.ranking import steps_by_sentences
from bot.chat.reader.steps import Step
from ledger.core.callers import Role
from ledger.core.values import UserText

_MOST_STEPS = 8


def one_experiment(message: Message) -> Step | None:
    """ "The sorter 9-11, then the confocal 11-1" is booked whole or not at all."""
    scene, text = message.scene, message.text
    joints = [each for each in message.tokens[1:-1] if each.has("sequel")]
    joints = joints or (
        [each for each in message.tokens if each.has("and")]
        if message.entities.count("time") == 1
        and (has_any(message.tokens[-3:], "after") or has_any(message.words[1:], "sequel"))
        else []
    )
    cue = message.tokens_in(message.fit_of("experiment").places)
    joints = [] if has_any([each for at, each in enumerate(message.tokens) if at not in cue], "correction") else joints
    is_one = joints or "experiment" in message.fits
    if (
        not is_one
        or len(joints) >= _MOST_STEPS
        or message.entities.count("instrument") < 2
        or scene.role is not Role.PROPOSER
    ):
        return None
    pauses = [each for each in message.tokens[1:-1] if each.has("break", "and") or each in joints]
    spots = [each.start for each in message.tokens if each.has("instrument")]
    between = ([it for it in pauses if one < it.start < two] for one, two in pairwise(spots))
    joints = [next((it for it in each if it in joints), each[-1]) for each in between if each]
    if not joints:
        return None
    edges = zip([0, *(each.end for each in joints)], [*(each.start for each in joints), None], strict=True)
    for token in map(message.tokens.__getitem__, cue):  # "Both or neither" is about no one step.
        text = text[: token.start] + " " * (token.end - token.start) + text[token.end :]
    apart = replace(scene, memory=scene.memory.model_copy(update={"request": None}))  # "After that" is the last step.
    parts = [each for start, stop in edges for each in steps_by_sentences(Message(text[start:stop], apart))[:1]]
    wishes = [each.wish for each in parts]
    is_each_a_booking = all(
        each.intent == "book" and each.instruments and not each.has("days", "another") for each in wishes
    )
    if len(wishes) <= len(joints) or not is_each_a_booking or len({each.instruments for each in wishes}) < 2:
        return None
    notes = "; ".join(each.note.raw for each in wishes if each.note)
    wish = Wish(
        intent="experiment",
        steps=tuple(Pointer(instruments=each.instruments, when=each.when) for each in wishes),
        note=message.purpose or (UserText(notes) if notes else None),
        account=message.account,
        doubt=max(Doubt.UNSURE if _leaves_out_a_length(each) else _doubt_of_a_step(each, message) for each in parts),
    )
    return Step.of(wish, scene)


def _doubt_of_a_step(part: Step, whole: Message) -> Doubt:
    """ "Right after" and "once they are stained" say only what the order of the steps says."""
    is_plain = leaning_of(whole).to("book", CERTAIN) and not has_any(
        whole.tokens, "retraction", "negation", "or", "before"
    )
    return (
        Doubt(max(part.wish.doubt - 1, Doubt.SLIGHT))
        if is_plain and part.wish.doubt >= Doubt.UNSURE and not part.wish.has("may_hide_a_day")
        else part.wish.doubt
    )


def _leaves_out_a_length(part: Step) -> bool:
    """ "Then an hour's gap"."""
    lengths = part.said.message.entities.count("length") if part.said else 0
    return lengths > (part.wish.when.minutes is not None and part.wish.when.end is None)
