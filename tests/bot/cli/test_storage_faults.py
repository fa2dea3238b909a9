"""A database that goes away, or a disk that fills up, loses nothing and shows in /readyz."""

import asyncio
import os
import resource
import shutil
import subprocess
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta

import pytest

from bot.operating.restoring import restore_ledger
from ledger.audit import chain as audit
from ledger.core.errors import LedgerError
from ledger.core.store import Ledger
from tests.support.basics import eventually
from tests.support.postgres import private_cluster
from tests.support.processes import lq_run
from tests.support.restores import back_up


def move_ledger(lab, url, tmp_path):
    restore_ledger(back_up(lab.ledger, tmp_path / "backup"), url)
    lab.ledger.close()
    lab.options["database_url"] = url
    lab.ledger = Ledger.open(url, lab.clock)


@contextmanager
def small_disk(folder):
    folder.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=8m", "tmpfs", folder]
    if not shutil.which("mount") or subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("may not mount a tmpfs here; the test with a file size limit stands in")
    try:
        yield folder
    finally:
        subprocess.run(["umount", "--lazy", folder], check=True)


def fill_up(folder):
    with (folder / "filler").open("wb", buffering=0) as filler, suppress(OSError):
        while filler.write(bytes(4096)):
            pass
    assert shutil.disk_usage(folder).free == 0


async def outage(lab, begin, end, says, day="2026-11-09"):
    """An approval and two requests arrive while the ledger cannot be written."""
    _, card = await lab.request(text=f"book INS-01 {day} 10:00-11:00")
    await asyncio.to_thread(begin)
    posts = [await lab.rao.post(lab.desk_channel, f"{card.card} 1")]
    for who, hour in ((lab.sam, 13), (lab.ana, 15)):
        posts.append(await who.post(lab.channel, f"@{lab.labops.name} book INS-01 {day} {hour}:00-{hour}:30"))

    async def shows():
        reply = await lab.site.http.get(f"{lab.url}/readyz")
        return reply.status_code == 503 and says in reply.text

    await eventually(shows, "/readyz to name the fault")
    assert (await lab.site.http.get(f"{lab.url}/healthz")).status_code == 200
    await asyncio.to_thread(end)
    await lab.ready()
    assert [(await lab.only_reply_to(post)).outcome for post in posts] == ["booked", "pending", "pending"]
    assert (len(lab.bookings()), len(lab.events("proposed")), len(await lab.cards())) == (1, 3, 3)
    lab.read(audit.verify)


async def test_postgresql_stops_and_starts_under_the_running_bot(idle_lab, tmp_path):
    with private_cluster() as cluster:
        move_ledger(idle_lab, cluster.url, tmp_path)
        await idle_lab.start()
        await outage(idle_lab, cluster.stop, cluster.start, "that the database is up")
        await idle_lab.stop()


async def test_the_disk_fills_up_under_the_running_bot(idle_lab, tmp_path):
    with small_disk(tmp_path / "disk") as disk:
        move_ledger(idle_lab, f"sqlite:///{disk}/labquorum.db", tmp_path)
        await idle_lab.start()
        await outage(idle_lab, lambda: fill_up(disk), (disk / "filler").unlink, "disk is full")
        await idle_lab.stop()


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="only Linux can limit another process's files")
async def test_the_ledger_may_not_grow_under_the_running_bot(idle_lab):
    today = datetime.now(UTC).date()
    day = idle_lab.read(lambda tx: tx.lab.next_open_day(today + timedelta(days=1)))
    async with lq_run(idle_lab) as process:
        usual = resource.prlimit(process.pid, resource.RLIMIT_FSIZE)

        def limit():
            size = (idle_lab.home / "labquorum.db-wal").stat().st_size
            resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (size, usual[1]))

        def lift():
            resource.prlimit(process.pid, resource.RLIMIT_FSIZE, usual)

        await outage(idle_lab, limit, lift, "its disk has room", day)


@pytest.mark.parametrize("room", [0, 64_000])
async def test_a_backup_or_restore_onto_a_full_disk_leaves_nothing(idle_lab, tmp_path, room):
    file = back_up(idle_lab.ledger, tmp_path / "backup")
    with small_disk(tmp_path / "disk") as disk:
        fill_up(disk)
        with pytest.raises(LedgerError, match="No space left"):
            back_up(idle_lab.ledger, disk / "backup")
        os.truncate(disk / "filler", (disk / "filler").stat().st_size - room)
        with pytest.raises(LedgerError, match="Nothing was restored"):
            restore_ledger(file, f"sqlite:///{disk}/labquorum.db")
        assert [each.name for each in disk.iterdir()] == ["filler"]
