"""The suggested messages, played without a browser."""

import re
import tomllib
from importlib.resources import files
from string import Formatter
from typing import get_args

import pytest

from bot.chat.wording.messages import Outcome
from ledger.hub.gate import State
from ledger.hub.values import Kind
from tests.bot.demo.playing import visitor

WORDS = tomllib.loads((files("bot.demo") / "words.toml").read_text(encoding="utf-8"))
MOMENTS = {
    "on a weekday afternoon": "2026-11-04 15:10",
    "late on the night before the clocks change": "2026-10-31 23:59",
    "on a closed day before a closure": "2027-07-04 00:01",
    "on New Year's Eve": "2026-12-31 19:55",
}


@pytest.mark.parametrize("language", WORDS)
@pytest.mark.parametrize("moment", MOMENTS.values(), ids=MOMENTS)
async def test_every_suggestion_gets_the_outcome_it_promises(moment, language):
    async with visitor(language, moment) as player:
        ids = [step["id"] for story in player.lab["stories"] for step in story["steps"]]
        assert len(set(ids)) == len(ids)
        for step in player.steps(with_agents=False):
            reply = await player.play(step)
            assert (reply.outcome, reply.code) == (step["outcome"], step.get("code")), (step["id"], reply)
            assert step["title"][language]

    assert "15:45" in player.replies["ask"].text
    assert "Okafor" in player.replies["ask"].text
    assert player.replies["inside"].props["grant"] == "G1"
    assert "G1" in player.replies["outside"].text
    assert "Okafor" in player.replies["week"].text
    assert "@mei" in player.replies["day"].text
    in_chinese = {name for name, reply in player.replies.items() if re.search("[，。：]", reply.text)}
    assert (
        in_chinese >= {"ask", "clash", "mine", "queue", "grant", "inside", "week"}
        if language == "zh"
        else not in_chinese
    )


def test_the_page_has_the_same_words_in_each_language():
    def fields(words):
        return {key: {part[1] for part in Formatter().parse(text)} - {None} for key, text in words.items()}

    assert fields(WORDS["en"]) == fields(WORDS["zh"])
    assert {f"kind_{kind}" for kind in get_args(Kind)} | {f"state_{each}" for each in get_args(State)} <= {*WORDS["en"]}
    assert {f"outcome_{outcome}" for outcome in Outcome} <= WORDS["en"].keys()
