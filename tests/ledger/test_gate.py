"""The gate that every call passes, and what no tool may be. These cover tools that are added later too."""

import ast
import pkgutil
import re
from dataclasses import replace
from importlib import import_module
from pathlib import Path

import pytest
from pydantic import ValidationError

import ledger
from ledger.booking.desk import RequestCommit
from ledger.booking.requests.events import Withdrawn
from ledger.booking.requests.tools import ProposeBooking
from ledger.core.callers import OPERATOR, Caller, Level, Role
from ledger.core.refusals import HasLeft, LabOnly, NotApprover, NotPermitted
from ledger.core.tools import Action, Tool
from ledger.features import TOOLS
from ledger.gate import TIMERS, tools_for
from ledger.people.roster.tools import UpdateRoster
from tests.support.ledgers import PI, between, caller

AGENTS = (Role.PROPOSER, Role.DESK)
AGENTS_TOOLS = [each for each in TOOLS if each.callers & set(AGENTS)]


def test_a_tool_outside_the_callers_list_is_refused_even_for_the_pi(story):
    outside = [(role, tool) for role in Role for tool in TOOLS if tool not in tools_for(role)]
    assert {role for role, _ in outside} == set(Role)
    with story.nothing_recorded():
        for role, tool in outside:
            assert story.perform(caller(role, PI), tool.action.model_construct()) == NotPermitted(), (role, tool.name)


def test_the_first_tools_are_on_one_agents_list_only():
    proposer, desk = ({each.name for each in tools_for(role)} for role in AGENTS)
    assert proposer - desk >= {"propose_booking", "move_request", "cancel_my_proposal", "release_booking"}
    assert desk - proposer >= {"policy_check", "decline_request", "request_commit", "record_training"}
    assert not (proposer | desk) & {"configure_lab", "bind_lab", "set_pi", "seed_demo"}
    assert len({each.name for each in TOOLS}) == len({each.action for each in TOOLS}) == len(TOOLS)


def test_no_tool_is_left_off_the_lists_and_no_timer_is_never_due():
    modules = [
        import_module(each.name)
        for each in pkgutil.walk_packages(ledger.__path__, "ledger.")
        if "migrations" not in each.name
    ]
    declared = {each.name for module in modules for each in vars(module).values() if isinstance(each, Tool)}
    assert declared == {each.name for each in TOOLS}
    assert {each.name for each in tools_for(Role.TIMER) if each not in TIMERS} == {"note_uptime"}  # Never due.


def test_an_action_that_is_no_tool_is_refused(story):
    class Commit(Action):
        pass

    assert story.operator(Commit()) == NotPermitted()


def test_the_desk_serves_no_student(story):
    with story.nothing_recorded():
        for tool in tools_for(Role.DESK):
            assert story.perform(caller(Role.DESK, "ana"), tool.action.model_construct()) == NotApprover(), tool.name


def test_the_proposer_serves_nobody_without_an_id(story):
    action = ProposeBooking(instrument="furnace", **between("Tue 09:00-10:00"))
    assert story.perform(Caller(Role.PROPOSER, None, "ana"), action) == NotPermitted()


def test_no_agents_tool_has_an_argument_for_who_asks_or_approves():
    identity = re.compile(r"requester|approver|holder|owner|actor|caller|sender|behalf|^(user|user_id|by|role|level)$")
    assert [
        (each.name, name) for each in AGENTS_TOOLS for name in each.action.model_fields if identity.search(name)
    ] == []


def test_such_an_argument_is_not_quietly_accepted():
    with pytest.raises(ValidationError, match="requester"):
        ProposeBooking(instrument="furnace", requester="id-ben", **between("Tue 09:00-10:00"))


def test_no_tool_acts_as_a_person_on_a_card():
    assert [each.name for each in TOOLS if each.level is Level.PERSON or Role.CARD in each.callers] == []


def test_only_the_module_that_the_import_contracts_guard_builds_a_commit():
    root = Path(ledger.__file__).parent

    def builds_one(path):
        calls = (each for each in ast.walk(ast.parse(path.read_text(encoding="utf-8"))) if isinstance(each, ast.Call))
        return any(ast.unparse(each.func).endswith("Committed") for each in calls)

    assert [path for path in root.rglob("*.py") if builds_one(path)] == [root / "booking/requests/commit.py"]


def test_nothing_that_an_agent_can_do_to_a_request_books_it(story):
    tools = [each for each in AGENTS_TOOLS if "request" in each.action.model_fields]
    tried = set()
    for number, tool in enumerate(tools):
        request = story.pending(PI, "furnace", f"2027-02-{number + 1:02} 09:00-10:00")
        offered = {"request": request, **between(f"2027-03-{number + 1:02} 09:00-10:00")}
        if {name for name, field in tool.action.model_fields.items() if field.is_required()} <= set(offered):
            action = tool.action(**{name: offered[name] for name in offered if name in tool.action.model_fields})
            tried.add(type(action))
            for role in AGENTS:
                story.perform(caller(role, PI), action)
    assert RequestCommit in tried
    assert (story.bookings(), story.events("committed")) == ([], [])


def test_an_event_records_the_tools_level_and_the_platforms_caller(story):
    story.pending("ana", "furnace", "Tue 09:00-10:00")
    [event] = story.events("proposed")
    assert (event["level"], event["basis"]) == ("L1", "tool:propose_booking")
    assert event["actor"] == {"role": "proposer", "user": "id-ana", "username": "ana"}


def test_a_tool_that_only_observes_cannot_record(story):
    def step(tx):
        tx.act_as(OPERATOR, Level.OBSERVE, "tool:queue")
        tx.record(Withdrawn(request="R1", revision=1))

    with pytest.raises(RuntimeError, match="while observing"):
        story.write(step)


def test_an_agent_of_someone_who_has_left_can_do_nothing(story):
    agent = caller(Role.AGENT, "ana")
    story.operator(UpdateRoster(present=(agent.holder,)))
    story.operator(UpdateRoster(gone=(agent.holder,)))
    with story.nothing_recorded():
        for tool in tools_for(Role.AGENT):
            assert story.perform(agent, tool.action.model_construct()) == HasLeft(agent.holder), tool.name


def test_the_labs_tools_do_not_work_in_another_project(story):
    action = ProposeBooking(instrument="furnace", **between("Tue 09:00-10:00"))
    with story.nothing_recorded():
        assert story.perform(replace(caller(Role.PROPOSER, "ana"), project="firmware"), action) == LabOnly()
