from dataclasses import replace
from datetime import datetime, timedelta

import pytest

from bot.chat.grammar.reading import Held, Memory, Say, Scene
from bot.chat.reader.reader import read
from ledger.core.callers import Role
from ledger.core.lab import WEEKDAYS, Lab
from ledger.core.values import Slot, UserText

LAB = Lab(
    name="Test Lab",
    timezone="America/New_York",
    team="lab",
    channel="bookings",
    pi="rao",
    hours=dict.fromkeys(WEEKDAYS[:6], ((8 * 60, 20 * 60),)),
    instruments=(
        {"id": "INS-01", "name": "Confocal microscope", "aliases": ("confocal", "共聚焦")},
        {"id": "INS-02", "name": "HPLC", "aliases": ("液相",)},
        {"id": "INS-03", "name": "Flow cytometer", "aliases": ("facs", "flow", "流式")},
    ),
)

PEOPLE = ("ana", "ben", "rao", "sam")


class Chat:
    """One person's conversation, on Friday 6 November 2026 at 10:00. Readings come back as short lines of text."""

    def __init__(self):
        now = datetime(2026, 11, 6, 10, tzinfo=LAB.zone)
        self.scene = Scene(LAB, now, Role.PROPOSER, "sam", "en", bots=("labops", "pi-desk"), people=PEOPLE)
        self.reading = None

    def given(self, **changes):
        self.scene = replace(self.scene, **changes)
        return self

    def afresh(self):
        return self.given(memory=Memory())

    def in_lab(self, **changes):
        return self.given(lab=Lab.model_validate({**dict(self.scene.lab), **changes}))

    def holding(self, request, instrument, start, hours, *, booked=False, username="sam"):
        begins = datetime.fromisoformat(start).replace(tzinfo=LAB.zone)
        held = Held(request, instrument, Slot(begins, begins + timedelta(hours=hours)), booked, username)
        return self.given(held=(*self.scene.held, held))

    def say(self, *texts):
        for text in texts:
            self.reading = read(text, self.scene)
            self.given(memory=Memory.model_validate_json(self.reading.memory.model_dump_json()))
        return " + ".join(map(self._line, (self.reading.meaning, *self.reading.more)))

    def _line(self, meaning):
        if meaning is None:
            return "silence"
        if isinstance(meaning, Say):
            return meaning.key
        return " ".join(
            [type(meaning).__name__, *(self._word(value) for _, value in meaning if value not in (None, ()))]
        )

    def _word(self, value):
        if isinstance(value, datetime):
            return f"{value.astimezone(self.scene.lab.zone):%m-%d %H:%M}"
        return value.raw if isinstance(value, UserText) else str(value)


@pytest.fixture(scope="session")
def new_chat():
    return Chat


@pytest.fixture
def chat():
    return Chat()


@pytest.fixture
def member(chat):
    """Has R12 pending on Tuesday, and R13 booked on Thursday."""
    return chat.holding("R12", "INS-01", "2026-11-10T14:00", 2).holding(
        "R13", "INS-02", "2026-11-12T09:00", 1, booked=True
    )


@pytest.fixture
def desk(chat):
    chat.holding("R12", "INS-01", "2026-11-10T14:00", 2).holding("R14", "INS-02", "2026-11-12T09:00", 1, username="ana")
    return chat.given(role=Role.DESK, username="rao", has_a_desk=True)
