"""`lq try`: one answer for each line, from nothing but a lab file."""

import asyncio
import json
import os
import re
import subprocess

import pytest

from config.lab_file import starter_text
from tests.support.basics import eventually, missing
from tests.support.processes import LQ, Finished, environment

NOW = ("--now", "2026-11-06T10:00")
BOOK = "book INS-01 2026-11-09 14:00-15:00"


@pytest.fixture
def home(tmp_path):
    (tmp_path / "lab.toml").write_text(starter_text(), encoding="utf-8")
    return tmp_path


def tried(home, stdin, *options, **values):
    env = environment(LQ_HOME=str(home), **values)
    done = subprocess.run([*LQ, "try", *options], input=stdin, env=env, capture_output=True, check=False)
    return Finished(done.returncode, done.stdout.decode(), done.stderr.decode())


def test_each_line_meets_an_empty_calendar_and_a_fresh_conversation(home):
    said = [BOOK, BOOK, "status R1", "book confocal tomorrow at 2pm", "90 min", "A1 1", "流式 明天下午2点到4点"]
    said += ["book confocal 2026-11-08 14:00-15:00", "yes", "book hplc tomorrow 9-10am"]
    done = tried(home, "\n".join(said).encode(), *NOW, "--json", LQ_MESSAGES_PER_MINUTE="1")
    first, again, status, how_long, length, card, trained, closed, yes, english = done.records
    assert (done.status, done.err) == (0, "")
    assert first == again
    assert first.pop("text").startswith("**Pending, not booked.** Request **R1**")
    slot = {"start": "2026-11-09T19:00:00Z", "end": "2026-11-09T20:00:00Z"}
    assert first == {"outcome": "pending", "request": "R1", "revision": "1", "instrument": "INS-01"} | slot
    assert (status["code"], card["code"], closed["outcome"]) == ("unknown_request", "unknown_card", "refused")
    assert [each["outcome"] for each in (how_long, length, yes)] == ["question", "question", "info"]
    assert (trained["instrument"], trained["start"]) == ("INS-03", "2026-11-07T19:00:00Z")
    assert ("待" in trained["text"], english["text"].startswith("**Pending")) == (True, True)
    assert [path.name for path in home.iterdir()] == ["lab.toml"]


def test_odd_lines_get_one_answer_each(home):
    book = BOOK.encode()
    lines = [
        (b"\xef\xbb\xbf" + book + b"\r", "pending"),
        (b"", "info"),
        (b" \t\r", "info"),
        (b"zorble \xff\xfe\xc3", "question"),
        (book + b" purpose: caf\xe9 \x00 \xed\xa0\x80 \x1b[2J", "pending"),
        (book + " purpose: a\u2028b\x0cc\x85d\re".encode(), "pending"),
        (book + b" " + b"x" * 3_000_000, "refused"),
        (book + b" " * 20_000 + b"not", "refused"),
        (b"A1 " * 100_000, "refused"),
        (b"\xef\xbb\xbf" + book, "pending"),
    ]
    done = tried(home, b"\n".join(line for line, _ in lines), *NOW, "--json", LC_ALL="C", PYTHONUTF8="0")
    assert (done.status, done.err) == (0, "")
    assert [each["outcome"] for each in done.records] == [outcome for _, outcome in lines]


def test_utf_16_in_and_plain_text_out(home):
    done = tried(home, f"{BOOK}\r\n共聚焦 明天下午2点到4点\r\n".encode("utf-16"), *NOW, PYTHONIOENCODING="ascii")
    english, chinese = done.out.strip().split("\n\n")
    assert english.startswith("**Pending, not booked.**")
    assert "11月7日" in chinese


@pytest.mark.parametrize(("now", "fix"), [("friday", "like 2026-11-06T10:00"), ("2027-03-14T02:30", "clocks change")])
def test_a_bad_time_is_a_wrong_call(home, now, fix):
    done = tried(home, b"help\n", "--now", now)
    assert (done.status, done.out, fix in done.err) == (2, "", True)


def test_without_a_lab_file_it_names_the_path(tmp_path):
    assert str(tmp_path / "lab.toml") in tried(tmp_path, b"help\n").complaint()


async def test_a_program_can_wait_for_each_answer(home):
    pipe, env = asyncio.subprocess.PIPE, environment(LQ_HOME=str(home))
    process = await asyncio.create_subprocess_exec(*LQ, "try", "--json", env=env, stdin=pipe, stdout=pipe)
    try:
        process.stdin.write(b"instruments\n")
        assert "qPCR" in json.loads(await process.stdout.readline())["text"]
    finally:
        process.stdin.close()
        assert await process.wait() == 0


def read_into(shown, keyboard):
    try:
        shown += os.read(keyboard, 65536)
    except BlockingIOError:
        return


async def test_on_a_terminal_it_is_a_prompt_where_a_question_can_be_answered(home):
    if not hasattr(os, "openpty"):
        missing("a pseudo-terminal")
    (keyboard, terminal), shown = os.openpty(), bytearray()
    os.set_blocking(keyboard, False)
    env = environment(LQ_HOME=str(home), TERM="xterm", COLUMNS="200")
    process = subprocess.Popen([*LQ, "try", *NOW], env=env, stdin=terminal, stdout=terminal, stderr=terminal)

    async def after(keys):
        shown.clear()
        os.write(keyboard, keys)
        await eventually(lambda: read_into(shown, keyboard) or b"you> " in shown, "the prompt")
        return re.sub(r"\x1b\[[0-9;?]*[a-z]", "", shown.decode(errors="replace"))

    try:
        assert "Rao Lab, Fri 06 Nov 2026 10:00 (America/New_York)" in await after(b"")
        assert "how long" in await after(b"book confocal tomorrow at 2pm\n")
        assert "Pending, not booked. Request R1 for @you: Confocal microscope (INS-01), Sat 7 Nov 14:00–15:30" in (
            await after(b"90 min\n")
        )
        assert "nothing booked or pending" in await after(b"mine\n")
        os.write(keyboard, b"\x04")
        await eventually(lambda: process.poll() is not None, "it to leave")
        assert process.returncode == 0
    finally:
        process.kill()
        process.wait()
        os.close(keyboard)
        os.close(terminal)
