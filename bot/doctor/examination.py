"""The checks in their order. One that depends on a failed one is left out."""

from contextlib import AsyncExitStack

from bot.doctor import buttons, home, queues, site
from bot.doctor.posts import trace
from bot.doctor.report import Report
from bot.operating import wall_clock
from config.settings import Settings
from ledger.store import Ledger
from ledger.tools import Role


async def examine(report: Report, settings: Settings, post: str | None) -> None:
    report.secrets = settings.secrets()
    async with AsyncExitStack() as stack:
        if post is None:
            await _check_all(report, settings, stack)
            return
        with report.checking("post"):
            ledger = stack.enter_context(Ledger.open(settings.database_url, wall_clock))
            runner = await home.check_runner(report, settings, ledger)
            await trace(report, settings, ledger, post, running=runner is not home.Runner.STOPPED)


async def _check_all(report: Report, settings: Settings, stack: AsyncExitStack) -> None:
    connection = home.check_settings(report, settings)
    ledger = setup = None
    with report.checking("ledger"):
        opened = stack.enter_context(Ledger.open(settings.database_url, wall_clock))
        setup, ledger = home.check_ledger(report, opened), opened
    lab = home.check_lab_file(report, settings, ledger, setup)
    key = home.check_key(report, settings)
    if lab and lab.language == "zh":
        home.check_fonts(report)
    runner = home.Runner.STOPPED
    if ledger:
        with report.checking("lq run"):
            runner = await home.check_runner(report, settings, ledger)
        with report.checking("queues"), ledger.read() as tx:
            queues.check(report, tx, running=runner is not home.Runner.STOPPED)
        with report.checking("backups"):
            home.check_backups(report, settings, ledger, runner)

    clients = await site.check_tokens(report, connection, stack) if connection else None
    if clients:
        await site.check_socket(report, clients)  # It also tells the server's exact time.
    if ledger:
        with report.checking("clock"):
            home.check_clock(report, ledger, clients[Role.PROPOSER].server.now() if clients else None)
    if clients is None:
        report.note("skipped", "Membership, the PI, receipts and buttons can be checked once both tokens work.")
        return
    if lab := lab or (setup.lab if setup else None):
        pins = setup.pins if setup else None
        channel = await site.check_membership(report, clients, lab, pins)
        await site.check_pi(report, clients, lab, pins, channel)
    if ledger and key:
        await site.check_receipts(report, clients, ledger, key)
    with report.checking("buttons"):
        await buttons.check(report, settings, clients, ledger, runner)
