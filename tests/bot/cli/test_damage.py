"""A ledger that is lost or damaged is called so, with the way back."""

import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import pytest

from bot.cli.shared import progress_bar
from bot.operating.commands import check_head
from ledger.core.errors import LedgerError, StorageFault
from ledger.core.store import Ledger
from tests.support.basics import Clock
from tests.support.ledgers import open_story
from tests.support.processes import LQ, environment, lq


@pytest.fixture
def path(tmp_path):
    with open_story(f"sqlite:///{tmp_path}/labquorum.db") as story:
        story.book("sam", "furnace", "Tue 09:00-10:00")
    return tmp_path / "labquorum.db"


def test_a_chain_that_was_cut_short_is_noticed_without_an_audit(path):
    with open_story(f"sqlite:///{path}", create=False) as story:
        assert check_head(story.ledger) == 6
        story.by_hand("DELETE FROM events WHERE seq > 4")
        with pytest.raises(LedgerError, match="cut short"):
            check_head(story.ledger)


@pytest.mark.parametrize("table", ["events", "inbox"])
def test_a_damaged_page_names_the_restore(path, table):
    with closing(sqlite3.connect(path)) as db:
        [(page, size)] = db.execute(
            "SELECT rootpage, page_size FROM sqlite_master, pragma_page_size WHERE name = ?", [table]
        )
    with path.open("r+b") as file:
        file.seek((page - 1) * size)
        file.write(b"\xff" * size)
    with Ledger.open(f"sqlite:///{path}", Clock()) as ledger, pytest.raises(StorageFault, match=r"damaged.*lq restore"):
        ledger.check_file()


async def test_a_lost_ledger_points_to_the_restore_before_and_after_a_new_one_is_made(tmp_path):
    home = {"LQ_HOME": str(tmp_path)}
    assert "lq restore" not in (await lq("init", **home)).out
    (tmp_path / "labquorum.db").unlink()
    assert "lq restore" in (await lq("bookings", **home)).complaint()
    assert "lq restore" in (await lq("init", **home)).out


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
async def test_output_to_a_full_disk_is_one_line(tmp_path):
    await lq("init", LQ_HOME=str(tmp_path))
    with Path("/dev/full").open("w") as full:
        how = {"env": environment(LQ_HOME=str(tmp_path)), "stdout": full, "stderr": subprocess.PIPE, "text": True}
        done = subprocess.run([*LQ, "audit", "checkpoint"], **how)
    assert (done.returncode, done.stderr) == (1, "[Errno 28] No space left on device\n")


def test_long_work_shows_progress_in_a_log_too(capsys):
    with progress_bar("Verifying") as progress:
        for done in range(0, 50_001, 1000):
            progress(done, 50_000)
    lines = capsys.readouterr().err.splitlines()
    assert (len(lines), lines[-1]) == (10, "Verifying: 100%")
