"""Whoever asked for any machine of a pool waits for any of them."""

import asyncio

import pytest

from benchmarks.talk.labs import open_lab
from benchmarks.talk.scoring import say


@pytest.mark.parametrize(("asked", "waits"), [("a qPCR", ["PCR1", "PCR2"]), ("Opus A", ["PCR1"])])
def test_the_wait_is_for_what_was_asked_for(asked, waits):
    async def story():
        lab = await open_lab("facility")
        lab.start_again()
        await say(lab, "lucy", "Opus B Friday 10-12")
        card = (await say(lab, "nora>desk", "approve R13")).text.partition("Card ")[2].split()[0].strip("*")
        assert "Booked" in (await say(lab, "nora>desk", f"{card} 1")).text
        await say(lab, "omar", f"{asked} Friday 10-12")
        return await say(lab, "omar", "put me on the waiting list then")

    assert [each[1] for each in asyncio.run(story()).tried] == waits
