"""`python -m tests.released VERSION` writes a new release's folder. It never overwrites one."""

import asyncio
import gzip
import sys
import tempfile
from pathlib import Path

from ledger.hub.state.topics import EVENTS
from tests.released.story import live_through
from tests.support.lab import open_lab
from tests.support.processes import lq
from tests.support.restores import back_up
from tests.support.site import open_site
from tests.support.surface import public_names
from tests.support.talk import open_talk


async def write(folder, home):
    with open_talk(url=f"sqlite:///{home}/labquorum.db") as talk:
        live_through(talk)
        unused = {kind.kind for kind in EVENTS} - {each["type"] for each in talk.events()}
        assert not unused, f"story.py must also bring about {unused}"
        folder.mkdir()
        back_up(talk.ledger, folder / "backup.lq").chmod(0o644)
    (folder / "ledger.db.gz").write_bytes(gzip.compress((home / "labquorum.db").read_bytes(), mtime=0))
    (folder / "bookings.jsonl").write_text((await lq("bookings", "--json", LQ_HOME=str(home))).out)
    async with open_site() as site, open_lab(site, home / "running") as lab:
        (folder / "names.txt").write_text("".join(f"{name}\n" for name in sorted(await public_names(lab))))


with tempfile.TemporaryDirectory() as scratch:
    asyncio.run(write(Path(__file__).with_name(sys.argv[1]), Path(scratch)))
