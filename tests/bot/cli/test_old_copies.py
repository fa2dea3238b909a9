"""`lq run` writes nothing until it knows that its ledger is no old copy."""

import asyncio
import sqlite3
from contextlib import closing

import pytest

from ledger.core.errors import LedgerError
from ledger.core.store import Ledger
from ledger.mail import inbox
from tests.bot.mattermost.reliability.outages import calls, reason
from tests.bot.mcp.clients import Outside
from tests.support.basics import eventually

pytestmark = pytest.mark.sandbox_only


def copy(source, target):
    with closing(sqlite3.connect(source)) as old, closing(sqlite3.connect(target)) as new:
        old.backup(new)


async def roll_back_after(lab, happening):
    """Returns the number of events in the copy."""
    await lab.ask(lab.sam, "mine")
    copy(lab.home / "labquorum.db", lab.home / "copy.db")
    await happening()
    await lab.stop()
    lab.ledger.close()
    copy(lab.home / "copy.db", lab.home / "labquorum.db")
    lab.ledger = Ledger.open(lab.settings().database_url, lab.clock)
    return len(lab.events())


@pytest.mark.parametrize("text", ["mine", "book INS-01 2026-11-09 14:00-15:00"])
async def test_it_is_found_in_a_new_direct_channel_and_only_channels_with_news_are_read(lab, text):
    for number in range(12):
        await lab.tell(await lab.site.new_person(f"quiet{number}"), lab.labops, "hello")
    events = await roll_back_after(lab, lambda: lab.tell(lab.ana, lab.labops, text))
    lab.edit_lab_file(name="Edited meanwhile")
    lab.faults.requests.clear()

    with pytest.raises(LedgerError, match="old copy"):
        await lab.start()

    assert len(calls(lab, "GET", "/posts", lab.labops) + calls(lab, "GET", "/posts", lab.desk)) <= 3
    assert (len(lab.events()), [each for each in lab.faults.requests if each.method != "GET"]) == (events, [])


async def test_it_waits_for_a_server_that_shows_no_posts_and_lets_no_agent_write_meanwhile(lab, monkeypatch):
    agent = Outside(lab).hub()
    await eventually(lambda: lab.events("availability_changed"))
    events = await roll_back_after(lab, lab.request)
    monkeypatch.setattr("bot.mcp.gateway.PATIENCE_SECONDS", 0.2)
    lab.faults.fail("GET", "/posts$", times=None)
    lab.faults.requests.clear()

    await lab.start(wait=False)
    await eventually(lambda: len([each for each in lab.faults.requests if each.path.endswith("/posts")]) > 14)
    assert "old copy" in await reason(lab, "start")
    assert (await agent.write("open_topic", title="Too early"))["code"] == "unavailable"
    lab.faults.clear()

    with pytest.raises(LedgerError, match="old copy"):
        await lab.ready()
    assert len(lab.events()) == events


@pytest.mark.parametrize("status", [403, 500])
async def test_a_channel_that_the_server_refuses_is_named_and_left_alone_and_stops_nobody_else(lab, status):
    channel = await lab.ana.direct(lab.labops)
    await lab.request()
    await lab.tell_desk("A1 1")
    await lab.stop()
    missed = await lab.ana.post(channel, "mine")
    lab.faults.fail("GET", f"/channels/{channel}/posts$", status=status, times=None)

    await lab.start(wait=status == 403)
    assert (await lab.ask(lab.sam, "mine")).outcome == "info"
    live = await lab.ana.post(channel, "faults")
    assert channel in str(await lab.readiness())
    lab.clock.advance(days=3, hours=3, minutes=30)
    await eventually(lambda: lab.told_directly(lab.sam), "the reminder")
    assert not lab.read(lambda tx: inbox.fate(tx, live.id))

    lab.faults.clear()
    await lab.settled(missed, live)
    assert [each.reply_to for each in await lab.said_in(channel)] == [missed.id, live.id]
    await lab.ready()
    assert await lab.readiness() == {"status": "ready"}


async def test_evidence_in_a_channel_that_was_refused_at_the_start_still_stops_the_bot(lab):
    channel = await lab.ana.direct(lab.labops)
    await roll_back_after(lab, lambda: lab.tell(lab.ana, lab.labops, "mine"))
    lab.faults.fail("GET", f"/channels/{channel}/posts$", status=403, times=None)
    await lab.start()

    lab.faults.clear()
    await asyncio.wait([lab.task], timeout=45)
    with pytest.raises(LedgerError, match="old copy"):
        await lab.readiness()
    assert len(await lab.said_in(channel)) == 1


@pytest.mark.parametrize(("where", "status"), [("channel", 500), ("channel", 503), ("direct", 503)])
async def test_it_waits_for_the_labs_channel_and_for_one_that_is_busy(lab, where, status):
    channel = lab.channel if where == "channel" else await lab.ana.direct(lab.labops)
    text = f"@{lab.labops.name} mine"

    async def ask():
        await lab.only_reply_to(await lab.ana.post(channel, text))

    events = await roll_back_after(lab, ask)
    lab.faults.fail("GET", f"/channels/{channel}/posts$", status=status, times=None)
    lab.faults.requests.clear()
    await lab.start(wait=False)
    await eventually(lambda: len([each for each in lab.faults.requests if f"{channel}/posts" in each.path]) > 3)
    assert "old copy" in await reason(lab, "start")

    lab.faults.clear()
    with pytest.raises(LedgerError, match="old copy"):
        await lab.ready()
    assert len(lab.events()) == events
