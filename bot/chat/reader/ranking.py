"""Which of the readings that fit a message is the likeliest."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache

from bot.chat.grammar.details import FACTS
from bot.chat.grammar.intent import Checked, Doubt, Question
from bot.chat.grammar.leaning import (
    CERTAIN,
    LIKELY,
    NO_ORDER,
    SURE,
    leaning_of,
    learned_fit,
    learned_intents,
    may_move_ones_own,
)
from bot.chat.grammar.message import HARMLESS, Fit, Message, is_of_substance
from bot.chat.grammar.reading import Scene
from bot.chat.grammar.said import Said
from bot.chat.grammar.tokens import has_any
from bot.chat.reader.going_on import as_a_revision, as_a_second_try, last_wish, with_answers
from bot.chat.reader.steps import BY_NAME, ORDER, Step, is_for, only_reads
from bot.chat.reader.wishes import wish_from

_DOUBT_COSTS = {Doubt.NONE: 0, Doubt.SLIGHT: 0.25, Doubt.UNSURE: 1, Doubt.DENIED: 1.5}
_HAVE_REASONS = {"cancel", "move", "give", "swap", "faults"}


def best_steps(message: Message) -> list[Step]:
    answered = (with_answers(each, message) for each in likeliest_steps(message))
    return [as_a_revision(as_a_second_try(each, message), message) for each in answered]


def likeliest_steps(message: Message) -> list[Step]:
    """The sentences' best reading, unless the message leans to another. The better the one, the more it must lean."""
    found, leaning = steps_by_sentences(message), leaning_of(message)
    first = next((each for each in found if each.is_cued), None)
    has_no_words = not message.account and all(each.has(*HARMLESS, *FACTS, "no") for each in message.tokens)
    may_move = leaning.odds >= SURE and may_move_ones_own(message)
    if (
        leaning.odds < LIKELY
        or (has_no_words and not may_move)
        or message.scene.overheard
        or (first and first.is_for(message.scene.role) and _stands(first, found))
    ):
        return found
    agreed = [each for each in found if leaning.to(each.wish.intent)]
    if agreed and agreed[0].actions and agreed[0].wish.doubt < Doubt.UNSURE:
        return agreed[:1] if leaning.odds >= SURE else found
    is_outweighed = leaning.odds >= (LIKELY if agreed or not first else _odds_to_upset(first, message.scene))
    is_outweighed &= not (first and leaning.to("book") and not has_any(message.tokens, "day", "time"))
    others = (
        [with_answers(each, message) for each in _leaning_steps(message)]
        if is_outweighed and not leaning.to(NO_ORDER)
        else []
    )
    is_a_report = first is not None and (leaning.to(NO_ORDER) or first.wish.intent == "fault")
    is_disputed = leaning.odds >= SURE and not (agreed or is_a_report or (leaning.to("move") and not may_move))
    return _least_in_doubt(others) or [
        replace(each, wish=each.wish.doubting()) if is_disputed and each.actions and not only_reads(each) else each
        for each in found
    ]


def _odds_to_upset(step: Step, scene: Scene) -> float:
    if not step.is_for(scene.role):
        return LIKELY
    is_clean = step.said is not None and not (step.wish.doubt or step.said.remarks)
    if step.wish.doubt >= Doubt.UNSURE or not (step.actions or is_clean or step.wish.intent == "cancel"):
        return LIKELY
    is_loose = step.wish.intent == "fault" and not step.wish.has("form")  # Any trouble beside an instrument fits.
    return SURE if only_reads(step) or is_loose else CERTAIN


def _stands(step: Step, found: Sequence[Step]) -> bool:
    """No weight upsets an order by id, one that leaves no word over, or one of which nothing was learned."""
    said = step.said
    assert said is not None
    if (
        step.wish.requests
        or step.wish.ids
        or step.wish.intent == "undo"
        or step.wish.has("next", "waiting")
        or {"how", "booking"} <= step.wish.tags
        or step.wish.intent not in learned_intents()
    ):
        return True
    is_all_read = not (said.tails or (said.remarks and not said.is_marked) or step.wish.doubt)
    is_all_read &= all(said.covers(each) for each in said.core if is_of_substance(each))
    return len(found) == 1 and is_all_read and not isinstance(step.outcome, Question)


def _leaning_steps(message: Message) -> Iterator[Step]:
    leaning = leaning_of(message)
    ranked = [each for each in _ranked(message) if each.fit.intent in leaning.intents]
    own = [Step.of(wish_from(each, BY_NAME[each.fit.intent]), message.scene, each) for each in ranked]
    yield from own
    is_read = any(each.outcome is not None for each in own)
    if not (is_read or is_for(message.scene.role, BY_NAME[leaning.intents[0]]) or leaning.odds >= CERTAIN):
        return
    names = dict.fromkeys([*(each.fit.intent for each in ranked), *leaning.intents])
    for name in () if is_read else names:  # The weights add readings. They take no doubt from a sentence's.
        said = _said(message, learned_fit(message, name))
        wish = wish_from(said, BY_NAME[name])
        if wish.has("learned"):  # With no sentence behind it, it never gives up time unasked.
            wish = wish.doubting(Doubt.SLIGHT if leaning.odds >= SURE else Doubt.UNSURE)
        yield Step.of(wish, message.scene, said)


def _least_in_doubt(steps: Sequence[Step]) -> list[Step]:
    def rank(step: Step) -> tuple[bool, ...]:
        doubt = Doubt.NONE if only_reads(step) else step.wish.doubt
        is_whole = step.actions or isinstance(step.outcome, Checked)
        return doubt is Doubt.DENIED, not is_whole, not step.actions, doubt is Doubt.UNSURE

    return sorted((each for each in steps if each.outcome is not None), key=rank)[:1]


@lru_cache(maxsize=8)
def steps_by_sentences(message: Message) -> list[Step]:
    """The reading that accounts for most of the message, with any that are worth as much."""
    scene, steps = message.scene, list[tuple[float, Step]]()
    for said in _ranked(message):
        if steps and (not said.fit.is_cued or said.score < max(worth for worth, _ in steps)):
            break
        step = Step.of(wish_from(said, BY_NAME[said.fit.intent]), scene, said)
        is_a_doubtful_elsewhere = step.wish.doubt is Doubt.UNSURE and not step.is_for(scene.role)
        if any(each.wish.doubt is Doubt.DENIED for _, each in steps) and not step.wish.has("say", "outright"):
            step = replace(step, wish=step.wish.doubting())
        is_a_reason = step.wish.intent == "fault" and step.wish.doubt is Doubt.DENIED and step.wish.has("doubtful")
        if step.outcome is not None and not (is_a_doubtful_elsewhere or is_a_reason):
            steps.append((round(said.score - _cost(step, scene), 2), step))
    best = [step for worth, step in steps if worth == max(each for each, _ in steps)]
    # A write does not win only because another, which accounts for as much, is in doubt.
    rivals = (step for _, step in steps[: next((place for place, each in enumerate(steps) if each[1] in best), 0)])
    doubted = [
        each
        for each in rivals
        if each.wish.doubt is Doubt.UNSURE and not each.wish.has("doubtful") and each.is_for(scene.role)
    ]
    is_a_write = bool(best) and not only_reads(best[0])
    return best + [
        each for each in doubted if is_a_write and not (only_reads(each) or isinstance(each.outcome, Question))
    ]


def _cost(step: Step, scene: Scene) -> float:
    """In words, as a score is: a reading that leads nowhere is less likely the one that was meant."""
    doubt = _DOUBT_COSTS[step.wish.doubt] / (2 if only_reads(step) else 1)
    elsewhere = not step.is_for(scene.role)
    asks = isinstance(step.outcome, Question)
    return (
        doubt
        + 0.75 * asks
        + _quotes_an_order(step)
        + 3 * _only_explains(step)
        + 1.5 * elsewhere
        + 2 * (not step.is_cued)
    )


def _quotes_an_order(step: Step) -> bool:
    """A fault's description is the whole message, which may go on "…, close the fault" or "…, take it offline"."""
    if not step.said or step.wish.intent != "fault" or step.wish.has("form"):
        return False
    message, own = step.said.message, step.said.fit.places
    others = (each for each in message.fits.values() if "say" in each.tags and each.places - own)
    return any(each.intent in ("close_fault", "outage") for each in others)


def _only_explains(step: Step) -> bool:
    """In "cancel the sorter, my cells died", the trouble is the reason, and no fault of the sorter's."""
    if step.said and step.wish.intent == "close_lab" and not step.wish.has("say"):
        return "say" in step.said.message.fit_of("cancel").tags
    if not step.said or step.wish.intent != "fault" or step.wish.has("form"):
        return False
    message = step.said.message
    trouble = {each for each in message.tokens_in(step.said.fit.places) if not message.entities[each]}
    named = [each for each in message.clauses if "instrument" in map(message.entities.__getitem__, each)]
    return (
        bool(named)
        and all(trouble.isdisjoint(each) for each in named)
        and any("say" in message.fits[each].tags for each in _HAVE_REASONS & message.fits.keys())
    )


def _ranked(message: Message) -> list[Said]:
    last = last_wish(message.scene)
    topic = BY_NAME[last.intent].topic if last else "none"

    fits = (
        fit if topic in (BY_NAME[fit.intent].topic, BY_NAME[fit.intent].follows) else fit.without("follows")
        for fit in message.fits.values()
        if fit.is_triggered
    )
    found = [_said(message, fit) for fit in fits if fit.is_triggered]
    return sorted(found, key=lambda each: (-each.score, ORDER[each.fit.intent]))


def _said(message: Message, fit: Fit) -> Said:
    intent = BY_NAME[fit.intent]
    return Said(message, fit, intent.takes, explains=intent.explains in (True, *fit.tags))
