"""`lq setup` from start to end."""

from collections.abc import Mapping
from contextlib import suppress

from adapters.mattermost.admin import check_site
from adapters.mattermost.errors import MattermostError, Rejected
from adapters.mattermost.rest import Client, Server
from bot.chat.wording.bots import Bot
from bot.mattermost.setup import as_admin, without_admin
from bot.mattermost.setup.bots import working_bots
from bot.mattermost.setup.connecting import Pairs, connect
from bot.mattermost.setup.place import Place
from bot.operating.asking import Operator
from bot.operating.commands import open_ledger, starter_warning
from bot.operating.people import SET_UP
from config.errors import ConfigError
from config.settings import in_environment
from ledger.core import notes
from ledger.core.errors import LedgerError


async def set_up(place: Place, names: Mapping[Bot, str], pairs: Pairs, operator: Operator) -> None:
    """`names` holds only those that the operator gave."""
    pi = place.binding.pi_name if place.binding else place.lab.pi
    if pairs and not (place.to_connect or place.binding):
        raise ConfigError("--link is only for a lab that began without Mattermost.")
    server = Server(place.site, place.settings.mattermost_ca_file)
    try:
        await check_site(server)
        bots = await working_bots(place.settings, server, names)
        if place.settings.admin_token is None:
            bots = await without_admin.set_up(server, place, bots, names, operator)
        else:
            async with Client(server, place.settings.admin_token.get_secret_value()) as client:
                bots = await as_admin.set_up(client, place, bots, names, operator)
        if place.to_connect or pairs:
            async with Client(server, bots[Bot.PROPOSER].token) as client:
                pi = await connect(client, place, pairs, operator)
    except Rejected as error:
        raise MattermostError(
            f"{error}. Run `lq setup` again, which goes on from there; if that lasts, ask your Mattermost's admins."
        ) from None
    with suppress(LedgerError), open_ledger(place.settings) as ledger, ledger.write() as tx:
        notes.leave(tx, SET_UP, place.site)
    proposer, desk = bots[Bot.PROPOSER].user.username, bots[Bot.DESK].user.username
    print(f"@{proposer} takes requests in {place.link}, and @{desk} brings them to @{pi}.")
    if in_environment().keys() & {"proposer_token", "desk_token"}:
        print("A token in the environment is not copied to .env, so `lq run` needs it in its environment too.")
    if warning := starter_warning(place.lab):
        print(warning)
    print("Next: `lq doctor`, then `lq run`.")
