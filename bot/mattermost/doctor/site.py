"""Checks in Mattermost: the tokens, the bots' membership, the PI, the receipts and the event socket."""

import asyncio
from contextlib import AsyncExitStack
from datetime import timedelta

from adapters.mattermost.admin import check_site
from adapters.mattermost.events import Connected, Disconnected
from adapters.mattermost.own_posts import own_posts
from adapters.mattermost.socket import EventSocket, Pulse, SocketEvent
from bot.chat.wording.bots import Bot
from bot.mattermost.arrival import TOKEN_SETTINGS, Clients, as_both_bots, find_channel, find_pi, identify, identify_both
from bot.mattermost.guards import receipts
from bot.operating.doctor.report import Report
from bot.service.background import in_background
from config.errors import ConfigError
from config.settings import Connection
from ledger.audit.checkpoints import Unproven
from ledger.audit.signing import SigningKey
from ledger.core.lab import Lab
from ledger.core.setup import Binding
from ledger.core.store import Ledger
from ledger.core.values import UserId

# A ledger that has run again since it was put back knows of later posts than those that give it away.
_RECEIPTS_OF = timedelta(days=7)


async def open_clients(connection: Connection, stack: AsyncExitStack) -> Clients:
    clients = await stack.enter_async_context(as_both_bots(connection))
    await check_site(clients[Bot.PROPOSER].server)
    return clients


async def check_tokens(report: Report, connection: Connection, stack: AsyncExitStack) -> Clients | None:
    with report.checking("Mattermost"):
        clients, before = await open_clients(connection, stack), report.failures
        for bot, client in clients.items():
            with report.checking("token"):
                report.ok("token", f"{TOKEN_SETTINGS[bot]} is that of @{(await identify(bot, client)).username}.")
        if report.failures == before:
            await identify_both(clients)
            return clients
    return None


async def check_membership(report: Report, clients: Clients, lab: Lab, binding: Binding | None) -> str | None:
    """Returns the channel's id, if the proposer is in it."""
    known = (
        binding.channel if binding and (binding.team_name, binding.channel_name) == (lab.team, lab.channel) else None
    )
    joined = {}
    for bot, client in clients.items():
        with report.checking("membership"):
            name, wanted = (await client.me()).username, known or (await find_channel(client, lab))[1]
            channel = next((each for each in await client.channels() if each.id == wanted), None)
            if channel is None or channel.deleted_at:
                raise ConfigError(
                    f"@{name} is not in the channel `{lab.channel}`, or that is archived. Unarchive it if so, "
                    f"and type `/invite @{name}` there."
                )
            joined[bot] = channel.id
            report.ok("membership", f"@{name} is in ~{channel.name}.")
    return joined.get(Bot.PROPOSER)


async def check_pi(report: Report, clients: Clients, lab: Lab, account: UserId | None, channel: str | None) -> None:
    with report.checking("PI"):
        client = clients[Bot.DESK]
        pi = await client.user(account) if account else await find_pi(client, lab.pi)
        if pi is None or not pi.may_act:
            raise ConfigError("The PI's account is deactivated, so nobody can approve. Run `lq pi set USERNAME`.")
        if channel and not await clients[Bot.PROPOSER].is_member(channel, pi.id):
            report.note(
                "PI",
                f"@{pi.username} is not in the lab's channel. If that is the wrong person, run `lq pi set USERNAME`.",
            )
        else:
            report.ok("PI", f"@{pi.username} approves bookings.")


async def check_receipts(report: Report, clients: Clients, ledger: Ledger, key: SigningKey) -> None:
    """A database file that was copied back by hand is sound in itself: only Mattermost remembers what came after."""
    with report.checking("receipts"):
        with ledger.read() as tx:
            since = receipts.read_from(tx, _RECEIPTS_OF)
        if since is None:
            report.ok("receipts", "There are none to compare until `lq run` has started on this ledger.")
            return
        unreadable: list[str] = []
        posts = [each async for each in own_posts(clients.values(), since, lambda at, _: unreadable.append(at))]
        direct = {each.id for client in clients.values() for each in await client.channels() if each.is_direct}
        try:
            with ledger.read() as tx:
                held = receipts.check(tx, key, posts, direct)
        except Unproven:
            report.note("receipts", "One lacks this key's signature. `lq audit verify --mattermost` says what to do.")
            return
        agree = f"The bots' latest posts agree with the ledger (receipts among them: {held})."
        if unreadable:
            report.note("receipts", f"{agree} Mattermost would not show the channel {', '.join(unreadable)}.")
        elif clients[Bot.PROPOSER].server.hidden_until >= since:
            report.note("receipts", f"{agree} Mattermost's limit of messages hides older ones.")
        else:
            report.ok("receipts", agree)


async def check_socket(report: Report, clients: Clients) -> None:
    """A proxy may pass every other call and still refuse the upgrade."""
    client = clients[Bot.PROPOSER]
    events: asyncio.Queue[SocketEvent] = asyncio.Queue()
    async with in_background(EventSocket(client.server, client.token, events.put_nowait, Pulse()).run()):
        while not isinstance(event := await events.get(), Connected | Disconnected):
            pass
    if isinstance(event, Disconnected):
        report.fail("websocket", event.reason)
    else:
        report.ok("websocket", "Mattermost's events reach this computer.")
