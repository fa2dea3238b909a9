"""What would be hard to undo waits for the sender's "yes", and new tools get all of this by being declared."""

from dataclasses import replace
from datetime import time, timedelta
from string import Formatter
from typing import Literal

import pytest

from adapters.llm.calls import NoAnswer
from bot.chat.grammar.reading import Held, Scene
from bot.chat.model import briefing
from bot.chat.model.vetting import in_known_words
from bot.chat.reader.read_back import described
from bot.chat.wording.catalogue import catalogue
from ledger.booking.changes import ReleaseBooking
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
    assert f"withdraw **R1** {SLOT}?" in question.text
    assert (await lab.ask(lab.ana, "yes", question.root)).outcome == "info"
    assert (await lab.ask(lab.sam, "no", question.root)).outcome == "info"
    assert (await lab.ask(lab.sam, "yes", question.root)).outcome == "info"
    question = await lab.ask(lab.sam, UNREAD)
    assert (question.outcome, lab.events()) == ("question", before)
    assert (await lab.ask(lab.sam, "yes", question.root)).outcome == "cancelled"

    _, card = await lab.request()
    await lab.tell_desk(f"{card.card} 1")
    model.will(calls("cancel_my_proposal", request="R2"), calls("release_booking", request="R2"))
    await lab.tell(lab.sam, lab.labops, UNREAD)
    assert (await lab.tell(lab.sam, lab.labops, "yes")).outcome == "refused"  # A withdrawal gives up no booking.
    assert "要我取消 **R2**" in (await lab.tell(lab.sam, lab.labops, "那个东西咕噜一下")).text
    assert len(lab.bookings()) == 1
    assert ((await lab.tell(lab.sam, lab.labops, "好")).outcome, lab.bookings()) == ("cancelled", [])


async def test_a_decline_and_a_training(lab, model):
    await lab.request()
    model.will(calls("decline_request", request="R1", reason="the frobnitz"))
    question = await lab.tell_desk(UNREAD)
    assert f"decline **R1** of `@{lab.sam.name}`: {SLOT} (reason: `the frobnitz`)?" in question.text
    assert (lab.events("declined"), (await lab.tell_desk("yes")).outcome) == ([], "declined")
    assert "Reason: `the frobnitz`" in (await lab.told_directly(lab.sam))[0].text

    before = lab.events()
    model.will(calls("record_training", username=lab.ana.name, instrument="facs"))
    question = await lab.tell_desk(f"zorble @{lab.ana.name}")
    assert f"`@{lab.ana.name}` is trained on Flow cytometer (INS-03), from now?" in question.text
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
    assert (f"{SLOT} to Mon 9 Nov 14:00–14:30" in question.text, lab.events()) == (True, before)
    await lab.tell(lab.sam, lab.labops, "yes")
    assert [each.slot.length for each in lab.bookings()] == [timedelta(minutes=30)]


@pytest.mark.parametrize("language", ["en", "zh"])
def test_every_read_back_has_words_for_all_its_arguments(language):
    words = catalogue(language)
    tools = [each for role in (Role.PROPOSER, Role.DESK) for each in tools_for(role) if each.level is not Level.OBSERVE]
    assert {f"would.{each.name}" for each in tools if each.read_back} <= words.keys()
    for each in (each for each in tools if f"would.{each.name}" in words):
        named = {name for _, name, _, _ in Formatter().parse(words[f"would.{each.name}"]) if name}
        named |= {"start", "end"} if named & {"slot", "hours"} else set()
        named |= {"request", "starting"} if "held" in named else set()
        if each.name == "change_series":  # A move of dates has words of its own.
            assert all(
                name in words["would.replace_dates"] for name in ("{request}", "{hours}", "{days}", "{replacing}")
            )
            named |= {"replacing"}
        named |= {"message"} if "question" in named else set()
        unsaid = set(each.action.model_fields) - named - {"purpose", "project", "evidence"}
        assert [name for name in unsaid if f"would.with.{name}" not in words] == [], each.name


@pytest.mark.parametrize(("starting", "key"), [(None, "would.dates"), (span("Tue 09:00-10:00").start, "ask.yours")])
def test_every_date_that_would_go_is_named_or_counted(starting, key):
    held = tuple(Held("R1", "furnace", span(f"{day} 09:00-10:00"), True, "sam") for day in ("Tue", "Wed"))
    would = described(ReleaseBooking(request="R1", starting=starting), replace(SCENE, held=held))
    assert would.fields["held"].key == key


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
