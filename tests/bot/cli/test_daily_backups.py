"""`lq run` makes a daily backup by itself."""

import pytest
from structlog.testing import capture_logs

from bot.service import backups
from tests.support.basics import eventually
from tests.support.processes import lq
from tests.support.restores import lose_and_restore


@pytest.fixture(autouse=True)
def impatient(monkeypatch):
    for name in ("_FIRST_LOOK_SECONDS", "_LOOK_EVERY_SECONDS", "_REST_AFTER_FAILURE_SECONDS"):
        monkeypatch.setattr(backups, name, 0.02)


async def backup_of(lab, day):
    return (await eventually(lambda: [each for each in lab.home.glob(f"backups/{day}-*.lq") if each.stat().st_size]))[0]


async def test_it_keeps_the_last_fourteen_of_its_own_and_each_restores(lab):
    first = await backup_of(lab, "2026-11-06")
    others = [first.with_name(name) for name in ("2020-01-01-0123abcd.lq", "before-upgrade.lq")]
    for each in others:
        each.write_bytes(first.read_bytes())
    await lab.request()
    await lab.tell_desk("A1 1")

    for day in range(7, 22):
        lab.clock.advance(days=1)
        newest = await backup_of(lab, f"2026-11-{day:02}")
    await eventually(lambda: len(list(first.parent.glob("2026-*"))) == 14, "the oldest to go")

    assert min(first.parent.glob("2026-*")).name.startswith("2026-11-08")
    assert ([each.exists() for each in others], newest.stat().st_mode & 0o077) == ([True, True], 0)
    await lab.stop()
    assert "has 14, the newest of 2026-11-21" in (await lq("doctor", **lab.environment())).out
    await lose_and_restore(lab, newest)
    assert [each.request for each in lab.bookings()] == ["R1"]


async def test_a_folder_that_cannot_be_written_is_reported_and_stops_nothing(idle_lab):
    lab = idle_lab
    (lab.home / "backups").write_text("a file in its way")
    with capture_logs() as lines:
        await lab.start()
        await eventually(lambda: [line for line in lines if line["event"] == "backup_failed"])
    assert (await lab.request())[0].outcome == "pending"

    (lab.home / "backups").unlink()
    await backup_of(lab, "2026-11-06")
