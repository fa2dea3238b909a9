"""Projects' channels and topics' threads, through the running bot and a server."""

import asyncio
import re

import pytest

from bot.operating.commands import record_lab
from config.lab_file import read_lab
from ledger.core.callers import OPERATOR, Caller, Level, Role
from ledger.core.tools import Result
from ledger.gate import perform
from ledger.people.agents.state import AgentAdded
from ledger.people.projects import ProjectAdded
from tests.ledger.hub.hubs import ACTIONS, PROOF


async def record(lab, event):
    def step(tx):
        tx.act_as(OPERATOR, Level.GRANTED, "test")
        tx.record(event)
        return Result()

    await asyncio.to_thread(lab.write, step)


async def call(lab, agent, tool, project="optics", **arguments):
    def step(tx):
        return perform(tx, Caller(Role.HUB, agent=agent, project=project), ACTIONS[tool](**arguments))

    return await asyncio.to_thread(lab.write, step)


async def say(lab, who, text, root=""):
    return await lab.only_reply_to(await who.post(lab.optics, f"@{lab.labops.name} {text}", root))


async def timeline(lab, channel=None):
    await lab.settled()
    return [each for each in await lab.said_in(channel or lab.optics) if not each.reply_to]


@pytest.fixture
async def project(lab):
    """It is added while the bot runs. Its owner, mei, and kim are not in the lab."""
    lab.mei, lab.kim = [await lab.site.new_person(name) for name in ("mei", "kim")]
    lab.optics = await lab.site.new_channel("optics", lab.mei, lab.kim, lab.labops)
    earlier = await lab.kim.post(lab.optics, f"@{lab.labops.name} topic From before the project")
    place = {"channel": lab.optics, "channel_name": "optics", "since": earlier.raw["create_at"] + 1}
    await record(lab, ProjectAdded(name="optics", owner=lab.mei.id, owner_name=lab.mei.name, **place))
    for name in ("claude", "codex"):
        await record(lab, AgentAdded(name=name, profile="hub", project="optics"))
    return lab


async def test_a_topic_is_a_thread_from_its_question_to_the_owners_click(project):
    lab = project
    assert (await say(lab, lab.kim, "topic Which cache?")).topic == "T1"
    made = await call(lab, "claude", "propose", topic="T1", text="Use SQLite, @channel", reply_to="N1")
    await call(
        lab, "codex", "review_proposal", topic="T1", hash=made.topic.proposal.hash, verdict="approve", evidence=PROOF
    )
    await call(lab, "codex", "send_message", kind="request", topic="T1", text="psst", to=["claude"], private=True)
    first, *replies = await timeline(lab)
    assert (first.root, first.state, {each.root for each in replies}) == ("", "reviewed", {first.id})
    assert [each.kind for each in replies] == ["request", "proposal", "review", "notice"]
    assert "`claude` processed; `codex` sent" in replies[0].text

    assert (await say(lab, lab.kim, "review T1 r1 ok LGTM", first.id)).code == "no_evidence"
    assert (await say(lab, lab.kim, "object T1 no locking", first.id)).state == "open"
    assert (await lab.tell(lab.kim, lab.desk, "close O1")).code == "not_owner"
    assert (await lab.tell(lab.mei, lab.desk, "close O1")).state == "reviewed"
    assert (await lab.tell(lab.mei, lab.desk, f"reviewers T1 @{lab.sam.name}")).code == "unknown_member"
    assert (await lab.tell(lab.mei, lab.desk, f"reviewers T1 @{lab.kim.name}")).outcome == "card"
    card = await lab.tell(lab.mei, lab.desk, "decide T1")
    await lab.mei.click(card, "approve")
    assert (await lab.reread(card)).buttons == []
    assert "owner's decision" in (await lab.reread(first)).text
    assert [each for each in await lab.said_in(lab.optics) if "psst" in each.text] == []
    assert await lab.said_in(lab.channel) == []


async def test_the_projects_channel_and_the_labs_are_apart_even_across_a_restart(project):
    lab = project
    await say(lab, lab.kim, "topic Which cache?")
    await lab.stop()
    missed = await lab.kim.post(lab.optics, f"@{lab.labops.name} object T1 no locking")
    await lab.start()
    assert (await lab.only_reply_to(missed)).message == "O1"
    first, *replies = await timeline(lab)
    assert ("no locking" in first.text, [each.root for each in replies]) == (True, [first.id] * 2)

    assert (await lab.ask(lab.sam, "topic T1")).code == "unknown_id"
    assert (await lab.tell_desk("evidence T1")).code == "unknown_id"
    assert (await say(lab, lab.mei, "book INS-01 2026-11-09 14:00-15:00")).code == "wrong_channel"
    assert (await lab.tell(lab.mei, lab.labops, "instruments")).code == "not_member"
    await lab.request()
    assert (await lab.tell(lab.mei, lab.desk, "approve R1")).code == "not_owner"

    await lab.site.join(lab.channel, lab.mei)
    in_public = await lab.only_reply_to(await lab.mei.post(lab.channel, f"@{lab.desk.name} evidence T1"))
    assert ("cache" in in_public.text, in_public.project) == (False, None)


async def test_a_timeline_goes_on_in_the_channel_when_its_first_post_is_deleted(project):
    lab = project
    await call(lab, "claude", "open_topic", title="Which cache?", proposal="Use SQLite")
    first, _ = await timeline(lab)
    await lab.admin.call(f"DELETE /posts/{first.id}")
    await call(lab, "codex", "raise_objection", topic="T1", why="no locking")
    assert [(each.message, each.topic, each.root) for each in await timeline(lab)] == [("O1", "T1", "")]


@pytest.mark.sandbox_only
async def test_a_thread_is_posted_once_when_the_servers_answers_are_lost(project):
    lab = project
    await lab.settled()
    lab.faults.lose_response("POST", "/posts$", times=2)
    await call(lab, "claude", "open_topic", title="Which cache?", proposal="Use SQLite")
    await call(lab, "codex", "raise_objection", topic="T1", why="no locking")
    first, *replies = await timeline(lab)
    assert ("no locking" in first.text, [each.root for each in replies]) == (True, [first.id] * 2)


async def test_a_team_with_no_instruments_uses_the_labs_own_channel(idle_lab):
    lab, path = idle_lab, idle_lab.home / "lab.toml"
    path.write_text(re.split(r"(?m)^\[\[instrument", path.read_text(encoding="utf-8"))[0], encoding="utf-8")
    record_lab(lab.ledger, read_lab(path))
    await lab.start()
    assert lab.read(lambda tx: tx.lab.instruments) == ()
    await record(lab, AgentAdded(name="claude", profile="hub", project="lab"))
    assert "INS-" not in (await lab.ask(lab.sam, "help")).text
    await call(lab, "claude", "open_topic", "lab", title="Which cache?", proposal="Use SQLite", undo="Revert")
    assert "T1 waits for your review" in (await lab.tell_desk("attention")).text
    assert (await lab.ask(lab.rao, "review T1 r1 ok read the diff of 3bfc001")).state == "reviewed"
    assert (await timeline(lab, lab.channel))[0].state == "reviewed"


async def test_a_request_by_direct_message_stays_out_of_the_channel_and_so_does_its_answer(lab):
    for name in ("claude", "codex"):
        await record(lab, AgentAdded(name=name, profile="hub", project="lab"))
    sent = await lab.tell(lab.sam, lab.labops, "ask codex is my draft wrong?")
    assert (sent.message, "private" in sent.text, "~" in sent.text) == ("N1", True, False)
    inboxes = [(await call(lab, name, "wait", "lab")).messages for name in ("claude", "codex")]
    assert [len(each) for each in inboxes] == [0, 1]
    await call(lab, "codex", "send_message", "lab", kind="result", text="It is sound", reply_to="N1")
    assert await timeline(lab, lab.channel) == []
    assert "is my draft wrong?" in (await lab.tell_desk("messages")).text

    sent = await lab.ask(lab.sam, "ask codex which cache?")
    assert ("private" in sent.text, "~" in sent.text) == (False, True)
    (posted,) = await timeline(lab, lab.channel)
    assert "which cache?" in posted.text
