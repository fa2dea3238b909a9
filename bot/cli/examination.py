"""`lq doctor`'s checks in their order. One that depends on a failed one is left out."""

from contextlib import AsyncExitStack, suppress

from bot.chat.wording.bots import Bot
from bot.mattermost.accounts import Accounts
from bot.mattermost.doctor import buttons, site
from bot.mattermost.doctor.posts import trace
from bot.operating.commands import open_ledger
from bot.operating.doctor import home, queues
from bot.operating.doctor.report import Report
from bot.operating.people import uses_mattermost
from config.settings import Settings
from ledger.core.errors import Fixable


async def examine(report: Report, settings: Settings, post: str | None) -> None:
    report.secrets = settings.secrets()
    async with AsyncExitStack() as stack:
        if post is None:
            await _check_all(report, settings, stack)
            return
        with report.checking("post"):
            ledger = stack.enter_context(open_ledger(settings))
            runner = await home.check_runner(report, settings, ledger)
            await trace(report, settings, ledger, post, running=runner is not home.Runner.STOPPED)


async def _check_all(report: Report, settings: Settings, stack: AsyncExitStack) -> None:
    ledger = setup = connection = None
    if alone := not settings.names_mattermost and _keeps_own_roster(settings):
        report.ok("settings", f"The home is {settings.home}. The lab has no Mattermost; `lq setup` connects one.")
    else:
        connection = home.check_settings(report, settings)
    with report.checking("ledger"):
        opened = stack.enter_context(open_ledger(settings))
        setup, ledger = home.check_ledger(report, opened), opened
    if ledger and connection:
        connection = None
        with report.checking("settings"):
            connection = settings.connection() if uses_mattermost(settings, ledger) else None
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
            home.check_clock(report, ledger, clients[Bot.PROPOSER].server.now() if clients else None)
    if alone:
        return
    if clients is None:
        report.note("skipped", "Membership, the PI, receipts and buttons can be checked once both tokens work.")
        return
    if lab := lab or (setup.lab if setup else None):
        binding = setup.binding if setup else None
        channel = await site.check_membership(report, clients, lab, binding)
        accounts = Accounts()
        if ledger:
            with ledger.read() as tx:
                accounts = Accounts.of(tx)
        await site.check_pi(report, clients, lab, accounts.account(binding.pi) if binding else None, channel)
    if ledger and key:
        await site.check_receipts(report, clients, ledger, key)
    with report.checking("buttons"):
        await buttons.check(report, settings, clients, ledger, runner)


def _keeps_own_roster(settings: Settings) -> bool:
    """Or would, at its first run."""
    with suppress(Fixable), open_ledger(settings) as ledger:
        return not uses_mattermost(settings, ledger)
    return False
