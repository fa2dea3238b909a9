"""What a request must pass before it reaches a tool, and what becomes of it when the bot is unwell."""

import json
import re
import sys
from pathlib import Path
from subprocess import check_output

import pytest
from mcp import MCPError

from adapters.mcp.endpoint import MAX_BODY_BYTES, MOST_AT_ONCE
from adapters.mcp.rates import PerMinute
from bot.mattermost.members import Members
from bot.mcp import gateway
from bot.mcp.answers import PAGE
from bot.mcp.profiles import listing
from bot.service import tokens
from config.settings import Settings
from ledger.mail import idempotency
from ledger.people.agents import presence
from tests.bot.mcp.clients import LIST, calling
from tests.support.basics import eventually

SLOT = {"instrument": "INS-01", "start": "2026-11-09T14:00", "end": "2026-11-09T15:00"}
sharing = pytest.mark.asyncio(loop_scope="module")


@sharing
async def test_a_missing_or_unknown_token_gets_401(shared):
    agent = shared.hub()
    wrong = [None, "Bearer", f"Basic {agent.token}", f"Bearer {tokens.new_token()}", f"Bearer {agent.token[:-1]}"]
    wrong += [f"Bearer {tokens.hash_of(agent.token)}", f"Bearer {shared.lab.labops.token}"]

    replies = [await agent.post(authorization=each) for each in wrong]

    assert {(each.status_code, each.headers["www-authenticate"][:6]) for each in replies} == {(401, "Bearer")}
    assert (await shared.lab.site.http.get(f"{shared.lab.url}/mcp")).status_code == 401
    assert (await agent.post(authorization=f"bearer  {agent.token}")).status_code == 200


@sharing
@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_a_revocation_holds_on_an_open_connection(shared, mode):
    agent = shared.proposer()
    async with agent.connected(mode) as client:
        assert not (await client.call_tool("lab_state")).is_error
        shared.revoke(agent)
        with pytest.raises(MCPError, match="revoked"):
            await client.call_tool("lab_state")
    assert (await agent.post()).status_code == 401


@sharing
async def test_a_write_that_was_under_way_at_its_revocation_records_nothing(shared, monkeypatch):
    agent, look_up = shared.proposer(), Members.member

    async def revoked_meanwhile(*arguments):
        shared.revoke(agent)
        return await look_up(*arguments)

    monkeypatch.setattr(Members, "member", revoked_meanwhile)

    assert (await agent.post(calling("propose_booking", **SLOT, idempotency_key="k"))).status_code == 401
    assert shared.recorded()[-1]["type"] == "agent_revoked"


@sharing
async def test_a_bug_changes_nothing_and_leaves_the_key_free(shared, monkeypatch):
    agent = shared.proposer()
    before = shared.recorded()
    with monkeypatch.context() as broken:
        broken.setattr(idempotency, "remember", None)
        assert (await agent.write("propose_booking", **SLOT, idempotency_key="k"))["code"] == "internal_error"

    assert shared.recorded() == before
    assert (await agent.do("propose_booking", **SLOT, idempotency_key="k"))["outcome"] == "pending"


@sharing
async def test_a_body_is_bounded_and_a_malformed_one_is_a_clients_error(shared):
    agent = shared.proposer()
    fitting = json.dumps(LIST).encode().ljust(MAX_BODY_BYTES)
    bodies = [fitting, fitting + b" ", b"", b"{", b"\xff", b"[" * 5000, json.dumps([LIST, LIST]).encode()]

    assert [(await agent.post(each)).status_code for each in bodies] == [200, 413, 400, 400, 400, 400, 400]


async def test_it_answers_to_its_own_names_and_to_addresses_but_not_to_another_sites_page(outside):
    outside.lab.options = {"public_url": "https://Quorum.lab.example/bot"}
    await outside.lab.start()
    agent = outside.proposer()
    # Only the headers vary: each request goes to the bot on loopback.
    expected = {
        ("quorum.lab.example", None): 200,
        ("QUORUM.lab.example:443", "https://quorum.lab.example"): 200,
        ("192.168.1.20:8321", None): 200,
        ("[::1]:8321", None): 200,
        ("localhost:8321", "http://localhost:6274"): 200,
        ("other.example:8321", None): 421,
        ("other.example:8321", "http://other.example:8321"): 421,
        ("localhost:8321", "https://other.example"): 403,
        ("localhost:8321", "http://192.168.1.99"): 403,
        ("localhost:8321", "null"): 403,
    }

    assert {key: (await agent.post(host=key[0], origin=key[1])).status_code for key in expected} == expected


async def test_one_agents_flood_is_refused_and_slows_no_other(outside):
    outside.lab.options = {"messages_per_minute": 1}
    await outside.lab.start()
    agent, other = outside.proposer(), outside.proposer()

    writes = [await agent.write("cancel_my_proposal", request="R9") for _ in range(3)]
    replies = [await agent.post() for _ in range(8)]

    assert [each["code"] for each in writes] == ["unknown_request", "unknown_request", "rate_limited"]
    assert [each.status_code for each in replies] == [200] * 7 + [429]
    assert all(0 < wait <= 60 for wait in (writes[-1]["retry_after"], int(replies[-1].headers["retry-after"])))
    assert (await other.do("propose_booking", **SLOT))["outcome"] == "pending"


def test_a_rate_has_room_again_after_the_delay_that_it_named():
    times = iter([0, 20, 30.5, 59.9, 60, 61])
    rate = PerMinute(2, lambda: next(times))
    assert [rate.delay("codex") for _ in range(6)] == [0, 0, 30, 1, 0, 19]


@pytest.mark.sandbox_only
async def test_a_look_up_that_fails_neither_admits_nor_refuses(outside, monkeypatch):
    lab = outside.lab
    await lab.start()
    agent = outside.proposer()
    lab.faults.fail("GET", f"/members/{lab.sam.id}", times=None)
    with monkeypatch.context() as hasty:
        hasty.setattr(gateway, "PATIENCE_SECONDS", 0.3)
        assert (await agent.write("propose_booking", **SLOT, idempotency_key="k"))["code"] == "unavailable"

    lab.faults.clear()
    assert (await agent.do("propose_booking", **SLOT, idempotency_key="k"))["request"] == "R1"


@pytest.mark.sandbox_only
async def test_a_hub_agent_is_told_to_call_again_until_the_first_run_has_found_the_lab(outside):
    lab, agent = outside.lab, outside.hub()
    held = lab.faults.hold("GET", "/users/me")
    await lab.start(wait=False)
    await eventually(held.reached.is_set)

    assert (await agent.call("wait", seconds=30))["code"] == "unavailable"


def test_a_bot_that_no_agent_has_called_has_not_loaded_the_sdk():
    loaded = check_output([sys.executable, "-c", "import sys, bot.wiring; print(*sys.modules)"], text=True).split()
    assert ("adapters.mcp.endpoint" in loaded, "mcp" in loaded, "mcp_types" in loaded) == (True, False, False)


def test_the_docs_state_the_limits():
    page = (Path(__file__).parents[3] / "docs/limits.md").read_text(encoding="utf-8")
    stated = {cells[1].strip(): cells[2].strip() for row in page.splitlines() if len(cells := row.split("|")) > 3}
    messages = Settings.model_fields["messages_per_minute"].default
    assert stated.items() >= {
        ("A request to `/mcp`", f"{MAX_BODY_BYTES // 1024} KB"),
        ("Requests per agent and minute", str(gateway.REQUESTS_PER_MESSAGE * messages)),
        ("Writes per agent and minute", str(gateway.WRITES_PER_MESSAGE * messages)),
        ("Calls of one agent at once", str(MOST_AT_ONCE)),
        ("A page of instruments or of the calendar", f"{PAGE} rows"),
    }


def test_the_docs_name_each_profiles_tools():
    page = (Path(__file__).parents[3] / "docs/agents.md").read_text(encoding="utf-8").partition("## Tools")[2]
    for profile in ("proposer", "hub"):
        row = next(line for line in page.splitlines() if line.startswith(f"| `{profile}`"))
        stated = [set(re.findall(r"`(\w+)`", cell)) for cell in row.split("|")[2:4]]
        assert stated == [{each.name for each in listing(profile) if each.read_only is kind} for kind in (True, False)]


@sharing
async def test_an_agents_presence_is_written_once_a_minute(shared):
    lab, agent = shared.lab, shared.hub()
    began, seen = lab.clock.now, []
    for _ in range(3):
        await agent.call("list_topics")
        seen.append((lab.read(presence.last_seen)["lab", agent.name] - began).total_seconds())
        lab.clock.advance(seconds=40)

    assert seen == [0, 0, 80]


async def test_a_team_with_no_instruments_has_a_hub(outside):
    lab, path = outside.lab, outside.lab.home / "lab.toml"
    path.write_text(path.read_text(encoding="utf-8").partition("[[instruments]]")[0], encoding="utf-8")
    await lab.start()
    author, reviewer = outside.hub(), outside.hub()

    assert lab.read(lambda tx: tx.lab.instruments) == ()
    assert (await reviewer.reviews(await author.proposes()))["standing"]["state"] == "reviewed"


@pytest.mark.sandbox_only
async def test_an_agent_is_heard_again_though_no_event_has_told_of_its_members_return(outside):
    lab = outside.lab
    await lab.start()
    agent = outside.proposer(lab.ana)
    await lab.admin.call(f"DELETE /channels/{lab.channel}/members/{lab.ana.id}")
    await lab.ask(lab.sam, "help")  # It waits for the roster.
    lab.faults.silence_sockets()
    await lab.site.join(lab.channel, lab.ana)
    assert "code" not in await agent.call("list_instruments")
