"""`lq setup` and `lq pi set`."""

import re
from typing import Annotated

import typer

from bot.cli.shared import argument, open_ledger, settings_and_logs
from config.errors import one_line

app = typer.Typer()
pi = typer.Typer(help="Change the lab's PI.", no_args_is_help=True)


@app.command()
def setup(
    channel: Annotated[
        str | None, typer.Option(metavar="LINK", help="The address of the lab's channel, copied from a browser.")
    ] = None,
    pi_name: Annotated[str | None, typer.Option("--pi", metavar="USERNAME", help="Who approves bookings.")] = None,
    proposer_name: Annotated[
        str | None, typer.Option(metavar="NAME", help="The bot that takes requests. [default: labops]")
    ] = None,
    desk_name: Annotated[
        str | None, typer.Option(metavar="NAME", help="The bot that brings them to the PI. [default: pi-desk]")
    ] = None,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Make the changes without asking.")] = False,
) -> None:
    """Get the two bots into Mattermost, and their tokens into .env. Safe to repeat.

    With a system admin's token in LQ_ADMIN_TOKEN, it makes them. Without one, it prints a note to send to IT, then
    takes the two tokens and checks them.
    """
    import asyncio

    from bot.onboarding.asking import Operator
    from bot.onboarding.place import settle
    from bot.onboarding.steps import set_up
    from config import addresses, lab_values
    from ledger.tools import Role

    link = None if channel is None else argument("--channel", addresses.channel_link, channel)
    pi_name = None if pi_name is None else argument("--pi", lab_values.username, pi_name)
    given = {Role.PROPOSER: proposer_name, Role.DESK: desk_name}
    names = {role: argument(f"--{role}-name", _bot_name, name) for role, name in given.items() if name is not None}
    operator = Operator(agrees=yes)
    asyncio.run(set_up(settle(settings_and_logs(), operator, link, pi_name), names, operator))


@pi.command("set")
def set_pi(username: str) -> None:
    """Make this person the PI, as an audit event. Open requests get new cards. `lq run` may keep running."""
    import asyncio

    from bot.onboarding.new_pi import hand_over, look_up
    from config import lab_values

    username = argument("USERNAME", lab_values.username, username)
    settings = settings_and_logs()
    with open_ledger(settings) as ledger:
        with ledger.read() as tx:
            channel = tx.pins.channel if tx.pins else None
        for line in hand_over(settings, ledger, asyncio.run(look_up(settings, username, channel))):
            print(one_line(line))


def _bot_name(text: str) -> str:
    name = text.strip().removeprefix("@").lower()
    if not re.fullmatch("[a-z][a-z0-9._-]{2,63}", name) or name in ("all", "channel", "here", "matterbot", "system"):
        raise ValueError("cannot be a bot's name. Use 3 to 64 of a-z 0-9 . - _, with a letter first, such as labops2.")
    return name
