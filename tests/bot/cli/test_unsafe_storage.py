"""A connection to PostgreSQL that is dropped on the way, and SQLite on a network file system."""

import asyncio
from contextlib import asynccontextmanager, suppress
from types import SimpleNamespace

import psutil
import pytest
import sqlalchemy as sa

from bot.operating.commands import record_lab
from bot.operating.restoring import restore_ledger
from config.lab_file import read_lab
from ledger.core.errors import LedgerError, StorageFault
from ledger.core.storage import claims
from ledger.core.store import Ledger
from tests.support.basics import Clock, eventually
from tests.support.postgres import fresh_schema
from tests.support.processes import lq, lq_run
from tests.support.restores import back_up


@asynccontextmanager
async def dropping_proxy(url):
    """Yields the URL through it, and a function that drops each connection so that only the client notices."""
    target, clients, servers = sa.make_url(url), [], []

    async def pump(reader, writer):
        with suppress(ConnectionError):
            while chunk := await reader.read(65536):
                writer.write(chunk)

    async def serve(reader, writer):
        far_reader, far_writer = await asyncio.open_connection(target.host, target.port)
        clients.append(writer)
        servers.append(far_writer)
        outward = asyncio.create_task(pump(reader, far_writer))
        await pump(far_reader, writer)
        writer.close()
        await outward

    def drop():
        while clients:
            clients.pop().transport.abort()

    server = await asyncio.start_server(serve, "127.0.0.1", 0)
    try:
        yield target.set(port=server.sockets[0].getsockname()[1]).render_as_string(hide_password=False), drop
    finally:
        server.close()
        for each in clients + servers:
            each.transport.abort()


@pytest.fixture
def on_postgres(idle_lab):
    with fresh_schema() as url:
        idle_lab.ledger.close()
        idle_lab.ledger = Ledger.open(url, idle_lab.clock, create=True)
        record_lab(idle_lab.ledger, read_lab(idle_lab.home / "lab.toml"))
        yield url


def holder_of_the_claim(lab):
    locks = sa.text("SELECT pid FROM pg_locks WHERE locktype = 'advisory' AND objid = 'head'::regclass::oid")
    return lab.read(lambda tx: tx.db.scalar(locks))


async def test_the_bot_takes_its_claim_back_from_its_own_dead_session(idle_lab, on_postgres):
    lab = idle_lab
    async with dropping_proxy(on_postgres) as (url, drop), lq_run(lab, LQ_DATABASE_URL=url) as process:
        dead = holder_of_the_claim(lab)
        drop()
        await eventually(lambda: holder_of_the_claim(lab) not in (dead, None), "a new claim")
        assert (await lab.ask(lab.sam, "reminders off")).outcome == "info"
        assert process.returncode is None
        assert "Another `lq run`" in (await lq("run", **lab.environment(), LQ_DATABASE_URL=url)).complaint()


def test_the_session_of_a_process_that_died_unnoticed_keeps_no_new_one_out(on_postgres, monkeypatch):
    monkeypatch.setattr(claims, "DEAD_AFTER_SECONDS", 1)
    with (
        Ledger.open(on_postgres, Clock()) as dead,
        Ledger.open(on_postgres, Clock()) as new,
        dead.sole_runner() as renew,
        new.sole_runner(),
        pytest.raises(StorageFault),
    ):
        renew()


@pytest.fixture
def mounted(tmp_path, monkeypatch):
    def mount(*kinds):
        disks = [SimpleNamespace(mountpoint="/", fstype="ext4")]
        disks += [SimpleNamespace(mountpoint=str(tmp_path / "share"), fstype=kind) for kind in kinds]
        monkeypatch.setattr(psutil, "disk_partitions", lambda all: disks)
        (tmp_path / "share").mkdir()
        (tmp_path / "link").symlink_to(tmp_path / "share")

    return mount


@pytest.mark.parametrize("kind", ["nfs", "nfs4", "cifs", "smb3", "fuse.sshfs", "lustre"])
def test_a_ledger_on_a_network_file_system_is_refused_with_the_fix(idle_lab, tmp_path, mounted, kind):
    mounted("autofs", kind)
    backup = back_up(idle_lab.ledger, tmp_path / "share" / "backup")
    url = f"sqlite:///{tmp_path}/link/lab/labquorum.db"

    for attempt in (lambda: Ledger.open(url, Clock(), create=True), lambda: restore_ledger(backup, url)):
        with pytest.raises(LedgerError, match=r"network file system.*LQ_DATABASE_URL"):
            attempt()
    assert list((tmp_path / "share").iterdir()) == [backup]
    restore_ledger(backup, f"sqlite:///{tmp_path}/shared-nothing/labquorum.db")
