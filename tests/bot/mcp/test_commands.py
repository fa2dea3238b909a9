"""`lq agent` and `lq project`, as an operator runs them."""

import asyncio
import textwrap
import tomllib

import pytest

from bot.mattermost.lookups import find_member, prepare_project
from bot.service import tokens
from config.errors import ConfigError
from ledger.core.callers import OPERATOR
from ledger.gate import perform
from ledger.mail import inbox
from ledger.people.agents.tools import AddAgent, AgentExists, AgentNameUsed
from ledger.people.projects import NoSuchProject
from tests.bot.mcp.clients import Agent, Outside
from tests.support.processes import lq

sharing = pytest.mark.asyncio(loop_scope="module")


async def added(lab, name, *options, **values):
    run = await lq("agent", "add", name, *options, **(values or lab.environment()))
    assert run.status == 0, run
    return Agent(lab, name.lower(), run.out.splitlines()[-1]), run.out


@sharing
async def test_an_agent_is_added_listed_and_revoked_while_the_bot_runs(shared):
    lab = shared.lab
    agent, said = await added(lab, "Sam-Claude", "--profile", "proposer", "--for", f"@{lab.sam.name}")

    assert len(await agent.tools()) == 5
    assert said.count(agent.token) == 1
    assert f"claude mcp add --transport http labquorum {lab.url}/mcp --header" in said
    codex = tomllib.loads(textwrap.dedent(said.partition("config.toml:\n")[2].partition("\n\n")[0]))
    assert codex["mcp_servers"]["labquorum"] == {
        "url": f"{lab.url}/mcp",
        "bearer_token_env_var": "LABQUORUM_TOKEN_SAM_CLAUDE",
    }
    assert "You cannot book" in " ".join(said.split())
    for person, bot in ((lab.rao, lab.desk), (lab.sam, lab.labops)):
        assert (await shared.direct(person, bot))[-1].agent == "sam-claude"
    assert (shared.stores(tokens.hash_of(agent.token)), shared.stores(agent.token[4:])) == (True, False)

    assert (await lq("agent", "revoke", "sam-claude", **lab.environment())).status == 0

    assert (await agent.post()).status_code == 401
    listed = {each["name"]: each for each in (await lq("agent", "list", "--json", **lab.environment())).records}
    assert (listed["sam-claude"]["state"], listed["sam-claude"]["for"]) == ("revoked", lab.sam.name)
    assert "revoked" in (await shared.direct(lab.sam, lab.labops))[-1].text


@sharing
async def test_a_wrong_call_exits_2_and_a_refusal_1_and_neither_prints_a_token(shared):
    calls = {
        ("add", "x", "--profile", "proposer"): (2, "--for USERNAME"),
        ("add", "x", "--profile", "hub", "--for", "sam"): (2, "Leave out --for"),
        ("add", "two words", "--profile", "hub"): (2, "cannot be a name"),
        ("add", "x", "--profile", "hub", "--project", "nowhere"): (1, "lq project add"),
    }
    runs = await asyncio.gather(*(lq("agent", *each, **shared.lab.environment()) for each in calls))

    for run, (status, fix) in zip(runs, calls.values(), strict=True):
        assert (run.status, run.out, fix in run.err, "Traceback" in run.err) == (status, "", True, False), run


@sharing
async def test_a_name_comes_back_only_as_the_same_agent_and_its_old_token_stays_dead(shared):
    lab, project, agent = shared.lab, await shared.project(), shared.hub()

    def add(**fields):
        with lab.ledger.write() as tx:
            return perform(tx, OPERATOR, AddAgent(name=agent.name, token_hash="new", **{"profile": "hub"} | fields))

    assert add() == AgentExists(agent.name)
    shared.revoke(agent)
    assert add(project="nowhere") == NoSuchProject("nowhere")
    assert add(profile="proposer", user=lab.sam.id) == AgentNameUsed(agent.name)
    assert add().changed
    assert add(project=project.name).changed
    assert (await agent.post()).status_code == 401


@sharing
async def test_a_projects_channel_is_read_from_its_making_and_its_owner_hears_of_each_agent(shared):
    lab = shared.lab
    channel = await lab.site.new_channel("firmware", lab.ana)
    earlier = await lab.ana.post(channel, f"@{lab.labops.name} help")
    link = f"{lab.site.url}/{lab.site.team['name']}/channels/firmware"

    run = await lq("project", "add", "firmware", "--channel", link, "--owner", lab.ana.name, **lab.environment())

    assert run.status == 0, run
    later = await lab.ana.post(channel, f"@{lab.labops.name} help")
    assert (await lab.only_reply_to(later)).outcome == "info"
    assert lab.read(lambda tx: inbox.fate(tx, earlier.id)) is None
    await added(lab, "codex", "--profile", "hub", "--project", "firmware")
    told = [(each.project, each.agent) for each in await shared.direct(lab.ana, lab.desk)]
    assert told[-2:] == [("firmware", None), ("firmware", "codex")]
    assert "codex" not in [each.agent for each in await shared.direct(lab.rao, lab.desk)]
    listed = (await lq("project", "list", "--json", **lab.environment())).records
    assert {"name": "firmware", "channel": "firmware", "owner": lab.ana.name} in listed


@sharing
async def test_each_mistake_in_a_project_or_a_member_names_its_fix(shared):
    lab, taken = shared.lab, await shared.project()
    await lab.site.new_channel("spare", lab.ana)
    body = {"team_id": lab.site.team["id"], "name": "closed", "display_name": "closed", "type": "P"}
    closed = (await lab.admin.call("POST /channels", body))["id"]
    await lab.site.join(closed, lab.ana)
    mistakes = {
        ("lab", None, "spare", lab.ana.name): "project `lab` already",
        (taken.name, None, "spare", lab.ana.name): "already",
        ("new", None, taken.name, lab.ana.name): f"belongs to the project `{taken.name}`",
        ("new", None, "bookings", lab.ana.name): "belongs to the project `lab`",
        ("new", None, "missing", lab.ana.name): "Check the name",
        ("new", "no-team", "spare", lab.ana.name): "Check the name",
        ("new", None, "closed", lab.ana.name): f"/invite @{lab.labops.name}",
        ("new", None, "spare", "nobody-at-all"): "no active person",
        ("new", None, "spare", lab.desk.name): "no active person",
        ("new", None, "spare", lab.sam.name): "Add them to it first",
    }
    for arguments, fix in mistakes.items():
        with pytest.raises(ConfigError, match=fix):
            await prepare_project(lab.settings(), lab.ledger, *arguments)
    with pytest.raises(ConfigError, match="not in the lab's channel"):
        await find_member(lab.settings(), lab.ledger, (await lab.site.new_person("visitor")).name)

    await lab.site.join(closed, lab.labops)
    action, _ = await prepare_project(lab.settings(), lab.ledger, "new", None, "closed", lab.ana.name)
    assert action.channel == closed


async def test_a_hub_agent_is_added_with_no_mattermost_and_the_pi_hears_of_it_at_the_first_run(outside):
    lab = outside.lab
    agent, said = await added(lab, "codex", "--profile", "hub", LQ_HOME=str(lab.home))
    assert "http://127.0.0.1:8321/mcp" in said

    await lab.start()
    await lab.restart()

    assert [each.agent for each in await outside.direct(lab.rao, lab.desk)] == ["codex"]
    assert (await agent.post()).status_code == 200


async def test_the_lab_cannot_move_into_a_projects_channel(outside):
    lab, project = outside.lab, await outside.project()
    lab.edit_lab_file(channel=project.name)

    with pytest.raises(ConfigError, match=f"belongs to the project `{project.name}`"):
        await lab.start()


async def test_no_token_outlives_a_restore(lab, tmp_path):
    outside = Outside(lab)
    revoked, kept = outside.hub(), outside.hub()
    await lab.settled()
    assert (await lq("backup", tmp_path / "backup", **lab.environment())).status == 0
    outside.revoke(revoked)
    await lab.stop()
    lab.options = {"database_url": "sqlite:///restored.db"}
    assert (await lq("restore", tmp_path / "backup", **lab.environment())).status == 0
    lab.ledger.close()
    lab.ledger = type(lab.ledger).open(lab.settings().database_url, lab.clock)
    await lab.start()

    assert [(await each.post()).status_code for each in (revoked, kept)] == [401, 401]
    (notice,) = [each.text for each in await outside.direct(lab.rao, lab.desk) if "shut out" in each.text]
    assert (revoked.name in notice, kept.name in notice) == (True, True)
    assert (await lq("agent", "list", **lab.environment())).out.count("needs_token") == 2
    renewed, _ = await added(lab, kept.name, "--profile", "hub")
    assert [(await each.post()).status_code for each in (renewed, kept)] == [200, 401]
