"""Whatever the bots or the manual tell people to type is read as promised."""

import re
from types import SimpleNamespace
from typing import get_args

import pytest

from bot.chat.grammar.reading import Memory, Offer
from ledger.core.callers import Role
from ledger.core.lab import Language
from ledger.core.tools import Action
from ledger.core.values import holder_of
from ledger.gate import tools_for
from tests.bot.chat.reader.catalogues import catalogue

LANGUAGES = get_args(Language)
# For the tools that a pending request does not suit: when R12 starts, and whether it is booked.
HOLDING = {
    **dict.fromkeys(("release_booking", "change_series", "move_together"), ("2026-11-09T14:00", True)),
    **dict.fromkeys(("finish_booking", "tell_neighbour"), ("2026-11-06T09:00", True)),
    "correct_use": ("2026-11-05T14:00", True),
}


def set_the_scene(chat, tool):
    start, booked = HOLDING.get(tool, ("2026-11-10T14:00", False))
    [held] = chat.holding("R12", "INS-01", start, 2, booked=booked).scene.held
    if tool == "change_series":
        chat.holding("R12", "INS-01", "2026-11-16T14:00", 2, booked=True)
    elif tool == "move_together":
        chat.holding("R13", "INS-02", "2026-11-09T16:00", 1, booked=True)
    elif tool == "correct_use":
        chat.given(held=(), others=(held,))
    elif tool == "group_hours":
        chat.in_lab(groups=[{"name": "Optics", "lead": "sam"}])
    elif tool in ("accept_exchange", "turn_down_exchange"):
        gift = SimpleNamespace(request="R12", holder=holder_of("id-ana", "ana"))
        chat.given(held=(), exchanges=(SimpleNamespace(gives=gift, takes=None, to=holder_of("id-sam", "sam")),))


def forms(text):
    return re.findall(
        "`([^`]+)`",
        text.format(id="INS-01", name="confocal", date="2026-11-09")
        .replace("REASON", "no gas")
        .replace("理由", "没气")
        .replace("INSTRUMENT", "INS-02")
        .replace("仪器名", "INS-02"),
    )


def tool_read(chat, text):
    line = chat.given(memory=Memory()).say(text)
    return Offer.of(chat.reading.meaning).tool if isinstance(chat.reading.meaning, Action) else line


@pytest.mark.parametrize("language", LANGUAGES)
@pytest.mark.parametrize(
    ("role", "tool"),
    [
        (role, tool.name)
        for role in (Role.PROPOSER, Role.DESK)
        for tool in tools_for(role)
        if tool.name not in ("give_reason", "comment")
    ],
)
def test_the_form_that_help_prints_reads_as_its_tool(chat, language, role, tool):
    """A line of help gives a form first. Whatever else it quotes is another whole form, or an ending for one."""
    set_the_scene(chat.given(role=role), tool)
    form, *others = forms(catalogue(language, "help", "tool")[tool])
    assert tool_read(chat, form) == tool
    plain = chat.reading.meaning
    for other in others:
        if tool_read(chat, other) == tool:
            form, plain = other, chat.reading.meaning
            continue
        kept = form.partition(f" {other.split()[0]} ")[0]  # `for "Dr. Wu"` takes the place of `for @sam`.
        assert tool_read(chat, f"{kept} {other}") == tool, other
        assert chat.reading.meaning != plain, other


@pytest.mark.parametrize("language", LANGUAGES)
@pytest.mark.parametrize(("who", "role"), [("proposer", Role.PROPOSER), ("desk", Role.DESK), ("pi", Role.DESK)])
def test_each_example_in_the_short_help_is_carried_out(chat, language, who, role):
    chat.holding("R12", "INS-01", "2026-11-07T09:00", 2).given(role=role)
    for form in forms(catalogue(language, "help", "examples")[who]):
        assert isinstance(chat.afresh().say(form) and chat.reading.meaning, Action), form


@pytest.mark.parametrize("language", LANGUAGES)
@pytest.mark.parametrize(
    ("opening", "question"),
    [
        ("book hplc", "when"),
        ("hplc next week 2-4", "what_day"),
        ("hplc friday 2-4", "which_day"),
        ("hplc monday", "what_time"),
        ("hplc until 4pm", "from_when"),
        ("hplc monday at 2", "how_long"),
        ("hplc monday 2-4 for 3 hours", "which_span"),
        ("hplc monday any 3 hours between 2 and 4", "too_short"),
        ("hplc monday morning 2-4pm", "two_times"),
        ("hplc monday 4-2pm", "ends_first"),
        ("hplc monday overnight", "overnight"),
        ("hplc monday midnight to 2am", "midnight"),
        ("hplc sunday 2pm until close", "no_hours"),
        ("hplc monday 2-4pm CST", "zone"),
        ("move R12", "move_where"),
        ("extend R13", "by_how_much"),
    ],
)
def test_each_answer_that_a_question_suggests_settles_it(member, language, opening, question):
    for answer in forms(catalogue(language, "ask")[question].replace("{", "{{").replace("}", "}}")):
        assert member.given(memory=Memory()).say(opening) == f"ask.{question}"
        assert member.say(answer).startswith(("ProposeBooking", "MoveRequest")), answer


@pytest.mark.parametrize(
    ("text", "meaning"),
    [
        ("confocal on the first Monday of next month at 9h15 for an hour", "12-07 09:15 12-07 10:15"),
        ("confocal monday next week, noon to half past one", "11-09 12:00 11-09 13:30"),
        ("confocal tomorrow quarter to 3 for an hour", "11-07 14:45 11-07 15:45"),
        ("confocal now for an hour", "11-06 10:00 11-06 11:00"),
        ("confocal for the next hour", "11-06 10:00 11-06 11:00"),
        ("confocal any 2 hours on Tuesday afternoon", "11-10 12:00 11-10 18:00 120"),
        ("an hour on the confocal as soon as possible", "11-06 10:00 11-20 10:00 60"),
        ("confocal overnight monday 6pm to 8am", "11-09 18:00 11-10 08:00"),
        ("confocal monday 9am to wednesday 5pm", "11-09 09:00 11-11 17:00"),
        ("confocal tomorrow 2-4, sorry 3-5", "11-07 15:00 11-07 17:00"),
        ("confocal tomorrow 3pm UTC for an hour", "11-07 10:00 11-07 11:00"),
        ("共聚焦后天晚上六点一刻到七点半", "11-08 18:15 11-08 19:30"),
        ("共聚焦下禮拜二上午９點到１１點", "11-10 09:00 11-10 11:00"),
    ],
)
def test_each_promised_way_of_giving_a_time_is_read(chat, text, meaning):
    assert chat.say(text) == f"ProposeBooking INS-01 {meaning}"
