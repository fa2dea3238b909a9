"""A lab is lived in through the real `lq run`, and is restarted, checked, backed up and restored in between.

LQ_TEST_LIFE_SEED chooses another life, and LQ_TEST_LIFE_ROUNDS how often each step is taken in it.
"""

import os
from itertools import combinations
from random import Random

import pytest

from ledger.features import TOOLS
from tests.life import facility_steps  # noqa: F401 (it adds its steps)
from tests.life.living import Life
from tests.life.steps import FIRST, STEPS, begins
from tests.support.processes import log_of

SEED = int(os.environ.get("LQ_TEST_LIFE_SEED", "1"))
ROUNDS = int(os.environ.get("LQ_TEST_LIFE_ROUNDS", "1"))
STEPS_A_DAY = 14
NAMES = {tool.name for tool in TOOLS}


def test_every_tool_has_a_step():
    assert {*FIRST, *STEPS} == NAMES


@pytest.mark.timeout(900 * ROUNDS)
async def test_a_lab_that_is_lived_in_always_starts_and_books(idle_lab):
    dice = Random(SEED)
    steps = list(dict.fromkeys(STEPS[tool.name] for tool in TOOLS if tool.name not in FIRST)) * ROUNDS
    dice.shuffle(steps)
    life = Life(idle_lab, dice)
    async with life.running:
        await life.begin()
        await begins(life)
        for first in range(0, len(steps), STEPS_A_DAY):
            for step in steps[first : first + STEPS_A_DAY]:
                await step(life)
            await evening(life)
        await life.books()
        await life.lq("audit", "verify", "--mattermost", "--accept-restore-gap")
        assert NAMES - life.tools_used() == set()
    assert [line for line in log_of(idle_lab) if line["level"] == "error"] == []


async def evening(life):
    before = (await life.lq("bookings", "--json")).records
    await life.lq("backup", life.lab.home / life.name("evening"))
    await life.stop(kill=life.dice.random() < 0.5)
    await life.lq("init")
    await life.start()
    await life.lq("doctor")
    await life.lq("audit", "verify")
    assert (await life.lq("bookings", "--json")).records == before
    for one, other in combinations(before, 2):
        assert one["instrument"] != other["instrument"] or one["end"] <= other["start"], (one, other)
