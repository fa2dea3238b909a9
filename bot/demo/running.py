"""Starts the demo's parts in a temporary folder, and takes them all away again."""

import asyncio
import errno
import os
from collections.abc import Callable
from contextlib import AsyncExitStack
from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

from adapters.sandbox import Sandbox
from bot.demo.agents import Cue, run_agents
from bot.demo.console import OpenConsole
from bot.demo.routes import HOSTS, demo_routes
from bot.demo.scripted import Manner
from bot.mattermost.setup.demo_site import Cast, assemble
from bot.operating.commands import operate, record_lab
from bot.service.background import in_background
from bot.service.clock import wall_clock
from bot.service.listening import bind
from bot.wiring import run_service
from config.errors import ConfigError
from config.lab_file import read_lab, starter_text
from config.settings import Settings
from ledger.audit.signing import SigningKey
from ledger.booking.seed import SeedDemo
from ledger.core.lab import Lab
from ledger.core.store import Clock, Ledger
from ledger.mail import cursors

_LOOK_EVERY_SECONDS = 0.02


async def run_demo(
    port: int, announce: Callable[[str], None], clock: Clock = wall_clock, manner: Manner | None = None
) -> None:
    """Run until cancelled; `announce` gets the page's address once the bot hears. A taken port raises `ConfigError`."""
    async with AsyncExitStack() as stack:
        home = Path(stack.enter_context(TemporaryDirectory(prefix="labquorum-demo-")))
        files = Settings.isolated(home)
        files.lab_file.write_text(starter_text(), encoding="utf-8")
        (key := SigningKey.generate()).save(files.key_file)
        lab = read_lab(files.lab_file)
        ledger = stack.enter_context(Ledger.open(files.database_url, clock, create=True))
        record_lab(ledger, lab)
        _seed(ledger, lab)

        ready: asyncio.Future[Cast] = asyncio.get_running_loop().create_future()
        listening, cue = stack.enter_context(bind("127.0.0.1", 0)), Cue()
        console = OpenConsole(ledger, key, listening.getsockname()[1])
        routes = demo_routes(lab, ledger, ready, cue, console)
        try:
            site = await stack.enter_async_context(Sandbox(port, extra_routes=routes))
        except OSError as error:
            raise ConfigError(f"Cannot listen on port {port}: {_why(error)}. Choose another with --port.") from None
        cast = await assemble(site.url, lab)

        bots_url, framed_by = f"http://127.0.0.1:{console.port}", [site.url.replace(HOSTS[0], each) for each in HOSTS]
        settings = Settings.isolated(
            home,
            mattermost_url=site.url,
            proposer_token=cast.proposer.token,
            desk_token=cast.desk.token,
            public_url=bots_url,
        )

        async def host() -> None:
            # Once the bot has noted where it begins, it answers every later post, live or by catching up.
            while not _has_begun(ledger):  # noqa: ASYNC110 (a row in the ledger has no event to wait on)
                await asyncio.sleep(_LOOK_EVERY_SECONDS)
            ready.set_result(cast)
            announce(site.url)
            await run_agents(f"{bots_url}/mcp", ledger, lab, cue, manner or Manner())

        # The agents leave first, or they would find the endpoint gone and complain.
        service = run_service(settings, listening, clock, framed_by=framed_by)
        async with in_background(service) as bot, in_background(host()):
            await asyncio.wait([bot])


def _seed(ledger: Ledger, lab: Lab) -> None:
    """Around the next open day. If that is in another week, around this one's Wednesday too, for its picture."""
    operate(ledger, SeedDemo())
    today = lab.day_of(ledger.clock())
    monday = today - timedelta(days=today.weekday())
    if (lab.next_open_day(today) or today) >= monday + timedelta(weeks=1):
        operate(ledger, SeedDemo(anchor=monday + timedelta(days=2)))


def _has_begun(ledger: Ledger) -> bool:
    with ledger.read() as tx:
        return cursors.beginning(tx) is not None


def _why(error: OSError) -> str:
    return "it is in use" if error.errno == errno.EADDRINUSE else os.strerror(error.errno or 0)
