"""Both languages say the same things, and everything that can happen has words."""

import ast
import re
from pathlib import Path
from string import Formatter

import pytest

import bot.wiring
from bot.chat.feature_list import REPLIES
from bot.chat.wording.catalogue import catalogue
from bot.chat.wording.phrases import template_of
from ledger.booking.undo import Undone
from ledger.core.callers import Role
from ledger.core.refusals import Refusal
from ledger.core.tools import Result
from ledger.gate import tools_for
from ledger.hub.views import Unspoken
from ledger.people.sessions.tools import Secret

ENGLISH, CHINESE = catalogue("en"), catalogue("zh")
OPERATORS_ONLY = (
    "ledger.operating.lab_file",
    "ledger.operating.binding",
    "ledger.people.roster.tools",
    "ledger.booking.seed",
    "ledger.operating.restore.tools",
)


def fields(template):
    return {name for _, name, _, _ in Formatter().parse(template) if name}


def kinds_of(base):
    for kind in base.__subclasses__():
        if kind.__module__.startswith(("ledger.", "bot.")) and kind.__module__ not in OPERATORS_ONLY:
            yield kind
            yield from kinds_of(kind)


def test_the_languages_have_the_same_keys_and_fields():
    assert {key: fields(text) for key, text in ENGLISH.items()} == {key: fields(text) for key, text in CHINESE.items()}


@pytest.fixture(scope="module")
def sources():
    return [path.read_text(encoding="utf-8") for path in Path(bot.__file__).parent.rglob("*.py")]


def test_every_key_that_the_code_names_is_there(sources):
    source = "".join(sources)
    named = set(re.findall(r'\b(?:voice|Say)\(\s*"([a-z_]+\.[a-z_.]+)"', source))
    assert len(named) > 50
    assert named <= ENGLISH.keys()


def test_every_key_is_used(sources):
    used, patterns = {template_of(kind) for kind in kinds_of(Refusal)}, set()
    for node in (node for source in sources for node in ast.walk(ast.parse(source))):
        if isinstance(node, ast.Constant):
            used.add(node.value)
        elif isinstance(node, ast.JoinedStr):
            pattern = "".join(
                re.escape(each.value) if isinstance(each, ast.Constant) else "[^.]+" for each in node.values
            )
            if re.match(r"\w+\\\.", pattern):
                patterns.add(pattern)
    built = re.compile("|".join(patterns))
    keys = {key.removeprefix("access.instead.").removeprefix("in_console.") for key in ENGLISH}
    assert {key for key in keys - used if not built.fullmatch(key)} == set()


def test_every_refusal_has_words_and_every_other_result_of_a_feature_a_reply():
    assert {template_of(kind) for kind in kinds_of(Refusal)} <= ENGLISH.keys()
    of_features = (
        kind for kind in kinds_of(Result) if not kind.__module__.startswith(("bot.", "ledger.core.", "ledger.cards."))
    )
    spoken = {kind for kind in of_features if not issubclass(kind, Refusal | Unspoken | Undone | Secret)}
    assert {kind for kind in spoken - REPLIES.keys() if not kind.__name__.endswith("Card")} == set()


@pytest.mark.parametrize("role", [Role.PROPOSER, Role.DESK])
def test_every_tool_is_in_help(role):
    assert {f"help.tool.{tool.name}" for tool in tools_for(role)} <= ENGLISH.keys()
