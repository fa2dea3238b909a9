"""A state machine over one ledger. A feature adds its rules and invariants as a module here, with a class `Rules`."""

import pkgutil
from collections import Counter
from contextlib import ExitStack
from importlib import import_module

from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, rule

from ledger.audit.chain import tail
from ledger.cards.state import known_card
from ledger.cards.terms import terms_on
from ledger.core.feature import CardChanged
from ledger.core.lab import WEEKDAYS, Group, Instrument, Quota
from ledger.features import news_of
from tests.support.ledgers import LAB, open_story

people = st.sampled_from(["ana", "ben", "cho"])

FACILITY = {
    "instruments": (
        *LAB.instruments,
        *(Instrument(id=each, name=each, pool="qpcr", check_in_minutes=15) for each in ("qpcr-a", "qpcr-b")),
    ),
    "groups": (Group(name="Optics", members=("ana", "ben")), Group(name="Cells", members=("cho",))),
    "quotas": (
        Quota(instruments=("qpcr",), per="person", hours_a_week=3),
        Quota(per="group", hours_a_week=6, during=dict.fromkeys(WEEKDAYS[:5], ((9 * 60, 12 * 60),))),
    ),
}


class Machine(RuleBasedStateMachine):
    """What every `Rules` inherits. Its `MUST_MEET` names results without which a run would have proved too little."""

    MUST_MEET = ()

    def __init__(self, place, met):
        super().__init__()
        self._met, self._stack, self._events = met, ExitStack(), []
        self.story = self._stack.enter_context(open_story(self._stack.enter_context(place)))
        self.story.configure(**FACILITY)
        self.story.enrol("ana", "ben", "cho")
        self.story.watchers.append(_work_out_all_that_is_shown)

    def events(self, kind=None):
        self._events += self.story.read(lambda tx: tail(tx, after=len(self._events)))
        return [each for each in self._events if kind in (None, each["type"])]

    def met(self, result):
        self._met[type(result).__name__] += 1
        return result

    @rule(minutes=st.sampled_from([5, 20, 45, 90]))
    def time_passes(self, minutes):
        self.story.clock.advance(minutes=minutes)

    def teardown(self):
        with self._stack:
            self.story.verify()  # Replay equals the state. It is too slow for every step, and covers them all.


def _work_out_all_that_is_shown(tx):
    for card in (known_card(tx.db, each.card) for each in news_of(tx) if isinstance(each, CardChanged)):
        terms_on(card).view(tx, card)


def assemble():
    """One machine with every module's rules, and a count of results in which each that must be met starts at 0."""
    parts = tuple(import_module(f"{__name__}.{each.name}").Rules for each in pkgutil.iter_modules(__path__))
    names = Counter(name for part in parts for name, value in vars(part).items() if callable(value))
    del names["__init__"], names["teardown"]  # Each calls the next.
    assert max(names.values()) == 1, f"{names.most_common(1)[0][0]} in one module would hide its namesake in another"
    return type("WholeLedger", parts, {}), Counter({name: 0 for part in parts for name in part.MUST_MEET})
