"""How a feature tells the reader what to make of its sentences."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from enum import IntEnum
from typing import Any, Self

from pydantic import Field, ValidationError

from bot.chat.grammar.message import Message
from bot.chat.grammar.reading import Mention, Say, Scene
from bot.chat.grammar.said import Said
from bot.chat.grammar.times.placing import Unsettled
from bot.chat.grammar.times.repeats import Repeat
from bot.chat.grammar.times.when import When
from bot.chat.grammar.tokens import Token
from ledger.core.lab import Instrument
from ledger.core.tools import Action, RequestArgument
from ledger.core.values import InstrumentId, Record, UserText

MOST_OPTIONS = 3
TIME = ("day", "time", "part", "length")


class Doubt(IntEnum):
    """How far the words fall short of an order."""

    NONE = 0
    SLIGHT = 1  # Too much for what cannot be taken back.
    UNSURE = 2  # Too much for any change.
    DENIED = 3  # It is no order at all.


class Pointer(Record):
    """How a message describes a request that it does not name: "my Tuesday one", "Sam's confocal request"."""

    instruments: tuple[InstrumentId, ...] = ()
    when: When = When()
    people: tuple[str, ...] = ()
    requests: tuple[RequestArgument, ...] = ()
    touching: bool = False  # It means all that lie in its time even in part, and not those that begin then.


class Wish(Record):
    """What someone wants, as far as they have said. It is kept between a question and its answer."""

    intent: str
    tags: frozenset[str] = frozenset()
    instruments: tuple[InstrumentId, ...] = ()
    near_misses: tuple[InstrumentId, ...] = ()
    requests: tuple[RequestArgument, ...] = ()
    ids: tuple[str, ...] = ()  # Of other things, such as G1.
    people: tuple[str, ...] = ()
    when: When = When()
    dates: Repeat = Repeat()
    pointer: Pointer = Pointer()
    spared: Pointer = Pointer()  # "All but the confocal".
    hint: When = When()  # A day in a remark, which may tell two requests apart.
    minutes: dict[str, int] = Field(default_factory=dict)  # The lengths to which a sentence gave a name.
    note: UserText | None = None  # A purpose or a reason.
    purpose: UserText | None = None  # Where there is a reason as well.
    label: UserText | None = None  # Another text, such as an outsider's name.
    account: str | None = None
    group: str | None = None
    more_groups: tuple[str, ...] = ()
    amount: Decimal | None = None
    steps: tuple[Pointer, ...] = ()  # Of an experiment.
    doubt: Doubt = Doubt.NONE

    @classmethod
    def last(cls, scene: Scene) -> Self | None:
        """The one that was last carried out."""
        try:
            return cls.model_validate(scene.memory.wish)
        except ValidationError:  # There is none, or it was stored by another version.
            return None

    def but(self, **changes: object) -> Self:
        return self.model_copy(update=changes)

    def pointing_at(self, **changes: object) -> Self:
        return self.but(pointer=self.pointer.model_copy(update=changes))

    def with_dates(self, **changes: object) -> Self:
        return self.but(dates=self.dates.model_copy(update=changes))

    def tagged(self, *tags: str) -> Self:
        return self.but(tags=self.tags | set(tags))

    def doubting(self, doubt: Doubt = Doubt.UNSURE) -> Self:
        return self.but(doubt=max(self.doubt, doubt))

    def has(self, *tags: str) -> bool:
        return not self.tags.isdisjoint(tags)

    def stored(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude_defaults=True)


class Question(Exception):
    """Raised with the one thing to ask. `about` tells how a bare answer such as "90" is to be taken."""

    def __init__(self, about: str, say: Say, choices: Sequence[Wish] = (), wish: Wish | None = None) -> None:
        super().__init__(say.key)
        self.about, self.say, self.choices, self.wish = about, say, tuple(choices), wish


class Draft(Record):
    """An open question: the wish so far, what was asked about, and the choices that it gave."""

    wish: Wish
    about: str
    choices: tuple[Wish, ...] = ()

    @classmethod
    def of(cls, scene: Scene) -> "Draft | None":
        try:
            return cls.model_validate(scene.memory.draft) if scene.memory.draft else None
        except ValidationError:  # It was stored by another version.
            return None

    def stored(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude_defaults=True)


@dataclass(frozen=True, slots=True)
class Checked:
    """An action that is a guess, and must be read back however plain the words were."""

    action: Action
    more: Sequence[Action] = ()


# None: on a look at the calendar, the message is not for this intent after all.
Outcome = Action | Sequence[Action] | Checked | Say | None
Form = Callable[[Message], Action | Checked | Say | None]


@dataclass(frozen=True, slots=True)
class Intent:
    """One thing that people may want. Its sentences are under its name in the feature's `sentences.*.toml`."""

    name: str
    act: Callable[[Wish, Scene], Outcome]  # Raises `Question` or `Unsettled` for what is missing.
    actions: tuple[type[Action], ...] = ()  # A bot has the intent if it has one of these tools. With none, both do.
    # The entities that it accounts for. With "figure", a stray number casts no doubt; with "whole", all that follows
    # an id is the reason; with "members", a group that is named at the desk stands for its people.
    takes: tuple[str, ...] = ()
    topic: str = ""  # Of help.
    follows: str = ""  # Its sentences under `follows` count after talk of its own topic, or of this one.
    points: bool = False  # Its instrument, time and people describe a request.
    lists: bool = False  # They narrow a list, which may have an open end and exceptions.
    dated: bool = False  # Its days are a period or a pattern, and go into `Wish.dates`.
    explains: bool | str = False  # All after a colon or "because" is a reason; or only under that tag.
    overhears: bool = False  # It is about the sender's own request, so in its thread the bot need not be named.
    # For what the shared way does not read. Returns the wish, and the tokens that are left for the gate to judge.
    gather: Callable[[Wish, Said], tuple[Wish, Sequence[Token] | None]] | None = None
    # What a message that is no order may be for this intent. None: nothing. Empty: nothing, and no other guess either.
    loose: Callable[[Message], Sequence[Wish] | None] | None = None

    def outcome(self, wish: Wish, scene: Scene) -> Outcome | Question:
        if wish.has("unread_exception") and any(each.model_fields for each in self.actions):
            return Say("ask.no_exceptions", outcome="info")
        try:
            return self.act(wish, scene)
        except Unsettled as gap:
            return Question(gap.about, gap.say, [wish.but(when=when) for when in gap.choices])
        except Question as question:
            return question
        except (ValidationError, OverflowError):
            return Say("ask.out_of_range", outcome="refused", code="bad_number")


def one_instrument(wish: Wish, scene: Scene) -> Instrument:
    """Raises the `Question` that finds out, which never lists the whole lab."""
    lab = scene.lab
    named = tuple(filter(None, map(lab.instrument, wish.instruments)))
    if len(named) == 1:
        return named[0]
    if not lab.instruments:
        raise Question("instrument", Say("ask.no_instruments", outcome="info"))
    own = dict.fromkeys(each.instrument for each in (*scene.own, *scene.others) if each.username == scene.username)
    likely = wish.near_misses or (tuple(own)[: min(MOST_OPTIONS, len(lab.instruments) - 1)] if len(own) > 1 else ())
    options = (
        named
        or tuple(filter(None, map(lab.instrument, likely)))
        or (lab.instruments if len(lab.instruments) == 1 else ())
    )
    say = Say("ask.did_you_mean" if wish.near_misses and not named else "ask.which_instrument", options=options)
    raise Question("instrument", say, [wish.but(instruments=(each.id,)) for each in options])


def one_or_a_pool(wish: Wish, scene: Scene) -> tuple[Instrument, InstrumentId]:
    """An instrument by whose hours the times are read, and the name to ask for: its id, or its whole pool's name."""
    first = scene.lab.instrument(next(iter(wish.instruments), ""))
    if first and first.pool and wish.has("any_other"):
        return first, InstrumentId(first.pool)
    is_its_pool = first and {each.id for each in scene.lab.pool(first.pool)} == set(wish.instruments) != {first.id}
    if first and first.pool and is_its_pool and (wish.has("one_of") or not wish.has("list")):
        return first, InstrumentId(first.pool)
    return (one := one_instrument(wish, scene)), one.id


def any_instrument(wish: Wish, scene: Scene) -> InstrumentId | None:
    """For an intent that needs none."""
    return one_instrument(wish, scene).id if wish.instruments or wish.near_misses else None


def instruments(wish: Wish, scene: Scene) -> tuple[InstrumentId, ...]:
    """Several only where they were listed, or named in the plural."""
    return wish.instruments if wish.instruments and wish.has("list") else (one_instrument(wish, scene).id,)


def people(wish: Wish, scene: Scene) -> tuple[str, ...]:
    if not wish.people:
        raise Question("person", Say("ask.who"))
    return wish.people


def understood(wish: Wish, scene: Scene) -> Say | None:
    """What a question says first, so that nobody wonders what it is about."""
    when = wish.when
    facts: list[object] = [*wish.requests, *wish.ids, *map(Mention, wish.people)]
    facts += [
        scene.lab.instrument_or_retired(each)
        for each in wish.instruments
        if len(wish.instruments) == 1 or wish.has("list")
    ]
    facts += when.days if len(when.days) == 1 else ()
    facts += when.shown()
    meaning = Say(f"meaning.{wish.intent}")
    return Say("ask.so_far", {"meaning": meaning, "facts": facts}) if facts else Say("ask.only", {"meaning": meaning})
