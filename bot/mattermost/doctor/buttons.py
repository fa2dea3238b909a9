"""The button round trip: the desk clicks a button of its own, and the click must arrive here, not just anywhere."""

import secrets
from urllib.parse import urlsplit

from starlette.applications import Starlette
from starlette.routing import Route

from adapters.mattermost.clicks import TriggerChecker, click_endpoint
from adapters.mattermost.rest import Client
from adapters.mattermost.trial_click import trial_click
from adapters.mattermost.wire import Callback
from bot.chat.wording.bots import Bot
from bot.mattermost.arrival import Clients
from bot.mattermost.proof import CLICK_PATH
from bot.operating.doctor.home import Runner
from bot.operating.doctor.report import Report
from bot.service.background import in_background
from bot.service.listening import bind, serve, tls_of
from config.addresses import is_loopback
from config.errors import ConfigError
from config.settings import Settings
from ledger.core.store import Ledger
from ledger.mail import card_posts


async def check(report: Report, settings: Settings, clients: Clients, ledger: Ledger | None, runner: Runner) -> None:
    url, client = settings.public_url, clients[Bot.DESK]
    if url is None:
        report.ok("buttons", "Off, since LQ_PUBLIC_URL is not set. The PI answers a card by typing, as in `A7 1`.")
        return
    if runner is Runner.UNWELL:
        report.note("buttons", "They can be checked once `lq run` is ready, or stopped.")
        return
    checker = TriggerChecker((await client.site()).signing_key) if settings.verify_clicks else None
    if ledger is None or runner is Runner.STOPPED:
        await _through_own_listener(settings, client, url, checker)
    elif not await _through_runner(settings, client, url, ledger):
        if checker:
            raise ConfigError(f"{_elsewhere(settings)} If it does, restart `lq run` and read its log.")
        report.note(
            "buttons",
            f"{url} took a click, but with LQ_VERIFY_CLICKS=false nothing shows that it was this bot. "
            "To be sure, stop `lq run` and check again.",
        )
        return
    report.ok("buttons", f"A click came from Mattermost through {url} to this bot's listener.")


async def _through_runner(settings: Settings, client: Client, url: str, ledger: Ledger) -> bool:
    """`lq run` spends the trigger of each signed click, also for a card that it does not know: that is its trace."""
    trigger = await trial_click(client, url + CLICK_PATH, secrets.token_hex(16))
    if trigger is None:
        raise ConfigError(why_undelivered(settings))
    with ledger.write() as tx:
        return not card_posts.spend_trigger(tx, trigger)


async def _through_own_listener(settings: Settings, client: Client, url: str, checker: TriggerChecker | None) -> None:
    secret, arrived = secrets.token_hex(16), list[Callback]()

    async def on_click(click: Callback) -> str:
        if click.secret != secret:
            return "LabQuorum is not running, so nothing was decided. Try again later."
        arrived.append(click)
        return ""

    app = Starlette(routes=[Route(CLICK_PATH, click_endpoint(on_click), methods=["POST"])])
    with bind(*settings.listen) as listening:
        async with in_background(serve(app, listening, tls_of(settings))):
            trigger = await trial_click(client, url + CLICK_PATH, secret)
    if not arrived:
        raise ConfigError(why_undelivered(settings) if trigger is None else _elsewhere(settings))
    if checker and checker.nonce_of(arrived[0], client.server.now()) is None:
        raise ConfigError(
            "A click arrived, but its signature cannot be verified, so real ones would be refused. Unset "
            "LQ_PUBLIC_URL to answer cards by typing, or set LQ_VERIFY_CLICKS=false to rely on the buttons' secrets."
        )


def _elsewhere(settings: Settings) -> str:
    return (
        f"Something at {settings.public_url} took the click, but it was not this bot. "
        f"Make LQ_PUBLIC_URL lead to LQ_LISTEN ({settings.listen}) on this computer."
    )


def why_undelivered(settings: Settings) -> str:
    """Mattermost gives one error for every cause, so the likely ones are told from the settings."""
    host, site = (urlsplit(url or "").hostname or "" for url in (settings.public_url, settings.mattermost_url))
    if is_loopback(host) and not is_loopback(site):
        cause = f"To Mattermost, {host} is its own machine: set LQ_PUBLIC_URL to this computer's address."
    elif is_loopback(settings.listen.host) and not is_loopback(host):
        cause = (
            f"LQ_LISTEN ({settings.listen}) takes calls from this computer only: unless a proxy here passes "
            f"LQ_PUBLIC_URL on, set it to 0.0.0.0:{settings.listen.port}."
        )
    else:
        cause = f"Check that LQ_PUBLIC_URL leads to LQ_LISTEN ({settings.listen}), and that no firewall is in the way."
    return (
        f"Mattermost could not deliver a click to {settings.public_url}. {cause} If {host} is an internal address, "
        "an admin must add it to ServiceSettings.AllowedUntrustedInternalConnections. "
        "Or unset LQ_PUBLIC_URL: typed answers need none of this."
    )
