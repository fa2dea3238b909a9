"""`python -m tests.released VERSION` writes a new release's folder. It never overwrites one."""

import asyncio
import gzip
import sys
import tempfile
from pathlib import Path

from tests.released.story import lived_through
from tests.support.lab import open_lab
from tests.support.processes import lq
from tests.support.restores import back_up
from tests.support.site import open_site
from tests.support.surface import public_names


async def write(folder, home):
    with lived_through(f"sqlite:///{home}/labquorum.db") as talk:
        folder.mkdir()
        back_up(talk.ledger, folder / "backup.lq").chmod(0o644)
    (folder / "ledger.db.gz").write_bytes(gzip.compress((home / "labquorum.db").read_bytes(), mtime=0))
    (folder / "bookings.jsonl").write_text((await lq("bookings", "--json", LQ_HOME=str(home))).out)
    async with open_site(real=False) as site, open_lab(site, home / "running") as lab:
        (folder / "names.txt").write_text("".join(f"{name}\n" for name in sorted(await public_names(lab))))


with tempfile.TemporaryDirectory() as scratch:
    asyncio.run(write(Path(__file__).with_name(sys.argv[1]), Path(scratch)))
