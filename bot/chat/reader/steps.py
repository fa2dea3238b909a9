"""A step is one way to read a message: a wish, and what its intent made of it."""

from collections.abc import Sequence
from dataclasses import dataclass

from bot.chat.feature_list import INTENTS
from bot.chat.grammar.intent import Intent, Outcome, Question, Wish
from bot.chat.grammar.reading import Scene
from bot.chat.grammar.said import Said
from ledger.core.callers import Level, Role
from ledger.core.tools import Action
from ledger.features import TOOLS
from ledger.gate import tools_for

BY_NAME = {intent.name: intent for intent in INTENTS}
READS = frozenset(each.action for each in TOOLS if each.level is Level.OBSERVE)
ORDER = {name: place for place, name in enumerate(BY_NAME)}
_ACTIONS = {role: {tool.action for tool in tools_for(role)} for role in (Role.PROPOSER, Role.DESK)}


@dataclass(frozen=True, slots=True)
class Step:
    wish: Wish
    outcome: Outcome | Question
    said: Said | None = None

    @classmethod
    def of(cls, wish: Wish, scene: Scene, said: Said | None = None) -> "Step":
        return cls(wish, BY_NAME[wish.intent].outcome(wish, scene), said)

    @property
    def intent(self) -> Intent:
        return BY_NAME[self.wish.intent]

    def is_for(self, role: Role) -> bool:
        return is_for(role, self.intent)

    @property
    def is_cued(self) -> bool:
        return self.said is not None and self.said.fit.is_cued

    @property
    def actions(self) -> list[Action]:
        outcome = self.outcome
        return [outcome] if isinstance(outcome, Action) else list(outcome) if isinstance(outcome, Sequence) else []


def is_for(role: Role, intent: Intent) -> bool:
    return not intent.actions or not _ACTIONS[role].isdisjoint(intent.actions)


def only_reads(step: Step) -> bool:
    return READS.issuperset(step.intent.actions)
