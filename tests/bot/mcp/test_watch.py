"""`lq agent watch`, in a process of its own."""

import asyncio
import json
import sys
from contextlib import asynccontextmanager, suppress
from pathlib import Path

import pytest

from bot.mcp.waking import Watch
from bot.service import tokens
from ledger.people.agents import presence
from tests.support.basics import eventually
from tests.support.processes import LQ, environment, lq
from tests.support.repositories import Repository

pytestmark = pytest.mark.asyncio(loop_scope="module")

NOTES_ITS_RUN = "import json, os, sys; print(json.dumps([sys.argv[1:], dict(os.environ)]), file=open('runs', 'a'))"


def arguments(agent, *more):
    return ("agent", "watch", agent.name, "--url", agent.lab.url, *more)


def token_of(agent):
    return {tokens.variable_for(agent.name): agent.token}


@asynccontextmanager
async def watching(agent, folder, *more, **values):
    log = folder.parent / f"{agent.name}.log"
    with log.open("wb") as written:
        process = await asyncio.create_subprocess_exec(
            *LQ, *arguments(agent, *more), cwd=folder, env=environment(**token_of(agent), **values), stderr=written
        )
    try:
        await eventually(lambda: "Watching" in log.read_text(), patience=60)
        yield process, log
    finally:
        if process.returncode is None:
            process.terminate()
        await asyncio.wait_for(process.wait(), 60)


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "work").mkdir()
    return tmp_path / "work"


async def test_it_runs_once_for_new_work_with_no_text_no_setting_and_no_call_of_the_agents(shared, folder):
    project, sleeper, other = await shared.team(2)
    secrets = {"LQ_DESK_TOKEN": "secret"} | token_of(other)
    command = ("--runs-per-hour", "2", "--", sys.executable, "-c", NOTES_ITS_RUN, "$HOME")
    async with watching(sleeper, folder, *command, **secrets) as (process, log):
        second = await lq(*arguments(sleeper, "--", "true"), cwd=folder, **token_of(sleeper))
        assert "Another `lq agent watch`" in second.complaint()
        await shared.at_desk(project, f"pause {sleeper.name}")
        await other.do("send_message", kind="request", text="$(touch planted)")
        await shared.at_desk(project, "agents")
        assert "Waking" not in log.read_text()
        await shared.at_desk(project, f"resume {sleeper.name}")
        for runs in (1, 2):
            await eventually(lambda runs=runs: log.read_text().count("ended with status 0") == runs, patience=60)
            await other.do("send_message", kind="request", text="And this")
        await eventually(lambda: "so it rests" in log.read_text(), patience=60)

    runs = [json.loads(line) for line in (folder / "runs").read_text().splitlines()]
    assert ([words for words, _ in runs], process.returncode) == ([["$HOME"]] * 2, 0)
    assert {name: each for name, each in runs[0][1].items() if name.startswith(("LQ_", "LABQ"))} == token_of(sleeper)
    assert (project.name, sleeper.name) not in shared.lab.read(presence.last_seen)


async def test_it_ends_when_its_token_is_revoked(shared, folder):
    agent = shared.hub()
    async with watching(agent, folder, "--", "true") as (process, log):
        shared.revoke(agent)
        assert (await asyncio.wait_for(process.wait(), 60), "the token is revoked" in log.read_text()) == (1, True)


async def test_it_stops_even_if_the_sdk_raises_an_error_for_the_order_to(shared, folder, monkeypatch):
    agent, is_calling = shared.hub(), asyncio.Event()

    async def losing_it(*_):
        is_calling.set()
        with suppress(asyncio.CancelledError):
            await asyncio.Event().wait()
        monkeypatch.undo()
        raise ConnectionError

    monkeypatch.chdir(folder)
    monkeypatch.setenv(tokens.variable_for(agent.name), agent.token)
    monkeypatch.setattr("mcp.Client.call_tool", losing_it)
    watch = asyncio.create_task(Watch(agent.name, None, f"{agent.lab.url}/mcp", ["true"], 1, print).run())
    await is_calling.wait()
    watch.cancel()
    await eventually(watch.done)
    assert watch.cancelled()


async def test_an_operators_mistakes_are_named(shared, folder):
    agent, other, proposer = shared.hub(), shared.hub(), shared.proposer()
    variable, inside = tokens.variable_for(agent.name), shared.lab.home / "notes"
    inside.mkdir()
    mistakes = {
        "is a lab's folder": (inside, token_of(agent)),
        f"Set {variable}": (folder, {}),
        f"That token is of {other.name}": (folder, {variable: other.token}),
        "Only a hub agent": (folder, {variable: proposer.token}),
    }
    for words, (here, values) in mistakes.items():
        assert words in (await lq(*arguments(agent, "--", "true"), cwd=here, **values)).complaint()


async def test_woken_agents_take_one_change_to_a_verified_result_and_the_owner_hears_of_a_failure(shared, tmp_path):
    lab, (project, author, reviewer) = shared.lab, await shared.team(2)
    repository = Repository(tmp_path / "scratch")
    repository.commit("README", "A scratch repository")
    await lq("project", "add", project.name, "--repo", repository.path, **lab.environment())
    script = (
        "--runs-per-hour",
        "40",
        "--",
        sys.executable,
        str(Path(__file__).with_name("woken.py")),
        f"{lab.url}/mcp",
    )

    async def has_heard(words):
        return any(words in each.text for each in await lab.said_in(await project.owner.direct(lab.desk)))

    await shared.in_channel(project, "topic Add a mean")
    await shared.in_channel(project, "criteria T1 the mean of 1 and 3 is 2; that of nothing is 0")
    async with (
        watching(author, repository.path, *script, "author"),
        watching(reviewer, repository.path, *script, "reviewer"),
    ):
        await eventually(lambda: lab.events("decision_carried_out"), patience=100)
        await shared.in_channel(project, "topic Delete the old tag")
        await eventually(lambda: has_heard("adopt the proposal of T2"), patience=100)
        await shared.approve_card(project)
        await eventually(lambda: has_heard("Work in T2 has failed"), patience=100)

    timeline = [each["message"] for each in (await author.call("list_messages", topic="T1"))["messages"]]
    steps = [each["kind"] for each in timeline if each["kind"] != "notice"]
    assert steps == ["request", "proposal", "objection", "proposal", "review", "result"]
    assert [each["found"] for each in timeline[-1]["verification"]["evidence"]] == [None, True]
    assert "if values else 0" in repository.git("show", "main:mean.py")
    assert (await shared.at_desk(project, "attention")).text.splitlines()[1].startswith("- ❌")
