"""The hub's word forms keep their text, and take nothing that is meant for an instrument."""

import re
from pathlib import Path

import pytest

from bot.chat.grammar.reading import Offer, Say, Scene
from bot.chat.reader.reader import read
from ledger.core.callers import Role
from ledger.gate import tools_for
from tests.support.ledgers import LAB, at


def meaning(text, role=Role.PROPOSER, project="lab", lab=LAB):
    where = project if role is Role.PROPOSER else None
    meant = read(text, Scene(lab, at("Mon 08:00"), role, "sam", "en", bots=("labops",), project=where)).meaning
    return (meant.key, {}) if isinstance(meant, Say) else (Offer.of(meant).tool, Offer.of(meant).arguments)


@pytest.mark.parametrize(
    "text",
    [
        "book the confocal tomorrow 2-4pm",
        "cancel R12",
        "is the furnace broken?\nreport it",
        "let @ben approve until Friday",
        "grant trained confocal up to 3 hours until 2027-02-01",
        "who is the deputy",
        "the confocal is out of service tomorrow",
        "reminders off",
    ],
)
def test_free_text_is_kept_whatever_it_says(text):
    for opening, field in (
        ("@labops topic", "title"),
        ("ask codex", "text"),
        ("object T3", "why"),
        ("memory", "query"),
    ):
        assert meaning(f"{opening} {text}")[1].get(field) == text, opening
    for opening in ("decide T3", "drop optics/T3", "close O2"):
        assert meaning(f"{opening} {text}", Role.DESK)[1].get("why") == text, opening


@pytest.mark.parametrize(
    "text", ["ask for the confocal tomorrow 2-4pm", "ask rao about it", "ask @rao to hurry", "topical"]
)
def test_other_messages_are_left_to_the_reader(text):
    assert meaning(text)[0] not in ("ask_agent", "open_topic")


@pytest.mark.parametrize(
    ("said", "kinds"),
    [
        ("LGTM", []),
        ("it was defaced", []),
        ("read https://example.org/pr/3bfc001", ["link"]),
        ("tests pass at " + "a1" * 20, ["commit"]),
        ("data.csv is " + "a1" * 32, ["file_hash"]),
        ("the timing in N4", ["message"]),
        ("ran `pytest -q`, exit 0: 12 passed", ["command"]),
        ("ran pytest -q, exit 0: 12 passed", ["command"]),
        ("`diff a b` exited with status 0", ["command"]),
        ("ran the tests and all 12 pass", []),
        ("tested on 20261225", []),
        ("read commit 1234567", ["commit"]),
    ],
)
def test_a_persons_evidence_is_found_in_their_sentence(said, kinds):
    assert [each["kind"] for each in meaning(f"review T3 r2 ok {said}")[1]["evidence"]] == kinds


@pytest.mark.parametrize(
    ("text", "role", "key"),
    [
        ("review T3 ok", Role.PROPOSER, "hub.usage.review_revision"),
        ("object T3", Role.PROPOSER, "hub.usage.raise_objection"),
        ("topic", Role.PROPOSER, "hub.usage.open_topic"),
        ("topic " + "x" * 2001, Role.PROPOSER, "hub.too_long"),
        ("review T3 r2 ok " + "ran " * 900, Role.PROPOSER, "hub.too_long"),
        ("decide T3", Role.PROPOSER, "hub.for_desk"),
        ("object T3 slow", Role.DESK, "hub.for_channel"),
        ("extend T3 0 hours", Role.DESK, "hub.out_of_range"),
        ("extend T3 a bit", Role.DESK, "hub.usage.set_period"),
    ],
    ids=lambda value: value[:20],
)
def test_a_form_that_is_wrong_is_answered_with_the_fix(text, role, key):
    assert meaning(text, role)[0] == key


def test_a_command_is_taken_apart():
    [found] = meaning("verify N7 ran pytest -q and it exited with status 12")[1]["evidence"]
    assert (found["reference"], found["exit_status"], found["output"]) == ("pytest -q", 12, "")


def test_a_projects_people_are_not_offered_the_labs_instruments():
    heard = [meaning(text, project="optics")[0] for text in ("book something tomorrow", "what is free", "help")]
    assert heard == ["refusal.lab_only", "hub.unread", "help"]


@pytest.mark.parametrize(("heading", "role"), [("In the channel", Role.PROPOSER), ("At the desk", Role.DESK)])
def test_the_manuals_forms_read_alike_in_both_languages(heading, role):
    page = (Path(__file__).parents[4] / "docs" / "hub.md").read_text(encoding="utf-8")
    rows = re.findall(r"(?m)^\| `(.+?)` \| `(.+?)` \|", page.split(f"## {heading}")[1].split("\n## ")[0])
    tools = {each.name for each in tools_for(role) if each.per_project}
    assert len(rows) > 10
    for english, chinese in rows:
        assert meaning(english, role)[0] == meaning(chinese, role)[0] in tools, english


@pytest.mark.parametrize(
    "text",
    [
        "topic of my talk is confocal imaging",
        "topic modelling on the furnace tomorrow 2-4pm",
        "ask: can I have the furnace tomorrow 2-4pm",
        "memory B cells confocal tomorrow 2-4pm",
    ],
)
def test_a_sentence_that_merely_begins_as_a_form_does_is_not_the_hubs(text):
    assert meaning(text)[0] not in ("open_topic", "ask_agent", "search_memory")
    assert meaning(f"topic: {text}") == ("open_topic", {"title": text, "criteria": []})
