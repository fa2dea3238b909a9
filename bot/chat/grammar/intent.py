"""How a feature teaches the reader what people may want of it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Self

from pydantic import Field, JsonValue, ValidationError

from bot.chat.grammar.details import Details
from bot.chat.grammar.reading import Offer, Say, Scene
from bot.chat.grammar.times.placing import Unsettled
from bot.chat.grammar.times.when import When
from bot.chat.grammar.tokens import Rules, Token
from ledger.core.callers import Role
from ledger.core.lab import Instrument
from ledger.core.tools import Action, RequestArgument
from ledger.core.values import InstrumentId, Record, UserText


class Pointer(Record):
    """How a message describes a request that it does not name: "my Tuesday one", "Sam's confocal request"."""

    instruments: tuple[InstrumentId, ...] = ()
    when: When = When()
    person: str | None = None


class Wish(Record):
    """What someone wants, as far as they have said. It is kept between a question and its answer."""

    intent: str
    instruments: tuple[InstrumentId, ...] = ()
    near_misses: tuple[InstrumentId, ...] = ()
    request: RequestArgument | None = None
    person: str | None = None
    when: When = When()
    pointer: Pointer = Pointer()
    manner: str | None = None  # The intent's own note, such as which way to move.
    note: UserText | None = None  # A purpose or a reason.
    doubt: UserText | None = None  # A word because of which the sender must confirm.
    more: dict[str, JsonValue] = Field(default_factory=dict)  # Whatever else a feature keeps until the answer.

    def but(self, **changes: object) -> Self:
        return self.model_copy(update=changes)


class Draft(Record):
    """An open question: the wish so far, what was asked about, and the choices that were named."""

    wish: Wish
    about: str
    choices: tuple[Wish, ...] = ()

    @classmethod
    def of(cls, scene: Scene) -> "Draft | None":
        try:
            return cls.model_validate(scene.memory.draft) if scene.memory.draft else None
        except ValidationError:
            return None


@dataclass(frozen=True, slots=True)
class Ask:
    """A question whose answer continues the wish. `about` tells how a bare answer such as "90" is to be taken."""

    say: Say
    about: str
    choices: tuple[Wish, ...] = ()
    wish: Wish | None = None  # What to keep, if not all that was said. A word form's question must give it.
    offer: Action | None = None  # What a "yes" would run. It is kept in place of the wish.


Outcome = Action | Say | Ask


@dataclass(frozen=True, slots=True, kw_only=True)
class Intent:
    """One thing that people may want. Only the first four fields are needed."""

    name: str
    role: Role | None  # None: both agents.
    cues: tuple[str, ...]  # The kinds of word, from the feature's vocabulary, that ask for it.
    act: Callable[[Wish, Scene], Outcome]  # May raise Unsettled, which becomes the question.
    # Whether a message is for this intent, if one of the cues is not enough or not needed.
    claims: Callable[[Details, Scene], bool] | None = None
    rank: int = 0  # Of those that claim a message, the highest takes it.
    also: tuple[str, ...] = ()  # Other kinds of word that it accounts for.
    # Given for every intent that writes: the question that reads its action back when a word is in doubt.
    confirm: Callable[[Action, Scene], Say] | None = None
    actions: tuple[type[Action], ...] = ()  # Those of which an offer may be accepted in this intent's words.
    recall: Callable[[Offer, Scene], Wish] | None = None  # An offer as a wish, so that it can be adjusted.
    # For a word form whose text is not for the grammar, such as `topic TEXT`. It sees every message first, less the
    # bots' names, and returns None for one that is not its own.
    form: Callable[[str, Scene], Outcome | None] | None = None
    idioms: Rules | None = None  # Applied to every message before the shared grammar.
    free_text: Callable[[Sequence[Token]], int | None] | None = None  # The token at which a reason begins.
    gather: Callable[[Details, Scene], tuple[Wish, Details]] | None = None  # In place of `wish_of`.
    # Reads an answer that the shared grammar would not, or returns None. The wish may become another intent's.
    resume: Callable[[Draft, Sequence[Token], Scene], tuple[Wish, Details] | None] | None = None
    quotes: Callable[[Sequence[Token]], bool] | None = None  # Whether the whole message is its note.
    chatty: bool = False  # Its messages may talk about the work in the same breath: "... to image my cells".
    overhears: bool = False  # It is about the sender's own request, so the bot need not be named.
    interrupts: bool = False  # What it claims answers no other intent's question, even if it holds no cue.


def outcome_of(act: Callable[[Wish, Scene], Outcome], wish: Wish, scene: Scene) -> Outcome:
    """What an intent makes of the wish. A question comes back with the wish that its answer continues."""
    try:
        outcome = act(wish, scene)
    except Unsettled as gap:
        outcome = Ask(gap.say, gap.about, tuple(wish.but(when=when) for when in gap.choices))
    return replace(outcome, wish=outcome.wish or wish) if isinstance(outcome, Ask) else outcome


def wish_of(intent: str, details: Details) -> Wish:
    near = (instrument for token in details.tokens for instrument in token.senses.get("near_miss", ()))
    return Wish(
        intent=intent,
        instruments=details.instruments,
        near_misses=tuple(dict.fromkeys(near)),
        request=next(iter(details.requests), None),
        person=next(iter(details.people), None),
        when=details.when,
    )


def one_instrument(wish: Wish, scene: Scene) -> Instrument | Ask:
    """The instrument that the wish names, or the question that finds out."""
    lab = scene.lab
    named = tuple(filter(None, map(lab.instrument, wish.instruments)))
    if len(named) == 1:
        return named[0]
    close = tuple(filter(None, map(lab.instrument, wish.near_misses)))
    options = named or close or lab.instruments
    if not options:
        return Ask(Say("ask.no_instruments", outcome="info"), "instrument")
    key = "ask.did_you_mean" if close and not named else "ask.which_instrument"
    choices = tuple(wish.but(instruments=(each.id,)) for each in options)
    return Ask(Say(key, {"options": options}), "instrument", choices)
