"""The first commands, each in a process of its own."""

import asyncio
import signal
import sqlite3
import stat
import subprocess
import sys
from contextlib import closing
from datetime import date, timedelta

import pytest

from bot.service.listening import bind
from tests.support.clicks import secret_of
from tests.support.processes import LQ, environment, log_of, lq, lq_run


@pytest.fixture
async def seeded(tmp_path):
    home = {"LQ_HOME": str(tmp_path)}
    for command in (["init"], ["seed", "--demo", "--anchor-date", "2026-11-07"]):
        assert (await lq(*command, **home)).status == 0
    return home


async def test_the_first_commands_work_in_an_empty_folder_and_are_safe_to_repeat(seeded, tmp_path):
    key, events = (tmp_path / "labquorum.key").read_bytes(), (await lq("audit", "tail", "--json", **seeded)).records
    for command in (["init"], ["seed", "--demo", "--anchor-date", "2026-11-07"], ["audit", "verify"]):
        assert (await lq(*command, **seeded)).status == 0

    lena = {"request": "R1", "instrument": "INS-01", "username": "Dr. Lena Okafor"}
    assert (
        lena | {"start": "2026-11-07T19:00:00Z", "end": "2026-11-07T20:30:00Z"}
        in (await lq("bookings", "--json", **seeded)).records
    )
    assert "Sat 2026-11-07 14:00-15:30 EST  Dr. Lena Okafor" in (await lq("bookings", **seeded)).out
    assert (await lq("audit", "tail", "-n", "2", "--json", **seeded)).records == events[-2:]
    assert (tmp_path / "labquorum.key").read_bytes() == key
    assert stat.S_IMODE((tmp_path / "labquorum.key").stat().st_mode) == 0o600


async def test_verify_says_where_a_row_was_changed_by_hand(seeded, tmp_path):
    with closing(sqlite3.connect(tmp_path / "labquorum.db")) as db, db:
        db.execute("UPDATE bookings SET holder_name = 'Mallory' WHERE request = 'R1'")
    complaint = (await lq("audit", "verify", **seeded)).complaint()
    assert all(word in complaint for word in ("bookings", "R1", "holder_name"))


async def test_a_changed_lab_file_is_an_event_and_cancels_no_booking(seeded, tmp_path):
    before = (await lq("bookings", "--json", **seeded)).records
    path = tmp_path / "lab.toml"
    path.write_text(path.read_text(encoding="utf-8").partition("[[instruments]]")[0], encoding="utf-8")
    assert (await lq("init", **seeded)).status == 0
    assert (await lq("audit", "tail", "-n", "1", "--json", **seeded)).records[0]["type"] == "lab_configured"
    assert (await lq("bookings", "--json", **seeded)).records == before


async def test_without_a_ledger_a_command_names_the_path_and_makes_none(tmp_path):
    assert str(tmp_path / "labquorum.db") in (await lq("bookings", LQ_HOME=str(tmp_path))).complaint()
    assert list(tmp_path.iterdir()) == []


def test_declaring_the_commands_loads_no_slow_library():
    program = "import sys, bot.cli; print(sorted({'pydantic', 'sqlalchemy'} & sys.modules.keys()))"
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "[]\n"


async def test_a_wrong_call_exits_2(tmp_path):
    calls = (["seed"], ["seed", "--demo", "--anchor-date", "soon"], ["frobnicate"])
    assert [(await lq(*call, LQ_HOME=str(tmp_path))).status for call in calls] == [2, 2, 2]


async def test_each_mistake_in_the_settings_gets_one_line_that_names_the_fix(idle_lab):
    lab = idle_lab
    with bind("127.0.0.1", 0) as taken, bind("127.0.0.1", 0) as unused:
        nobody_there, in_use = (f"127.0.0.1:{each.getsockname()[1]}" for each in (unused, taken))
        unused.close()
        mistakes = [
            ({"LQ_DESK_TOKEN": ""}, "LQ_DESK_TOKEN"),
            ({"LQ_PROPOSER_TOKEN": "x" * 26}, "rejects LQ_PROPOSER_TOKEN"),
            ({"LQ_DESK_TOKEN": lab.sam.token}, "a person"),
            ({"LQ_MATTERMOST_URL": f"http://{nobody_there}"}, "Check LQ_MATTERMOST_URL"),
            ({"LQ_MATTERMOST_URL": f"{lab.site.url}/wrong"}, "LQ_MATTERMOST_URL"),
            ({"LQ_LISTEN": in_use}, "LQ_LISTEN"),
        ]
        for change, fix in mistakes:
            complaint = (await lq("run", **lab.environment() | change)).complaint()
            assert (fix in complaint, lab.desk.token in complaint) == (True, False), complaint


async def test_each_mistake_in_the_lab_file_gets_one_line_that_names_the_fix(idle_lab):
    lab, path = idle_lab, idle_lab.home / "lab.toml"
    await lab.site.new_channel("without-bots")
    right = path.read_text(encoding="utf-8")
    mistakes = [
        ({"team": "no-such-team"}, "Set `team`"),
        ({"channel": "no-such-channel"}, "Set `channel`"),
        ({"channel": "without-bots"}, "Add it"),
        ({"pi": "no-such-person"}, "Set `pi`"),
        ({"pi": lab.desk.name}, "cannot be the PI"),
    ]
    for change, fix in mistakes:
        lab.edit_lab_file(**change)
        assert fix in (await lq("run", **lab.environment())).complaint()
        path.write_text(right, encoding="utf-8")
    path.write_text(right.replace("\ncleaning_minutes", "\ncleaning_minuts"), encoding="utf-8")
    complaint = (await lq("run", **lab.environment())).complaint()
    assert ("cleaning_minuts" in complaint, "cleaning_minutes" in complaint) == (True, True)


async def test_run_books_logs_no_secret_refuses_a_twin_and_ends_cleanly(idle_lab):
    lab = idle_lab
    day = date.today() + timedelta(days=9 - date.today().weekday())
    day += timedelta(days=day == date(2027, 7, 5))
    async with lq_run(lab) as process:
        assert (await lab.site.http.get(f"{lab.url}/healthz")).status_code == 200
        reply, card = await lab.request(text=f"book INS-02 {day} 14:00-15:00 purpose: zebrafish retina")
        await lab.rao.click(card, "approve")
        await lab.notices(reply)
        twin = await lq("run", **lab.environment() | {"LQ_LISTEN": "127.0.0.1:0"})
        assert "Another `lq run`" in twin.complaint()
        assert [each["username"] for each in (await lq("bookings", "--json", **lab.environment())).records] == [
            lab.sam.name
        ]
        assert "real requests" in (await lq("seed", "--demo", **lab.environment())).complaint()
        process.send_signal(signal.SIGTERM)
        assert await asyncio.wait_for(process.wait(), 20) == 0

    lines = log_of(lab)
    assert all({"timestamp", "level", "event"} <= line.keys() for line in lines)
    assert {line["level"] for line in lines} == {"info"}
    trail = [line for line in lines if line.get("post_id") == reply.reply_to]
    assert [line["event"] for line in trail] == ["post_received", "post_handled", "post_sent", "post_sent"]
    handled = {
        "user_id": lab.sam.id,
        "agent": "proposer",
        "tool": "propose_booking",
        "request": "R1",
        "outcome": "pending",
    }
    assert handled.items() <= trail[1].items()
    assert trail[1]["duration_ms"] > 0
    assert reply.id in [line.get("sent_id") for line in trail]
    for secret in (lab.labops.token, lab.desk.token, secret_of(lab, card), "zebrafish", "book INS-02"):
        assert secret not in str(lines)


async def test_the_sandbox_runs_alone_and_empty(site):
    with bind("127.0.0.1", 0) as probe:
        port = probe.getsockname()[1]
        assert "--port" in (await lq("sandbox", "--port", port)).complaint()
    process = await asyncio.create_subprocess_exec(
        *LQ, "sandbox", "--port", str(port), env=environment(), stdout=asyncio.subprocess.PIPE
    )
    try:
        await asyncio.wait_for(process.stdout.readline(), 60)
        config = await site.http.get(f"http://127.0.0.1:{port}/api/v4/config/client?format=old")
        assert config.json()["NoAccounts"] == "true"
    finally:
        process.terminate()
        assert await process.wait() == 0
