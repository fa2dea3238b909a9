"""Each row of the consensus gate, and each thing that an agent cannot do about it."""

import pytest

from ledger.core.callers import Level, Role
from ledger.features import TOOLS
from ledger.gate import tools_for
from tests.bot.mcp.clients import EVIDENCE, about, names
from tests.support.basics import eventually

pytestmark = pytest.mark.asyncio(loop_scope="module")


async def hours_pass(lab, hours, *present):
    """Those agents keep calling meanwhile, so that none of them counts as silent."""
    while hours:
        for agent in present:
            await agent.call("list_topics")
        lab.clock.advance(hours=(step := min(hours, 4)))
        hours -= step


async def test_the_hub_profile_has_its_own_tools_and_can_call_no_other(shared):
    agent = shared.hub()
    tools = await agent.tools()
    declared = {each.name: each.level is Level.OBSERVE for each in tools_for(Role.HUB)}
    assert declared.pop("wait_for_work")  # It only reads, and is for `lq agent watch`.
    others = {each.name for each in TOOLS} - tools.keys() - {"wait_for_work"} | {"answer_card"}
    assert {"propose_booking", "list_instruments", "decide_topic", "name_reviewers", "set_period"} < others
    assert {"mark_agent", "close_objection", "set_criteria", "decline_request"} < others
    before = shared.recorded()

    async with agent.connected() as client:
        codes = {
            (await client.call_tool(name, {"idempotency_key": name})).structured_content["code"] for name in others
        }

    assert (codes, shared.recorded()) == ({"not_permitted"}, before)
    assert {name: each.annotations.read_only_hint for name, each in tools.items()} == declared
    assert all(("idempotency_key" in each.input_schema["required"]) != declared[name] for name, each in tools.items())
    assert not any("$ref" in str(each.input_schema) for each in tools.values())


async def test_open_then_reviewed_then_resolved_and_nothing_changes_it_afterwards(shared):
    _, author, first, second = await shared.team()
    topic = await author.proposes()
    found = await author.standing(topic)
    assert (found["state"], names(found["awaited"])) == ("open", sorted([first.name, second.name]))

    found = (await first.reviews(topic))["standing"]
    assert (found["state"], names(found["awaited"])) == ("open", [second.name])
    for basis in ("reviewed", "provisional"):
        assert (await author.write("resolve_topic", **about(topic), basis=basis))["code"] == "not_reviewed"

    assert (await second.reviews(topic))["standing"]["state"] == "reviewed"
    done = await author.do("resolve_topic", **about(topic))

    resolution = done["topic"]["resolution"]
    assert (done["standing"]["state"], resolution["basis"]) == ("resolved", "reviewed")
    assert resolution["hash"] == topic["proposal"]["hash"]
    afterwards = [
        await author.write("propose", topic="T1", text="Something else", undo="Revert it"),
        await first.reviews(topic, "changes"),
        await first.write("raise_objection", topic="T1", why="Second thoughts"),
        await first.write("mark_irreversible", topic="T1"),
        await author.write("resolve_topic", **about(topic)),
    ]
    assert {each["code"] for each in afterwards} == {"resolved"}


async def test_an_approval_needs_another_agent_evidence_and_the_current_hash(shared):
    _, author, reviewer = await shared.team(2)
    topic = await author.proposes()
    praise = [{"checked": "LGTM", "kind": "commit", "reference": "4f2a9c1"}]
    refusals = [
        await author.reviews(topic),
        await reviewer.reviews(topic, evidence=[]),
        await reviewer.reviews(topic, evidence=praise),
        await reviewer.write("propose", topic="T1", text="My own version", undo="Revert it"),
    ]
    assert [each["code"] for each in refusals] == ["own_work", "no_evidence", "no_evidence", "not_author"]
    assert all(each["outcome"] == "refused" and each["text"] for each in refusals)
    assert (await reviewer.reviews(topic))["standing"]["state"] == "reviewed"
    await hours_pass(shared.lab, 2, author, reviewer)

    revised = await author.do("propose", topic="T1", text="Pin the compiler to 14.3", undo="Revert the commit")

    assert (revised["standing"]["state"], revised["standing"]["approved"]) == ("open", [])
    assert revised["topic"]["period_ends"] > topic["period_ends"]
    assert (await reviewer.reviews(topic))["code"] == "outdated"
    assert (await reviewer.reviews(revised["topic"]))["standing"]["state"] == "reviewed"
    assert (await author.write("resolve_topic", **about(topic)))["code"] == "outdated"


async def test_an_objection_outlives_revisions_and_only_its_author_withdraws_it(shared):
    _, author, objector = await shared.team(2)
    await author.proposes()
    raised = await objector.do("raise_objection", topic="T1", why="14.2 miscompiles the driver")
    assert raised["standing"]["approved"] == []
    topic = (await author.do("propose", topic="T1", text="Pin it to 14.3", undo="Revert the commit"))["topic"]

    found = (await objector.reviews(topic))["standing"]

    assert (found["state"], found["waits_for"]) == ("open", ["objections"])
    assert (await author.write("withdraw_objection", objection="O1"))["code"] == "not_author"
    assert (await objector.do("withdraw_objection", objection="O1"))["standing"]["state"] == "reviewed"


async def test_at_the_periods_end_a_topic_is_provisional_lapsed_or_still_open(shared):
    _, author, first, second = team = await shared.team()
    topics = approved, ignored, objected = [await author.proposes(f"Option {number}") for number in range(3)]
    for topic in (approved, objected):
        await first.reviews(topic)
    await second.do("raise_objection", topic=objected["id"], why="It breaks the build")

    await hours_pass(shared.lab, 23, *team[1:])
    assert [(await author.standing(each))["state"] for each in topics] == ["open"] * 3
    await hours_pass(shared.lab, 1, *team[1:])
    found = [await author.standing(each) for each in topics]

    assert [(each["state"], each["unavailable"]) for each in found] == [
        ("provisional", []),
        ("lapsed", []),
        ("open", []),
    ]
    assert (await author.write("resolve_topic", **about(ignored), basis="provisional"))["code"] == "not_reviewed"


async def test_an_agent_out_of_quota_makes_it_provisional_and_it_resolves_only_under_that_label(shared):
    _, author, first, spent = await shared.team()
    topic = await author.proposes()
    await first.reviews(topic)
    until = shared.lab.clock.now.replace(year=2026, month=12, day=1).isoformat()

    await spent.do("report_availability", status="out_of_quota", until=until)

    found = await author.standing(topic)
    assert (found["state"], names(found["unavailable"])) == ("provisional", [spent.name])
    assert (await author.write("resolve_topic", **about(topic)))["code"] == "only_provisional"
    await spent.do("report_availability", status="available")
    assert (await author.standing(topic))["state"] == "open"
    await spent.do("report_availability", status="out_of_quota", until=until)
    resolution = (await author.do("resolve_topic", **about(topic), basis="provisional"))["topic"]["resolution"]
    assert (resolution["basis"], names(resolution["approved"])) == ("provisional", [first.name])


async def test_the_owner_hears_at_once_when_the_only_reviewer_runs_out_of_quota(shared):
    project, author, spent = await shared.team(2)
    topic = await author.proposes()
    told = await shared.direct(project.owner, shared.lab.desk)
    until = shared.lab.clock.now.replace(year=2026, month=12, day=1).isoformat()

    await spent.do("report_availability", status="out_of_quota", until=until)

    news = (await shared.direct(project.owner, shared.lab.desk))[len(told) :]
    assert any("T1" in each.text for each in news), news
    found = await author.standing(topic)
    assert (found["state"], found["needs_owner"]) == ("open", "no_reviewer")


async def test_an_agent_that_stays_silent_counts_as_unavailable_until_it_calls(shared):
    _, author, silent = await shared.team(2)
    topic = await author.proposes()
    await eventually(lambda: any(each["data"].get("agent") == silent.name for each in shared.lab.events()))
    await hours_pass(shared.lab, 7, author)

    async def is_missed():
        await author.call("wait", seconds=1)
        return (await author.standing(topic))["unavailable"]

    assert names(await eventually(is_missed)) == [silent.name]
    assert (await silent.standing(topic))["unavailable"] == []


async def test_no_argument_chooses_reviewers_shortens_the_period_or_speaks_for_another(shared):
    project, author, other = await shared.team(2)
    topic = await author.proposes()
    opening = {"title": "Which linker?", "proposal": "Use lld", "undo": "Revert it"}
    before = shared.recorded()

    tried = [
        await author.write("open_topic", **opening, reviewers=[author.name]),
        await author.write("open_topic", **opening, period_minutes=1),
        await author.write("open_topic", **opening, project="lab"),
        await author.write("propose", topic="T1", text="Again", criteria=[]),
        await author.write("resolve_topic", **about(topic), basis="owner"),
        await author.write("report_availability", status="available", agent=other.name),
        await author.write("review_proposal", **about(topic), verdict="approve", evidence=EVIDENCE, by=other.name),
    ]

    assert ({each["code"] for each in tried}, shared.recorded()) == ({"invalid_arguments"}, before)
    shared.revoke(other)
    found = await author.standing(topic)
    assert (found["state"], names(found["required"])) == ("open", [other.name])
    alone = await author.standing(await author.proposes("Work alone"))
    assert alone["required"] == [{"name": project.owner.name, "person": True}]


async def test_no_agent_takes_back_the_mark_of_irreversible(shared):
    _, author, reviewer = await shared.team(2)
    await author.proposes()
    await reviewer.do("mark_irreversible", topic="T1", why="It ships to customers")
    topic = (await author.do("propose", topic="T1", text="Pin it to 14.3", undo="Just revert it"))["topic"]

    assert (await reviewer.reviews(topic))["standing"]["state"] == "reviewed"
    for agent in (author, reviewer):
        assert (await agent.write("resolve_topic", **about(topic)))["code"] == "irreversible"


async def test_an_irreversible_topic_is_resolved_by_its_owner_on_a_card(shared):
    project, author, reviewer = await shared.team(2)
    topic = await author.proposes("Delete the old archive", undo=None)
    await reviewer.reviews(topic)
    assert (await author.write("resolve_topic", **about(topic)))["code"] == "irreversible"

    await author.do("request_decision", topic="T1")
    assert (await author.standing(topic))["state"] == "reviewed"
    card = await shared.approve_card(project)

    shown = (topic["proposal"]["hash"][:12], "Delete the old archive", reviewer.name, "make test")
    assert [each for each in shown if each not in card.text] == []
    resolution = (await author.call("get_topic", topic="T1"))["topic"]["resolution"]
    assert (resolution["basis"], resolution["level"], resolution["by"]["person"]) == ("reviewed", "L3", True)


async def test_after_the_owner_closes_an_objection_only_the_owner_resolves_and_it_is_no_consensus(shared):
    project, author, objector = await shared.team(2)
    topic = await author.proposes()
    await objector.reviews(topic)
    await objector.do("raise_objection", topic="T1", why="It slows the build")
    assert (await shared.at_desk(project, "close O1")).outcome != "refused"

    assert (await author.write("resolve_topic", **about(topic)))["code"] == "owner_only"
    await shared.at_desk(project, "decide T1")
    await shared.approve_card(project)

    assert (await author.call("get_topic", topic="T1"))["topic"]["resolution"]["basis"] == "owner"


async def test_the_owner_decides_an_unreviewed_topic_as_their_own_decision(shared):
    project, author, _ = await shared.team(2)
    await author.proposes()

    await shared.at_desk(project, "decide T1")
    await shared.approve_card(project)

    resolution = (await author.call("get_topic", topic="T1"))["topic"]["resolution"]
    assert (resolution["basis"], resolution["approved"]) == ("owner", [])
