"""Which of the readings that fit a message is the likeliest."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from bot.chat.grammar.intent import MOST_OPTIONS, Doubt, Intent, Outcome, Question, Wish
from bot.chat.grammar.message import Fit, Message
from bot.chat.grammar.reading import Say, Scene
from bot.chat.grammar.said import Said
from bot.chat.reader.wishes import BY_NAME, last_wish, wish_from
from ledger.core.callers import Level, Role
from ledger.core.tools import Action
from ledger.features import TOOLS
from ledger.gate import tools_for

READS = frozenset(each.action for each in TOOLS if each.level is Level.OBSERVE)
_DOUBT_COSTS = {Doubt.NONE: 0, Doubt.SLIGHT: 0.25, Doubt.UNSURE: 1, Doubt.DENIED: 1.5}
_FAINT = 0.2  # The least resemblance that is worth an offer.
_ABOUT_AN_INSTRUMENT = ("book", "free", "fault", "outage")
_HAVE_REASONS = {"cancel", "move", "give", "swap", "faults"}
_ORDER = {name: place for place, name in enumerate(BY_NAME)}
_ACTIONS = {role: {tool.action for tool in tools_for(role)} for role in (Role.PROPOSER, Role.DESK)}


@dataclass(frozen=True, slots=True)
class Step:
    """A wish, and what its intent made of it."""

    wish: Wish
    outcome: Outcome | Question
    said: Said | None = None

    @classmethod
    def of(cls, wish: Wish, scene: Scene, said: Said | None = None) -> "Step":
        return cls(wish, BY_NAME[wish.intent].outcome(wish, scene), said)

    @property
    def is_cued(self) -> bool:
        return self.said is not None and self.said.fit.is_cued

    @property
    def actions(self) -> list[Action]:
        outcome = self.outcome
        return [outcome] if isinstance(outcome, Action) else list(outcome) if isinstance(outcome, Sequence) else []


def is_for(role: Role, intent: Intent) -> bool:
    return not intent.actions or not _ACTIONS[role].isdisjoint(intent.actions)


def best_steps(message: Message) -> list[Step]:
    """The reading that accounts for most of the message, with any that are worth as much."""
    scene, steps = message.scene, list[tuple[float, Step]]()
    for said in _ranked(message):
        if steps and (not said.fit.is_cued or said.score < max(worth for worth, _ in steps)):
            break
        step = Step.of(wish_from(said, BY_NAME[said.fit.intent]), scene, said)
        is_a_doubtful_elsewhere = step.wish.doubt is Doubt.UNSURE and not is_for(scene.role, BY_NAME[step.wish.intent])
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
        if each.wish.doubt is Doubt.UNSURE
        and not each.wish.has("doubtful")
        and is_for(scene.role, BY_NAME[each.wish.intent])
    ]
    is_a_write = bool(best) and not only_reads(best[0])
    return best + [
        each for each in doubted if is_a_write and not (only_reads(each) or isinstance(each.outcome, Question))
    ]


def _cost(step: Step, scene: Scene) -> float:
    """In words, as a score is: a reading that leads nowhere is less likely the one that was meant."""
    doubt = _DOUBT_COSTS[step.wish.doubt] / (2 if only_reads(step) else 1)
    elsewhere = not is_for(scene.role, BY_NAME[step.wish.intent])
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


def only_reads(step: Step) -> bool:
    return READS.issuperset(BY_NAME[step.wish.intent].actions)


def nearest_steps(message: Message, least: float = _FAINT) -> list[tuple[float, Step]]:
    """Guesses at a message that no sentence fits, by the words that it shares with each intent, the likeliest first."""
    scene, weights = message.scene, message.resemblances()
    if "instrument" in message.entities:
        weights |= {each: weights.get(each, 0) + _FAINT for each in _ABOUT_AN_INSTRUMENT}
    else:
        least = max(least, 2 * _FAINT)
    found = []
    for name in sorted(weights, key=lambda each: (-weights[each], _ORDER[each])):
        if weights[name] >= least and (intent := BY_NAME[name]).actions and is_for(scene.role, intent):
            said = Said(message, message.fits.get(name, Fit(name)), intent.takes)
            step = Step.of(wish_from(said, intent).tagged("say", "cued", "guess"), scene, said)
            found += [(weights[name], step)] * (step.outcome is not None and not isinstance(step.outcome, Say))
        if len(found) == MOST_OPTIONS:
            break
    return found


def _ranked(message: Message) -> Iterator[Said]:
    last = last_wish(message.scene)
    topic = BY_NAME[last.intent].topic if last else "none"

    fits = (
        fit if topic in (BY_NAME[fit.intent].topic, BY_NAME[fit.intent].follows) else fit.without("follows")
        for fit in message.fits.values()
        if fit.is_triggered
    )
    intents = ((fit, BY_NAME[fit.intent]) for fit in fits if fit.is_triggered)
    found = [Said(message, fit, intent.takes, explains=intent.explains in (True, *fit.tags)) for fit, intent in intents]
    return iter(sorted(found, key=lambda each: (-each.score, _ORDER[each.fit.intent])))
