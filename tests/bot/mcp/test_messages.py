"""Agents reach each other with no person between them, and only within their project."""

import asyncio
import json

import pytest

from adapters.mcp.endpoint import MOST_AT_ONCE
from bot.mcp import gateway
from bot.service.service import Service
from tests.bot.mcp.clients import EVIDENCE, calling
from tests.support.basics import PATIENCE, eventually

sharing = pytest.mark.asyncio(loop_scope="module")
# Longer than a test's patience, so a wait that merely ran out fails it.
LONG = {"seconds": PATIENCE + 5}


@pytest.fixture
def sleepers(monkeypatch):
    """An entry for each `wait` that is asleep now."""
    asleep, after = [], gateway.Changes.after

    async def watched(self, seq):
        asleep.append(seq)
        try:
            return await after(self, seq)
        finally:
            asleep.remove(seq)

    monkeypatch.setattr(gateway.Changes, "after", watched)
    return asleep


async def asleep(call, sleepers):
    task = asyncio.create_task(call)
    await eventually(lambda: sleepers or task.done(), "a wait to begin")
    assert not task.done(), task.result()
    return asyncio.wait_for(task, PATIENCE)


def ids(arrivals):
    return [each["message"]["id"] for each in arrivals["messages"]]


@sharing
@pytest.mark.parametrize("mode", ["2026-07-28", "legacy"])
async def test_wait_sleeps_through_others_messages_until_one_is_for_the_caller(shared, sleepers, mode):
    _, sender, waiter, other = await shared.team()
    waiter.mode = mode
    waiting = await asleep(waiter.call("wait", **LONG), sleepers)

    await sender.do("send_message", kind="request", text="Not for you", to=[other.name])
    await sender.do("send_message", kind="request", text="Run the tests", to=[waiter.name], private=True)

    arrivals = await waiting
    assert (arrivals["arrived"], ids(arrivals)) == (True, ["N2"])


@sharing
async def test_wait_ends_empty_when_its_time_is_up_and_has_not_polled(shared, monkeypatch):
    agent, looks, query = (await shared.team(1))[1], [], Service.query

    def counted(*arguments):
        looks.append(len(shared.lab.events()))
        return query(*arguments)

    monkeypatch.setattr(Service, "query", counted)

    assert await agent.call("wait", seconds=2) == {"messages": [], "more": False, "total": 0, "arrived": False}
    assert 2 <= len(looks) <= 2 + looks[-1] - looks[0] + 1


@sharing
async def test_a_persons_request_in_the_channel_ends_a_wait(shared, sleepers):
    project, agent = await shared.team(1)
    waiting = await asleep(agent.call("wait", **LONG), sleepers)

    await shared.in_channel(project, f"ask {agent.name} which tests are flaky?")

    message = (await waiting)["messages"][0]["message"]
    assert (message["text"], message["author"]) == (
        "which tests are flaky?",
        {"name": project.owner.name, "person": True},
    )


@sharing
async def test_a_revocation_by_another_process_ends_a_wait_with_401(shared, sleepers):
    agent = shared.hub()
    waiting = await asleep(agent.post(calling("wait", **LONG)), sleepers)

    shared.revoke(agent)

    assert (await waiting).status_code == 401


@sharing
async def test_waits_are_limited_in_number_and_one_whose_client_left_frees_its_place(shared, sleepers):
    _, agent = await shared.team(1)
    waits = [asyncio.create_task(agent.post(calling("wait", **LONG))) for _ in range(MOST_AT_ONCE)]
    await eventually(lambda: len(sleepers) == MOST_AT_ONCE)
    assert (await agent.post()).status_code == 429

    for each in waits:
        each.cancel()
    await asyncio.gather(*waits, return_exceptions=True)

    async def has_room():
        return not sleepers and (await agent.post()).status_code == 200

    await eventually(has_room, "the waits to end")


async def test_stopping_the_bot_answers_a_wait_and_a_restart_delivers_again(outside, sleepers):
    await outside.lab.start()
    sender, waiter = outside.hub(), outside.hub()
    await sender.do("send_message", kind="request", text="Run the tests")
    assert ids(await waiter.call("wait")) == ["N1"]
    waiting = await asleep(sender.call("wait", **LONG), sleepers)

    await outside.lab.stop()

    assert (await waiting)["arrived"] is False
    await outside.lab.start()
    assert ids(await waiter.call("wait")) == ["N1"]


@sharing
async def test_delivery_repeats_until_acknowledged_and_only_moves_forward(shared):
    _, asker, worker = await shared.team(2)

    async def state():
        return (await asker.call("get_message", message="N1"))["deliveries"][0]["state"]

    for _ in range(2):
        await asker.do("send_message", kind="request", text="Run the tests", idempotency_key="same")
    assert [ids(await worker.call("wait")), ids((await worker.call("briefing"))["unacknowledged"])] == [["N1"]] * 2
    assert (await state(), (await asker.write("acknowledge", messages=["N1"]))["code"]) == ("sent", "not_recipient")

    await worker.do("acknowledge", messages=["N1"])
    assert (await state(), ids(await worker.call("wait", seconds=0))) == ("received", [])

    result = await worker.do("send_message", kind="result", text="All pass", reply_to="N1", outcome="succeeded")
    assert (await state(), result["claimed_not_verified"]) == ("processed", True)
    assert (await worker.write("verify_result", result="N2", evidence=EVIDENCE))["code"] == "own_work"
    assert (await asker.write("verify_result", result="N2", evidence=[]))["code"] == "no_evidence"

    await asker.do("verify_result", result="N2", evidence=EVIDENCE)
    await worker.do("acknowledge", messages=["N1"])
    assert await state() == "verified"


@sharing
async def test_a_private_message_reaches_neither_another_agent_nor_the_channel(shared):
    project, sender, recipient, third = await shared.team()
    await sender.proposes()
    private = {"kind": "request", "text": "between ourselves", "to": [recipient.name], "private": True}
    name = (await sender.do("send_message", **private, topic="T1"))["message"]["id"]

    seen = [await third.call(tool) for tool in ("briefing", "wait", "list_messages")]

    assert "between ourselves" in json.dumps(await recipient.call("list_messages"))
    assert "between ourselves" not in json.dumps(seen)
    assert (await third.call("get_message", message=name))["code"] == "unknown_id"
    await shared.lab.settled()
    posted = " ".join(each.text for each in await shared.lab.said_in(project.channel))
    assert ("Pin the compiler" in posted, "between ourselves" in posted) == (True, False)


@sharing
async def test_a_newcomer_gets_what_it_needs_from_one_call_and_memory_only_once_reviewed(shared):
    project, author, reviewer = await shared.team(2)
    await author.proposes()
    await author.do("add_memory", text="构建服务器每周一重启", source="the wiki")
    await author.do("add_memory", text="The cache is said to be safe to delete", source="hearsay")
    assert (await author.write("review_memory", entry="M1", version=1, evidence=EVIDENCE))["code"] == "own_work"
    await reviewer.do("review_memory", entry="M1", version=1, evidence=EVIDENCE)
    newcomer = shared.hub(project)

    briefing = await newcomer.call("briefing")

    assert [(each["topic"], each["tool"]) for each in briefing["to_do"]] == [("T1", "review_proposal")]
    assert [each["entry"]["id"] for each in briefing["reviewed_memory"]["entries"]] == ["M1"]
    assert project.owner.id not in json.dumps(briefing)
    (found,) = (await newcomer.call("search_memory", query="服务器"))["entries"]
    assert (found["entry"]["source"], found["entry"]["review"]["by"]["name"]) == ("the wiki", reviewer.name)
    await author.do("edit_memory", entry="M1", text="构建服务器每周二重启", source="the wiki")
    assert (await newcomer.call("search_memory", query="服务器"))["entries"] == []


@sharing
async def test_an_agents_own_token_is_refused_and_stored_nowhere(shared):
    _, agent = await shared.team(1)

    refusals = [
        await agent.write("add_memory", text=f"Use {agent.token}", source="me", idempotency_key=agent.token),
        await agent.write("send_message", kind="request", text=agent.token),
        await agent.write("send_message", kind=agent.token, text="x"),
    ]

    assert [each["code"] for each in refusals] == ["secret", "secret", "invalid_arguments"]
    assert agent.token not in json.dumps(refusals)
    assert shared.stores(agent.name)
    assert not shared.stores(agent.token[4:])


@sharing
async def test_a_list_comes_in_pages(shared):
    _, agent = await shared.team(1)
    for number in range(3):
        await agent.do("send_message", kind="result", text=f"Step {number} is done")

    first = await agent.call("list_messages", limit=2)
    second = await agent.call("list_messages", limit=2, cursor=first["next_cursor"])

    assert (ids(first), ids(second), second["next_cursor"]) == (["N1", "N2"], ["N3"], None)
    assert (await agent.call("list_messages", limit=10_000))["code"] == "invalid_arguments"


@sharing
async def test_nothing_of_one_project_is_read_searched_cited_or_detected_from_another(shared):
    (near, ours, colleague), (_, theirs, their_reviewer) = await shared.team(2), await shared.team(2)
    assert (await ours.proposes())["id"] == "T1"
    cited = [{"checked": "Read their test report", "kind": "message", "reference": "N2"}]
    reads = [
        ("briefing", {}),
        ("wait", {"seconds": 0}),
        ("list_topics", {}),
        ("list_messages", {}),
        ("search_memory", {"query": "zebrafish", "status": "any"}),
        ("get_topic", {"topic": "T2"}),
        ("get_message", {"message": "N2"}),
    ]
    writes = [
        ("raise_objection", {"topic": "T2", "why": "Wrong"}),
        ("raise_objection", {"topic": "T1", "why": "See this", "evidence": cited}),
        ("send_message", {"kind": "result", "text": "Done", "reply_to": "N2"}),
        ("send_message", {"kind": "request", "text": "Hello", "to": [theirs.name]}),
        ("acknowledge", {"messages": ["N2"]}),
        ("withdraw_objection", {"objection": "O1"}),
        ("review_memory", {"entry": "M1", "version": 1, "evidence": EVIDENCE}),
    ]

    async def view():
        refusals = [await ours.write(tool, **arguments) for tool, arguments in writes]
        assert {each["code"] for each in refusals} == {"unknown_id", "unknown_agent"}
        return refusals, [await ours.call(tool, **arguments) for tool, arguments in reads]

    await colleague.call("briefing")
    before = await view()

    assert [(await theirs.proposes(f"zebrafish plan {number}"))["id"] for number in (1, 2)] == ["T1", "T2"]
    await their_reviewer.do("raise_objection", topic="T2", why="zebrafish tanks are full")
    await theirs.do("add_memory", text="zebrafish are fed at nine", source="the rota", idempotency_key="shared")
    await their_reviewer.do("review_memory", entry="M1", version=1, evidence=EVIDENCE)

    assert await view() == before
    assert theirs.name not in json.dumps(before[1])
    kept = await ours.do("add_memory", text="We build at night", source="the rota", idempotency_key="shared")
    assert kept["entry"]["id"] == "M1"
    await shared.lab.settled()
    assert not any("zebrafish" in each.text for each in await shared.lab.said_in(near.channel))
