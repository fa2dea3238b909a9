"""What would be hard to undo waits for the sender's "yes", and new tools get all of this by being declared."""

from dataclasses import replace
from datetime import time, timedelta
from string import Formatter
from typing import Literal

import pytest

from adapters.llm.calls import NoAnswer
from bot.chat.grammar.reading import Held, Scene
from bot.chat.model import briefing
from bot.chat.model.read_back import FACTS_OF_A_REQUEST, read_back
from bot.chat.model.vetting import in_known_words
from bot.chat.wording.catalogue import catalogue
from ledger.booking.changes import ReleaseBooking, release_booking
from ledger.core.callers import Level, Role
from ledger.core.tools import Action, Moment, tool
from ledger.core.values import InstrumentId, Record, UserText
from ledger.gate import tools_for
from tests.bot.chat.model.mock import MONDAY, PROSE, UNREAD, calls
from tests.support.basics import FRIDAY_MORNING
from tests.support.ledgers import LAB, span

SCENE = Scene(LAB, FRIDAY_MORNING, Role.PROPOSER, "sam", "en")
SLOT = "Confocal microscope (INS-01), Mon 9 Nov 14:00–15:00"


async def test_a_withdrawal_and_a_release(lab, model):
    await lab.request()
    before = lab.events()
    model.will(calls("cancel_my_proposal", request="R1"), calls("cancel_my_proposal", request="R1"))
    question = await lab.ask(lab.sam, UNREAD)
    assert f"withdraw your pending request **R1** for {SLOT}?" in question.text
    assert (await lab.ask(lab.ana, "yes", question.root)).outcome == "info"
    assert (await lab.ask(lab.sam, "no", question.root)).outcome == "info"
    assert (await lab.ask(lab.sam, "yes", question.root)).outcome == "info"
    question = await lab.ask(lab.sam, UNREAD)
    assert (question.outcome, lab.events()) == ("question", before)
    assert (await lab.ask(lab.sam, "yes", question.root)).outcome == "cancelled"

    _, card = await lab.request()
    await lab.tell_desk(f"{card.card} 1")
    model.will(calls("cancel_my_proposal", request="R2"), calls("release_booking", request="R2"))
    assert (await lab.tell(lab.sam, lab.labops, UNREAD)).text.startswith("I did not understand")
    assert "要取消你的预约 **R2**" in (await lab.tell(lab.sam, lab.labops, "那个东西咕噜一下")).text
    assert len(lab.bookings()) == 1
    assert ((await lab.tell(lab.sam, lab.labops, "好")).outcome, lab.bookings()) == ("cancelled", [])


async def test_a_decline_and_a_training(lab, model):
    await lab.request()
    model.will(calls("decline_request", request="R1", reason="the frobnitz"))
    question = await lab.tell_desk(UNREAD)
    assert f"decline **R1** by `@{lab.sam.name}` for {SLOT} (reason: `the frobnitz`)?" in question.text
    assert (lab.events("declined"), (await lab.tell_desk("yes")).outcome) == ([], "declined")
    assert "Reason: `the frobnitz`" in (await lab.told_directly(lab.sam))[0].text

    before = lab.events()
    model.will(calls("record_training", username=lab.ana.name, instrument="facs"))
    question = await lab.tell_desk(f"zorble @{lab.ana.name}")
    assert f"`@{lab.ana.name}` is trained on Flow cytometer (INS-03) (last day: none)?" in question.text
    assert lab.events() == before
    await lab.tell_desk("yes")
    assert len(lab.events()) == len(before) + 1


async def test_what_a_standing_approval_would_book_and_a_shortening(lab, model):
    card = await lab.tell_desk("everyone may book the confocal until 2027-03-31")
    await lab.tell_desk("A1 1")
    assert len(lab.events("granted")) == 1, card.text
    before = lab.events()
    model.will(calls("propose_booking", **MONDAY))
    question = await lab.tell(lab.sam, lab.labops, UNREAD)
    assert (question.outcome, SLOT in question.text, lab.events()) == ("question", True, before)
    assert (await lab.tell(lab.sam, lab.labops, "yes")).outcome == "booked"

    before = lab.events()
    model.will(calls("move_request", request="R1", start=MONDAY["start"], end="2026-11-09T14:30"))
    question = await lab.tell(lab.sam, lab.labops, UNREAD)
    assert ("give up Mon 9 Nov 14:30–15:00" in question.text, lab.events()) == (True, before)
    await lab.tell(lab.sam, lab.labops, "yes")
    assert [each.slot.length for each in lab.bookings()] == [timedelta(minutes=30)]


@pytest.mark.parametrize("language", ["en", "zh"])
def test_every_read_back_has_words_that_name_all_its_arguments(language):
    tools = [each for role in (Role.PROPOSER, Role.DESK) for each in tools_for(role) if each.read_back]
    assert {"cancel_my_proposal", "release_booking", "decline_request"} <= {each.name for each in tools}
    for each in tools:
        arguments = set(each.action.model_fields)
        named = {name for _, name, _, _ in Formatter().parse(catalogue(language)[f"read_back.{each.name}"]) if name}
        assert arguments <= named <= arguments | (FACTS_OF_A_REQUEST if "request" in arguments else set()), each.name


@pytest.mark.parametrize(("starting", "key"), [(None, "read_back_short"), (span("Tue 09:00-10:00").start, "read_back")])
def test_one_date_is_named_only_if_one_was_chosen(starting, key):
    scene = replace(SCENE, held=(Held("R1", "furnace", span("Tue 09:00-10:00"), True, "sam"),))
    question, _ = read_back(release_booking, ReleaseBooking(request="R1", starting=starting), scene)
    assert question.key == f"{key}.release_booking"


class Visit(Record):
    start: Moment
    note: UserText


class Service(Action):
    """Plan a service."""

    instruments: tuple[InstrumentId, ...]
    visits: tuple[Visit, ...]
    kind: Literal["routine", "urgent"] | None = None
    label: str = "none"
    remind: time | None = None


@tool(Level.OWN, Role.PROPOSER, read_back=True)
def plan_service(tx, caller, action: Service):
    raise AssertionError("a model's choice never runs in its loop")


def service(note="new lamp", **changes):
    arguments = {"instruments": ["Tube furnace"], "visits": [{"start": "2027-01-05T09:00", "note": note}]}
    return Service.model_validate(arguments | changes, context={"zone": LAB.zone})


def test_a_new_tool_is_offered_and_vetted_from_its_declaration_alone():
    option = briefing.options([plan_service], Role.PROPOSER)[0]
    assert (option.name, option.description, option.final) == ("plan_service", "Plan a service.", True)
    assert "date-time" not in repr(option.schema)
    wanted = service(kind="urgent", label="lamp", remind="08:00")
    assert in_known_words(wanted, "it needs a new lamp", SCENE) == wanted.model_copy(
        update={"instruments": ("furnace",)}
    )
    for reworded in (service(note=PROSE), service(label=PROSE)):
        with pytest.raises(NoAnswer, match="own_words"):
            in_known_words(reworded, "it needs a new lamp", SCENE)


def test_a_tool_whose_read_back_has_no_words_is_not_run():
    with pytest.raises(NoAnswer, match="cannot_read_back"):
        read_back(plan_service, service(), SCENE)
