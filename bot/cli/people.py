"""`lq person` and `lq login`: the roster of a lab that has no Mattermost."""

from typing import TYPE_CHECKING, Annotated

import typer

from bot.cli.shared import AsJson, Refused, argument, open_ledger, print_table, settings_and_logs, username_in

if TYPE_CHECKING:
    from ledger.people.roster.tools import AddPerson


Username = Annotated[str, typer.Argument(metavar="USERNAME")]


def add(username: Username) -> None:
    """Put someone on the roster. A former member of that name comes back, with their records."""
    from ledger.people.roster.tools import AddPerson

    name, before, changed = _change(AddPerson, username)
    news = f"@{name} is back, with their records." if before else f"Added @{name}."
    print(news if changed else f"@{name} is a member already.")


def remove(username: Username) -> None:
    """Take someone off the roster. Their agents stop, and their requests rest. Their bookings and records stay."""
    from ledger.people.roster.tools import RemovePerson

    name, _, changed = _change(RemovePerson, username)
    print(f"@{name} is now a former member. Their bookings stand." if changed else f"@{name} was removed already.")


def confirm() -> None:
    """After a restore, say that the roster is still right. Until then only the PI can sign in."""
    from bot.operating.commands import operate_or_complain
    from ledger.people.roster.tools import ConfirmRoster

    with open_ledger(settings_and_logs()) as ledger:
        changed = operate_or_complain(ledger, ConfirmRoster())
    print("The roster is confirmed." if changed else "The roster needs no confirming.")


def login(username: Username) -> None:
    """Print a link that signs a member in to the console, once. Only in a lab without Mattermost."""
    from bot.operating.people import sign_in_link, uses_mattermost

    name, settings = argument("USERNAME", username_in, username), settings_and_logs()
    with open_ledger(settings) as ledger:
        if uses_mattermost(settings, ledger):
            raise Refused("This lab signs in through Mattermost. Open the console, and send its code to the bot.")
        link = sign_in_link(settings, ledger, name)
    print(f"Whoever opens this within 15 minutes is signed in as @{name}. It works once.\n{link}")


def logout(username: Username) -> None:
    """End all of a member's sessions in the console, and their unused links."""
    from bot.operating.commands import operate
    from ledger.people.roster.names import name_of
    from ledger.people.roster.state import roster
    from ledger.people.sessions.tools import SessionsEnded, SignOutMember

    name = argument("USERNAME", username_in, username)
    with open_ledger(settings_and_logs()) as ledger:
        with ledger.read() as tx:
            users = [user for user, each in roster(tx.db).items() if name_of(tx, each.holder) == name]
        if not users:
            raise Refused(f"Nobody on the roster is called @{name}. `lq person list` has the names.")
        ended = [operate(ledger, SignOutMember(user=user)) for user in users]
    print(f"Sessions that have ended: {sum(each.count for each in ended if isinstance(each, SessionsEnded))}.")


def list_people(as_json: AsJson = False) -> None:
    """Everyone on the roster, former members too."""
    from config.lab_file import read_lab
    from ledger.people.approvers.authority import is_pi
    from ledger.people.roster.names import name_of
    from ledger.people.roster.state import roster

    settings = settings_and_logs()
    with open_ledger(settings) as ledger, ledger.read() as tx:
        found = [(name_of(tx, each.holder), each.former, is_pi(tx, user)) for user, each in roster(tx.db).items()]
        found += [] if tx.pi else [(read_lab(settings.lab_file).pi, False, True)]
    rows = [
        {"username": name, "state": "former" if former else "member", "role": "pi" if pi else None}
        for name, former, pi in sorted(found)
    ]
    print_table(rows, as_json, "The roster is empty until `lq run` has read the lab's channel.")


def _change(kind: "type[AddPerson]", username: str) -> tuple[str, bool, bool]:
    """The username as it is kept, whether it was on the roster before, and whether anything changed."""
    from bot.operating.commands import operate
    from bot.operating.people import begin_roster, uses_mattermost
    from ledger.core.refusals import UnknownMember
    from ledger.core.tools import Recorded
    from ledger.people.roster.state import on_roster

    name, settings = argument("USERNAME", username_in, username), settings_and_logs()
    if len(name) > 64:
        raise typer.BadParameter("USERNAME is longer than 64 characters")
    with open_ledger(settings) as ledger:
        if uses_mattermost(settings, ledger):
            raise Refused("This lab's members are those of its Mattermost channel. Add or remove people there.")
        begin_roster(settings, ledger)
        with ledger.read() as tx:
            before = on_roster(tx.db, name) is not None
        result = operate(ledger, kind(username=name))
    if isinstance(result, UnknownMember):
        raise Refused(f"@{name} is not on the roster. `lq person list` shows who is.")
    if not isinstance(result, Recorded):
        raise Refused(f"@{name} is the PI. Make someone else the PI first, with `lq pi set USERNAME`.")
    return name, before, result.changed
