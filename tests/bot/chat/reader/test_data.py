import runpy
import tomllib
from datetime import UTC, datetime
from importlib import import_module
from pkgutil import walk_packages
from string import Formatter

import pytest

from bot.chat import features
from bot.chat.feature_list import INTENTS
from bot.chat.grammar.reading import Offer
from ledger.booking.requests.tools import ProposeBooking
from ledger.core.values import UserText
from ledger.features import TOOLS
from tests.bot.chat.reader.catalogues import ROOT, catalogue

CORPORA = sorted((ROOT / "benchmarks" / "understanding").glob("*.jsonl"))
SHARED = ROOT.parent / "shared" / "understanding"


def questions(language):
    table = catalogue(language, "ask")
    return {key: {name for _, name, _, _ in Formatter().parse(text) if name} for key, text in table.items()}


@pytest.fixture(scope="module")
def scorer():
    return runpy.run_path(str(ROOT / "benchmarks" / "understanding" / "score.py"))


def test_both_languages_have_the_same_questions_and_fields():
    assert questions("en") == questions("zh")


@pytest.mark.parametrize("language", ["en", "zh"])
def test_every_intent_has_sentences_and_a_meaning_in_every_language(language):
    files = (ROOT / "bot" / "chat").rglob(f"sentences.{language}.toml")
    said = {name for each in files for name in tomllib.loads(each.read_text(encoding="utf-8"))} - {
        "phrases",
        "relay",
        "unclear_which",
        "an_order",
        "no_purpose",
    }
    names = {intent.name for intent in INTENTS}
    assert said - {"experiment"} == names - {"series", "reason", "answer", "experiment"}  # They build on another.
    assert set(catalogue(language, "meaning")) == names


def test_every_intent_is_listed():
    modules = [import_module(each.name) for each in walk_packages(features.__path__, f"{features.__name__}.")]
    assert {intent for module in modules for intent in getattr(module, "INTENTS", ())} == set(INTENTS)


def test_an_offer_names_the_ledgers_tool():
    names = [Offer.of(tool.action.model_construct()).tool for tool in TOOLS]
    assert names == [tool.name for tool in TOOLS]


def test_an_offer_gives_back_its_action():
    start, end = (datetime(2026, 11, 9, hour, tzinfo=UTC) for hour in (14, 17))
    action = ProposeBooking(instrument="INS-01", start=start, end=end, minutes=60, purpose=UserText("细胞"))
    assert ProposeBooking.model_validate(Offer.of(action).arguments) == action


@pytest.mark.parametrize(
    ("path", "share"),
    [*((path, 0.9) for path in CORPORA), (SHARED / "chat.jsonl", 0.95), (SHARED / "public.jsonl", 0.9)],
    ids=lambda value: getattr(value, "name", ""),
)
def test_a_corpus_is_read_and_nothing_is_silently_wrong(scorer, path, share):
    if not path.exists():
        pytest.skip(f"{path.name} is not part of the project, and is not beside it")
    marks = scorer["score"](path)
    assert [(mark.case.text, mark.got) for mark in marks if mark.verdict in ("wrong", "unasked")] == []
    bookable = [mark.verdict for mark in marks if mark.case.kind in ("propose", "act")]
    assert bookable.count("read") / len(bookable) >= share


@pytest.mark.parametrize(
    ("text", "expect", "verdict"),
    [
        ("hplc monday 2-4", {"kind": "no_write"}, "wrong"),
        ("hplc monday 2-3", {"kind": "propose"}, "wrong"),
        ("hplc monday 2-4", {"kind": "propose"}, "read"),
        ("hplc monday at 2", {"kind": "propose"}, "missed"),
        ("thanks", {"kind": "ask"}, "unasked"),
    ],
)
def test_the_scorer_tells_the_verdicts_apart(scorer, text, expect, verdict):
    slot = {"instrument": "INS-02", "start": "2026-11-09T14:00:00", "end": "2026-11-09T16:00:00"}
    assert scorer["mark"](scorer["case_of"]({"text": text, "expect": slot | expect})).verdict == verdict
