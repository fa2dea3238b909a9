"""What is offered or said where no one reading of a message stands out."""

from collections.abc import Sequence
from dataclasses import replace

from bot.chat.feature_list import INTENTS
from bot.chat.grammar.intent import MOST_OPTIONS, Doubt, Draft, Question, Wish
from bot.chat.grammar.leaning import (
    NO_ORDER,
    SURE,
    leaning_of,
)
from bot.chat.grammar.message import Message
from bot.chat.grammar.reading import NO_ORDER_GIVEN, Say, Scene
from bot.chat.grammar.said import Said
from bot.chat.grammar.tokens import has_any
from bot.chat.reader import gate
from bot.chat.reader.read_back import described
from bot.chat.reader.steps import BY_NAME, ORDER, Step, is_for, only_reads
from bot.chat.reader.wishes import wish_from
from ledger.core.callers import Role

CLEAR = 0.5  # The resemblance from which a question is answered unasked.
_FAINT = 0.2  # The least resemblance that is worth an offer.
_ABOUT_AN_INSTRUMENT = ("book", "free", "fault", "outage")


def nearest_steps(message: Message, least: float = _FAINT) -> list[tuple[float, Step]]:
    """Guesses at a message that no sentence fits, by the words that it shares with each intent, the likeliest first."""
    scene, weights = message.scene, message.resemblances()
    if "instrument" in message.entities:
        weights |= {each: weights.get(each, 0) + _FAINT for each in _ABOUT_AN_INSTRUMENT}
    else:
        least = max(least, 2 * _FAINT)
    found = []
    for name in sorted(weights, key=lambda each: (-weights[each], ORDER[each])):
        if weights[name] >= least and (intent := BY_NAME[name]).actions and is_for(scene.role, intent):
            said = Said(message, message.fit_of(name), intent.takes)
            step = Step.of(wish_from(said, intent).tagged("say", "cued", "guess"), scene, said)
            found += [(weights[name], step)] * (step.outcome is not None and not isinstance(step.outcome, Say))
        if len(found) == MOST_OPTIONS:
            break
    return found


def guess(message: Message) -> Step | None:
    """A question that is clearly nearest to one read gets that answer. Otherwise the nearest are offered."""
    if leaning_of(message).to(NO_ORDER) and "asks_a_favour" in message.fit_of("cannot").tags:
        return Step.of(Wish(intent="cannot", tags=frozenset({"other"})), message.scene)
    if not (nearest := nearest_steps(message)) or message.says_only("yes", "no", "negation", "quoted"):
        return None
    reads = [(weight, step) for weight, step in nearest if only_reads(step)]
    asks = has_any(message.words, "question", "query") and not has_any(message.words, "asks", "please")
    first, second = (*(weight for weight, _ in reads), 0, 0)[:2]
    leads = first >= max(2 * CLEAR, *(1.5 * weight for weight, step in nearest if not only_reads(step)), 0)
    if (asks or (leads and "time" not in message.entities)) and first >= max(CLEAR, 1.5 * second):
        return reads[0][1]
    return _offered([step for _, step in nearest], message.scene, "ask.nearest")


def one_of(best: Sequence[Step], scene: Scene) -> Step:
    """Readings that account for as much are offered, unless one of them is ordered outright or only reads."""
    first = best[0]
    meant = [each for each in best if each.wish.doubt is not Doubt.DENIED and not isinstance(each.outcome, Say)]
    ordered = [each for each in meant if each.wish.has("outright") and each.said and each.said.opens_the_message]
    likeliest = ordered or list(filter(only_reads, meant))
    if len(meant) < 2 or likeliest:
        return next(iter(likeliest or meant), first)
    return _offered(meant[:MOST_OPTIONS], scene, "ask.which_meaning")


def as_loose_words(message: Message) -> Step | None:
    """Words that are no order may be a text that some intent waits for."""
    for intent in INTENTS:
        if intent.loose and (wishes := intent.loose(message)) is not None:
            shown = [replace(Step.of(each.tagged("shown"), message.scene), wish=each) for each in wishes]
            return (
                _offered(shown, message.scene, "ask.nearest")
                if shown
                else Step(Wish(intent=intent.name), unread(message))
            )
    return None


def _offered(steps: Sequence[Step], scene: Scene, key: str) -> Step:
    def in_words(step: Step) -> object:
        would = [described(each, scene) for each in step.actions if not gate.only_reads(each)]
        return would or Say(f"meaning.{step.wish.intent}")

    say = Say(key, options=tuple(map(in_words, steps)), unread=True)
    return Step(steps[0].wish.but(doubt=Doubt.NONE), Question("meaning", say, [each.wish for each in steps]))


def unread(message: Message) -> Say:
    if has_any(message.words, "quoted") and message.says_only("quoted"):
        return NO_ORDER_GIVEN
    if has_any(message.words, "thanks") and leaning_of(message).to(NO_ORDER, SURE):
        return Say("ask.welcome", outcome="info")
    if all(each.has("greeting", "break", "symbol", "please") for each in message.words):
        return Say("help", outcome="info")
    if message.says_only("yes", "no", "negation"):
        draft = Draft.of(message.scene)
        return Say("ask.which_number") if draft and draft.choices else Say("ask.nothing_open", outcome="info")
    return Say("ask.unread_desk" if message.scene.role is Role.DESK else "ask.unread", unread=True)
