"""An outside agent asks for instruments in one member's name, and can do nothing else."""

import asyncio
import json
from datetime import date, timedelta

import pytest

from bot.mcp.answers import PAGE
from ledger.booking.grants.tools import RequestGrant
from ledger.core.callers import Caller, Role
from ledger.features import TOOLS

pytestmark = pytest.mark.asyncio(loop_scope="module")

FIRST_FIVE = {"list_instruments", "lab_state", "check_availability", "propose_booking", "cancel_my_proposal"}


def slot(day, hour, instrument="INS-01"):
    """In the week after the lab's Friday. Each test has a day or hours of its own."""
    at = f"2026-11-{day:02}T"
    return {"instrument": instrument, "start": f"{at}{hour:02}:00", "end": f"{at}{hour + 1:02}:00"}


async def card_for(lab, request):
    return [card for card in await lab.cards() if card.request == request["request"]][-1]


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_it_has_the_five_first_tools_in_either_era_of_the_protocol(shared, mode):
    async with shared.proposer().connected(mode) as client:
        tools = {each.name: each for each in (await client.list_tools()).tools}
        state = await client.call_tool("lab_state")
        assert shared.lab.sam.name in client.instructions

    assert tools.keys() == FIRST_FIVE
    writes = {name for name, each in tools.items() if not each.annotations.read_only_hint}
    assert writes == {"propose_booking", "cancel_my_proposal"}
    assert {name for name, each in tools.items() if "idempotency_key" in each.input_schema["required"]} == writes
    assert tools["propose_booking"].input_schema["properties"]["minutes"]["type"] == "integer"
    assert state.structured_content["local_time"] == "2026-11-06T10:00:00-05:00"
    assert json.loads(state.content[0].text) == state.structured_content


async def test_its_request_says_who_made_it_is_told_to_its_member_and_takes_a_card(shared):
    lab, agent = shared.lab, shared.proposer()
    await lab.tell(lab.sam, lab.labops, "有哪些仪器")

    request = await agent.do("propose_booking", **slot(9, 9), purpose="calibration")

    assert (request["outcome"], request["start"], request["end"]) == (
        "pending",
        "2026-11-09T14:00:00Z",
        "2026-11-09T15:00:00Z",
    )
    assert request["text"].startswith("**Pending, not booked.**")
    told = (await shared.direct(lab.sam, lab.labops))[-1]
    assert (told.request, agent.name in told.text, "AI 助手" in told.text) == (request["request"], True, True)
    card = await card_for(lab, request)
    assert f"AI agent `{agent.name}`" in card.text
    actor = lab.events("proposed")[-1]["actor"]
    assert actor == {"role": "agent", "user": lab.sam.id, "username": lab.sam.name, "agent": agent.name}
    assert request["request"] not in [each.request for each in lab.bookings()]

    await lab.tell_desk(f"{card.card} 1")

    (span,) = (await agent.call("check_availability", **slot(9, 9)))["spans"]
    assert (span["state"], span["request"], span["holder"]) == ("booked", request["request"], lab.sam.name)


async def test_it_withdraws_only_its_members_pending_requests(shared):
    lab, agent = shared.lab, shared.proposer()
    booked, pending = [await agent.do("propose_booking", **slot(10, hour)) for hour in (9, 11)]
    await lab.tell_desk(f"{(await card_for(lab, booked)).card} 1")
    anas = await shared.proposer(lab.ana).do("propose_booking", **slot(10, 13))

    tried = [await agent.write("cancel_my_proposal", request=each["request"]) for each in (booked, anas, pending)]

    assert [each.get("code", each["outcome"]) for each in tried] == ["not_pending", "not_owner", "cancelled"]
    assert booked["request"] in [each.request for each in lab.bookings()]
    assert agent.name in (await shared.direct(lab.sam, lab.labops))[-1].text


async def test_a_taken_slot_is_refused_with_an_offer_that_can_be_sent_back_and_shows_no_more_than_chat(shared):
    lab, agent = shared.lab, shared.proposer()
    anas = await shared.proposer(lab.ana).do("propose_booking", **slot(11, 9), purpose="unpublished idea")
    await lab.tell_desk(f"{(await card_for(lab, anas)).card} 1")

    refusal = await agent.write("propose_booking", **slot(11, 9))
    seen = [refusal, await agent.call("check_availability", **slot(11, 9)), await agent.call("lab_state")]

    assert (refusal["outcome"], refusal["code"]) == ("refused", "conflict")
    assert (await agent.do("propose_booking", **refusal["offer"]))["start"] == "2026-11-11T15:15:00Z"
    assert [each for each in ("unpublished", lab.ana.id, lab.rao.id, lab.channel) if each in json.dumps(seen)] == []


async def test_no_other_tool_is_callable_even_for_the_pis_own_agent(shared):
    lab = shared.lab
    agent = shared.proposer(lab.rao)
    request = await shared.proposer().do("propose_booking", **slot(12, 9))
    others = {each.name for each in TOOLS} - FIRST_FIVE | {"answer_card", "commit"}
    assert {"decline_request", "request_commit", "add_agent"} < others
    before = shared.recorded()

    async with agent.connected() as client:
        for name in others:
            result = await client.call_tool(name, {"request": request["request"], "idempotency_key": name})
            assert (name, result.is_error, result.structured_content["code"]) == (name, True, "not_permitted")

    assert shared.recorded() == before


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"user": "rao"}, "user"),
        ({"project": "other"}, "project"),
        ({"level": "L3"}, "level"),
        ({"start": "next Tuesday"}, "start"),
        ({"start": "2027-03-14T02:30"}, "clocks change"),
        ({"minutes": -5}, "minutes"),
        ({"purpose": ["a"]}, "purpose"),
        ({"idempotency_key": ""}, "idempotency_key"),
        ({"idempotency_key": None}, "idempotency_key"),
    ],
)
async def test_a_wrong_argument_is_named_and_changes_nothing(shared, change, named):
    agent = shared.proposer()
    before = shared.recorded()

    refusal = await agent.write("propose_booking", **slot(12, 11) | change)

    assert (refusal["code"], named in refusal["text"]) == ("invalid_arguments", True)
    assert shared.recorded() == before


async def test_a_retry_gets_the_first_answer_and_a_key_serves_one_call_of_one_agent(shared):
    agent, key = shared.proposer(), {"idempotency_key": "k1"}
    first, *twins = await asyncio.gather(*(agent.do("propose_booking", **slot(13, 9), **key) for _ in range(4)))
    await agent.do("cancel_my_proposal", request=first["request"])
    before = shared.recorded()

    respelt = slot(13, 9) | {"start": "2026-11-13T14:00:00Z"}
    assert [*twins, await agent.do("propose_booking", **respelt, **key)] == [first] * 4
    assert (await agent.write("propose_booking", **slot(13, 11), **key))["code"] == "idempotency_conflict"
    assert (await agent.write("cancel_my_proposal", request=first["request"], **key))["code"] == "idempotency_conflict"
    assert shared.recorded() == before
    assert (await shared.proposer().do("propose_booking", **slot(13, 9), **key))["request"] != first["request"]


async def test_a_long_calendar_comes_in_pages(shared):
    agent, pages = shared.proposer(), []
    days = {"start": "2027-01-04T00:00", "end": f"{date(2027, 1, 4) + timedelta(days=200)}T00:00"}
    while not pages or pages[-1]["next_page"]:
        pages.append(await agent.call("check_availability", **days, page=len(pages) + 1))

    spans = [(each["start"], each["instrument"]) for page in pages for each in page["spans"]]
    assert (len(pages) > 1, {len(page["spans"]) for page in pages[:-1]}) == (True, {PAGE})
    assert spans == sorted(set(spans))


async def test_it_is_refused_while_its_member_is_out_of_the_channel_or_deactivated(shared):
    lab = shared.lab
    kim = await lab.site.new_person("kim")
    await lab.site.join(lab.channel, kim)
    agent = shared.proposer(kim)

    async def codes():
        tried = [await agent.call("list_instruments"), await agent.write("propose_booking", **slot(16, 9))]
        return [each.get("code") for each in tried]

    await lab.admin.call(f"DELETE /channels/{lab.channel}/members/{kim.id}")
    assert await codes() == ["not_member", "not_member"]
    await lab.site.join(lab.channel, kim)
    assert await codes() == [None, None]
    await lab.admin.call(f"DELETE /users/{kim.id}")
    assert await codes() == ["not_member", "not_member"]


async def test_a_standing_approval_covers_it_only_if_the_card_named_agents(shared):
    lab, agent, outcomes = shared.lab, shared.proposer(), []
    for hour, agents in ((9, False), (11, True)):
        action = RequestGrant(instruments=("INS-04",), until=date(2026, 12, 31), agents=agents)
        lab.perform(Caller(Role.DESK, lab.rao.id, lab.rao.name), action)
        await lab.tell_desk(f"{(await lab.cards())[-1].card} 1")
        outcomes.append((await agent.do("propose_booking", **slot(17, hour, "INS-04")))["outcome"])

    assert outcomes == ["pending", "booked"]
    told = (await shared.direct(lab.sam, lab.labops))[-1]
    assert (told.outcome, agent.name in told.text) == ("booked", True)


async def test_owning_a_project_gives_no_say_over_bookings(shared):
    project = await shared.project(shared.lab.ana)
    request = await shared.proposer().do("propose_booking", **slot(18, 9))
    card = await card_for(shared.lab, request)

    for words in (
        "queue",
        f"approve {request['request']}",
        f"decline {request['request']} laser is being aligned",
        f"{card.card} 1",
    ):
        assert (await shared.at_desk(project, words)).outcome == "refused", words


async def test_a_refusal_names_a_tool_to_call_and_no_words_to_type(shared):
    agent = shared.proposer()
    anas = await shared.proposer(shared.lab.ana).do("propose_booking", **slot(23, 9))
    await shared.lab.tell_desk(f"{(await card_for(shared.lab, anas)).card} 1")
    unknown = await agent.write("propose_booking", **slot(23, 9, "confocal"))
    taken = await agent.write("propose_booking", **slot(23, 9))
    anothers = await agent.write("cancel_my_proposal", request=anas["request"])
    assert ("`list_instruments`" in unknown["text"], "`offer`" in taken["text"]) == (True, True)
    assert [each["text"] for each in (unknown, taken, anothers) if "say " in each["text"].lower()] == []
