"""Readers do not wait for a writer, and writers do not wait for a picture or a spreadsheet."""

import asyncio
import threading

import pytest

from adapters.pictures import timetables
from bot.chat.features.usage import replies as usage
from tests.bot.mcp.clients import Outside
from tests.support.basics import PATIENCE, eventually


async def test_a_feed_and_an_agents_read_are_answered_while_another_process_writes(lab):
    feed, agent = await lab.feed_of(lab.sam), Outside(lab).proposer()
    await agent.call("lab_state")  # Its first call notes that it is there.

    with lab.ledger.write():
        assert await lab.status_of(feed) == 200
        assert (await agent.call("list_instruments"))["instruments"]


@pytest.mark.parametrize(
    ("module", "maker", "words"), [(timetables, "day_picture", "today"), (usage, "as_xlsx", "usage xlsx")]
)
async def test_a_request_is_taken_while_a_file_is_being_made(lab, monkeypatch, module, maker, words):
    begun, may_end, make = threading.Event(), threading.Event(), getattr(module, maker)

    def slowly(*arguments):
        begun.set()
        assert may_end.wait(PATIENCE)
        return make(*arguments)

    monkeypatch.setattr(module, maker, slowly)
    lab.seed()
    asking = asyncio.create_task(lab.tell(lab.rao, lab.labops if module is timetables else lab.desk, words))
    await eventually(begun.is_set, "the file to be begun")

    await lab.sam.post(await lab.sam.direct(lab.labops), "book INS-01 2026-11-23 14:00-15:00")
    await eventually(lambda: lab.events("proposed"), "the request")

    assert not asking.done()
    may_end.set()
    assert (await asking).raw["file_ids"]
