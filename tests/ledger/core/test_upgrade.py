"""A ledger is backed up before it is migrated."""

import gzip
import sqlite3
from contextlib import closing

import pytest

from tests.released import RELEASES
from tests.support.processes import lq


@pytest.fixture
def home(tmp_path):
    (tmp_path / "labquorum.db").write_bytes(gzip.decompress((RELEASES[0] / "ledger.db.gz").read_bytes()))
    return tmp_path


def schema_of(home):
    with closing(sqlite3.connect(home / "labquorum.db")) as db:
        return db.execute("SELECT version_num FROM alembic_version").fetchone()[0]


async def test_the_backup_is_made_once_and_restores_whole(home):
    bookings = (await lq("bookings", "--json", LQ_HOME=str(home))).records
    await lq("bookings", LQ_HOME=str(home))
    [backup] = (home / "backups").iterdir()

    assert (schema_of(home) > "0001", backup.stat().st_mode & 0o077) == (True, 0)
    assert (await lq("restore", backup, LQ_HOME=str(home / "again"))).status == 0
    assert (await lq("bookings", "--json", LQ_HOME=str(home / "again"))).records == bookings != []


async def test_with_no_backup_nothing_is_migrated(home):
    (home / "backups").write_text("in the way")

    assert "LQ_BACKUP_DIR" in (await lq("bookings", LQ_HOME=str(home))).complaint()
    assert schema_of(home) == "0001"
