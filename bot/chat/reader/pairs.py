"""Two orders in one message. No part is dropped in silence."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import takewhile

from bot.chat.grammar.details import details_from
from bot.chat.grammar.intent import Doubt, Question, Wish
from bot.chat.grammar.leaning import CERTAIN, leaning_of
from bot.chat.grammar.message import Message
from bot.chat.grammar.reading import Say, Scene
from bot.chat.grammar.times.calendar import coming
from bot.chat.grammar.times.when import When
from bot.chat.grammar.tokens import has_any, values
from bot.chat.reader import gate
from bot.chat.reader.going_on import scene_after
from bot.chat.reader.ranking import likeliest_steps, steps_by_sentences
from bot.chat.reader.steps import Step, only_reads
from ledger.core.callers import Role

_FARTHEST_JOINT = 40  # In tokens.
_REPEATED = ("request", "time", "instrument", "person")  # Found twice, they may belong to two orders.


def two_orders(message: Message, whole: Step | None) -> Step | None:
    """ "Cancel R3 and book the HPLC on Monday 2-4" does both."""
    scene = message.scene
    reason = whole.said.remarks[0][0] if whole and whole.said and whole.said.is_marked else _FARTHEST_JOINT
    for one, two, is_joined in _halves(message, min(reason - 1, _FARTHEST_JOINT)):
        if _is_one_order(message, one, two, is_joined):
            continue
        if one.said and one.said.is_explained and two.said and not any(two.said.message.entities):
            return replace(whole, wish=whole.wish.doubting()) if whole else None  # It may be part of the reason.
        if two.wish.has("whose") and one.wish.people and not (two.wish.pointer.people or two.wish.requests):
            two = Step.of(two.wish.pointing_at(people=one.wish.people), scene, two.said)
        if one.wish.intent == two.wish.intent == "book" and not one.wish.when.has_day and two.wish.when.has_day:
            days = two.wish.when.only_day  # "A 9-10 and B 2-4 on Friday".
            one = Step.of(one.wish.but(when=days.updated(one.wish.when)), scene, one.said)
        if two.wish.intent == "book":
            if two.wish.has("same", "again") and one.wish.intent != "book":
                continue
            own = _without_older_talk(two, scene) if one.wish.intent == "book" else two.wish
            two = Step.of(_completed_by(one.wish, own, message), scene, two.said)
        about = [{getattr(it, "request", None) for it in each.actions} for each in (one, two)]
        if (one.wish.intent, two.wish.intent) == ("move", "recharge") and about[0] == about[1]:
            one = Step.of(one.wish.but(account=message.account), scene, one.said)  # One change, and not two.
            return replace(one, wish=one.wish.doubting())
        if two.wish.account and one.wish.intent == "book" and not one.wish.account:
            is_for_both = has_any(message.words, "both", "all", "everything")
            one = Step.of(one.wish.but(account=two.wish.account), scene, one.said) if is_for_both else one
            two = two if is_for_both else replace(two, wish=two.wish.doubting())
        actions = [*one.actions, *(each for each in two.actions if each not in one.actions)]
        if one.actions and two.actions and one.actions != two.actions:
            each_runs = not any(isinstance(gate.judge(each, scene)[0], Say) for each in (one, two))
            is_plain = each_runs and not (about[0] & about[1]) - {None}
            return Step(one.wish.tagged("shown") if is_plain else one.wish.doubting(), actions)
        is_another = two.wish.intent != one.wish.intent if two.is_cued else bool(two.wish.instruments)
        if (
            is_another
            and any(isinstance(each.outcome, Question) for each in (one, two))
            and (one.actions or not one.is_cued)
        ):
            alone = whole if whole and whole.said and whole.said.is_explained else one
            return replace(alone, wish=alone.wish.doubting())
    return None


def _is_one_order(message: Message, one: Step, two: Step, is_joined: bool) -> bool:
    """Whether one half only explains, repeats or completes the other."""
    first, second = one.wish, two.wish
    return bool(
        only_reads(one)
        or (only_reads(two) and not (is_joined and two.is_cued))
        or _is_far_fetched(two)
        or (_is_only_news(one) and two.is_cued and second.intent != first.intent)
        # "The engineer comes on Tuesday, block it 9-1".
        or (_is_only_news(one) and second.intent == "outage" and not second.when.has_day)
        # "Give mine to Tom, and I'll take his".
        or (first.intent == "give" != second.intent and message.fit_of("swap").is_cued)
        or ((first.intent, second.intent) == ("offboard", "cancel") and not second.pointer.people)
        or (second.intent == "fault" and leaning_of(message).to(first.intent, CERTAIN))
        or (first.intent == second.intent and first.instruments == second.instruments != () and not second.when.start)
    )


def _without_older_talk(second: Step, scene: Scene) -> Wish:
    """What a second booking lacks, or calls the same, comes from the first."""
    wish, said = second.wish, second.said
    if said is None:
        return wish
    own = details_from(said.message.tokens, scene)
    if wish.has("same", "again"):
        wish = wish.but(instruments=own.instruments, when=own.when, tags=wish.tags - {"same", "again"})
    if said.fit.named:
        return wish
    if wish.when.start and not own.when.has_time:
        return wish.but(when=own.when).doubting()
    return wish if own.when.has_day else wish.but(when=wish.when.without_day)


def _completed_by(first: Wish, booking: Wish, message: Message) -> Wish:
    was = first.when if first.when != When() else first.pointer.when
    when = booking.when if booking.when.has_day else booking.when.but(days=was.days)
    when = when if when.has_time else was.updated(when)
    if when.weekday_only and was.days and not was.weekday_only and when.days[0] < was.days[0]:
        # "Next week, Wednesday 9-1 and Friday 2-4".
        when = when.but(days=(coming(when.days[0].weekday(), was.days[0]),), weekday_only=False)
        booking = booking if any(each.stretch for each in values(message.tokens, "day")) else booking.doubting()
    instruments = booking.instruments or first.instruments or first.pointer.instruments
    return booking.but(instruments=instruments, when=when).doubting(Doubt.NONE if when.has_day else Doubt.UNSURE)


def _is_only_news(step: Step) -> bool:
    """ "The engineer comes on Thursday. Move Raj's booking" orders no outage."""
    is_hearsay = step.wish.intent == "fault" and not step.wish.has("sure", "form")
    return is_hearsay or (step.wish.intent == "outage" and not step.wish.has("say"))


def _is_far_fetched(step: Step) -> bool:
    """ "…and Friday's sorter. My incubator died" reports no fault, and "…, so I can't sort" cancels nothing."""
    if step.wish.intent == "cancel" and (step.wish.has("learned") or not step.wish.has("say")):
        return True
    return step.wish.intent == "fault" and step.said is not None and len(step.said.message.clauses) > 1


def _halves(message: Message, farthest: int) -> Iterator[tuple[Step, Step, bool]]:
    """The readings on both sides of each place where a second order may begin, and whether a word joins them."""
    tokens, scene = message.tokens, message.scene
    cues = (each for fit in message.fits.values() for each in fit.found if each.sentence.triggers)
    starts = {min(message.tokens_in(each.places), default=0) for each in cues if scene.role is Role.DESK}
    orders = {each for each in starts if each and not message.entities[each]}  # Where a sentence begins with a word.
    for index, token in list(enumerate(tokens[1:-1], 1))[: max(farthest, 0)]:
        left, right = tokens[:index], tokens[index + 1 :]
        both = any(has_any(left, kind) and has_any(right, kind) for kind in _REPEATED)
        is_joined = token.has("joint", "and") and any(index == clause[0] for clause in message.clauses)
        is_joined |= token.has("break") and right[0].has("also") and not right[0].has("everything")
        is_joined |= token.has("and", "but") and index + 1 in orders
        if not (is_joined or (token.has("break", "and", "joint") and both)):
            continue
        if (
            token.has("and")
            and left[-1].has("person")
            and right[0].has("person")
            and not has_any(right[1:2], "possessive")
        ):
            continue
        since_a_fact = list(takewhile(lambda each: not each.has(*_REPEATED), reversed(left)))
        is_set_against = has_any((*left[-1:], *right[:3]), "correction", "not", "or")
        if (is_set_against or has_any(since_a_fact, "correction")) and not has_any(right[:3], "to", "for"):
            continue
        steps = _half(message.part(0, token.start))
        points_back = steps and not only_reads(steps[0]) and has_any(right, "pronoun", "same", "third")
        steps += _half(Message(message.text[token.end :], scene_after(steps[0], scene) if points_back else scene))
        ours = [each for each in steps if each.wish.doubt < Doubt.DENIED and each.is_for(scene.role)]
        if len(ours) == 2 and all(
            each.is_cued or (each.wish.when.has_time and each.wish.doubt <= Doubt.SLIGHT * each.wish.has("sure"))
            for each in ours
        ):
            yield ours[0], ours[1], is_joined


def _half(message: Message) -> list[Step]:
    """A reason leans to an order as often as not, so with no sentence it needs to be sure, and to name something."""
    sure = [
        each
        for each in likeliest_steps(message)
        if each.wish.has("sure") and each.actions and each.wish.intent != "fault"
    ]
    is_named = any(message.entities.count(each) for each in ("instrument", "person")) or "day" in message.entities
    is_an_order = sure and (not sure[0].wish.has("learned") or leaning_of(message).odds >= CERTAIN)
    return (sure if is_named and is_an_order else steps_by_sentences(message))[:1]
