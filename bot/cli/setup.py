"""`lq setup` and `lq pi set`."""

import re
from typing import Annotated

import typer

from bot.cli.shared import argument, open_ledger, settings_and_logs, username_in
from config.errors import one_line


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
    links: Annotated[
        list[str] | None,
        typer.Option(
            "--link",
            metavar="PERSON=ACCOUNT",
            help="In a lab that began without Mattermost: whose account is whose. `PERSON=` links none.",
        ),
    ] = None,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Make the changes without asking.")] = False,
) -> None:
    """Get the two bots into Mattermost, and their tokens into .env. Safe to repeat.

    With a system admin's token in LQ_ADMIN_TOKEN, it makes them. Without one, it prints a note to send to IT, then
    takes the two tokens and checks them. In a lab that began without Mattermost, it asks whose account is whose.
    """
    import asyncio

    from bot.chat.wording.bots import Bot
    from bot.mattermost.setup.place import choose_place
    from bot.mattermost.setup.steps import set_up
    from bot.operating.asking import Operator
    from config import addresses

    link = None if channel is None else argument("--channel", addresses.channel_link, channel)
    pi_name = None if pi_name is None else argument("--pi", username_in, pi_name)
    given = {Bot.PROPOSER: proposer_name, Bot.DESK: desk_name}
    names = {bot: argument(f"--{bot}-name", _bot_name, name) for bot, name in given.items() if name is not None}
    pairs = dict(argument("--link", _pair, each) for each in links or ())
    operator = Operator(agrees=yes)
    asyncio.run(set_up(choose_place(settings_and_logs(), operator, link, pi_name), names, pairs, operator))


def set_pi(username: str) -> None:
    """Make this person the PI, as an audit event. Open requests get new cards. `lq run` may keep running."""
    import asyncio

    from bot.mattermost.lookups import find_new_pi
    from bot.operating.people import add_if_in_lab_file, hand_over, member_on_roster, uses_mattermost

    username = argument("USERNAME", username_in, username)
    settings = settings_and_logs()
    with open_ledger(settings) as ledger:
        if uses_mattermost(settings, ledger):
            person = asyncio.run(find_new_pi(settings, ledger, username))
        else:
            add_if_in_lab_file(settings, ledger, username)
            person = member_on_roster(settings, ledger, username)
        for line in hand_over(settings, ledger, person):
            print(one_line(line))


def _bot_name(text: str) -> str:
    name = text.strip().removeprefix("@").lower()
    if not re.fullmatch("[a-z][a-z0-9._-]{2,63}", name) or name in ("all", "channel", "here", "matterbot", "system"):
        raise ValueError("cannot be a bot's name. Use 3 to 64 of a-z 0-9 . - _, with a letter first, such as labops2.")
    return name


def _pair(text: str) -> tuple[str, str | None]:
    person, equals, account = text.partition("=")
    if not equals:
        raise ValueError("takes a name on the roster and a Mattermost username, as in sam=sam.lee.")
    return username_in(person), username_in(account) if account.strip() else None
