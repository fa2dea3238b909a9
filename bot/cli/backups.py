"""`lq backup`, `lq restore` and `lq move-ledger`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bot.cli.shared import Refused, open_ledger, progress_bar, settings_and_logs, write_lab_file
from config.errors import ConfigError

if TYPE_CHECKING:
    from config.settings import Settings


def backup(
    file: Annotated[Path, typer.Argument(help="The file to make.")],
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace an earlier backup of that name.")] = False,
) -> None:
    """Write the ledger and the lab file to one file. `lq run` may keep running."""
    from ledger.audit import chain as audit
    from ledger.audit.backups import back_up
    from ledger.core.values import stamp

    settings = settings_and_logs()
    key = _fingerprint(settings)
    with open_ledger(settings) as ledger, ledger.read() as tx, progress_bar("Backing up") as progress:
        try:
            header = back_up(tx, file, key=key, lab_file=settings.lab_file, overwrite=overwrite, progress=progress)
        except audit.Broken as broken:
            raise Refused(
                f"No backup was made: the ledger fails its audit at {broken}. Keep your earlier ones."
            ) from None
    print(f"Backed up {header.events} events, as of {stamp(header.at)}, to {file}. It holds what people wrote.")
    if key:
        print(f"The signing key is not in it. Keep a copy of {settings.key_file} off this machine, apart from backups.")
    else:
        print(f"The signing key is not in it, and {settings.key_file} is missing or unreadable. Find your copy.")
    print("The tokens in .env are not in it either.")


def restore(file: Annotated[Path, typer.Argument(help="A file that `lq backup` made.")]) -> None:
    """Make a ledger from a backup, where there is none. Needs no network."""
    from bot.operating.restoring import restore_ledger
    from ledger.core.values import stamp
    from ledger.people.approvers.authority import authority
    from ledger.people.roster.names import name_of

    settings = settings_and_logs()
    with progress_bar("Restoring") as progress:
        header, cards = restore_ledger(file, settings.database_url, progress)
    with open_ledger(settings) as ledger, ledger.read() as tx:
        print(f"Restored {header.events} events to {ledger.location}.")
        pi = name_of(tx, authority(tx).pi) if tx.pi else tx.lab.pi
        keeps_own_roster = tx.pi and not tx.setup.has_chat
    if cards:
        print(f"Closed the open cards, and issued {cards} anew.")
    then = (
        "Check `lq person list`: whoever was removed since is back."
        if keeps_own_roster
        else "The next `lq run` tells the PI and the channel."
    )
    print(f"What was done after {stamp(header.at)} is lost. {then}")
    print(f"The PI in this backup is @{pi}. If that has changed since, run `lq pi set USERNAME` before `lq run`.")
    print("Calendar links have ended. Standing approvals, the deputy and managers wait until that PI confirms them.")
    if header.lab_file is not None and not settings.lab_file.exists():
        write_lab_file(settings, header.lab_file)
        print(f"Wrote the backup's lab file to {settings.lab_file}.")
    print("No outside agent's token works after a restore. `lq agent list` shows which need a new one.")
    key = _fingerprint(settings)
    if key is None:
        print(f"Put your copy of the signing key at {settings.key_file}. If it is lost, `lq init` makes a new one.")
    elif header.key not in (None, key):
        print(f"{settings.key_file} is not the key that this ledger had. If you have the old one, put it there.")


def move_ledger(
    url: Annotated[
        str | None, typer.Argument(help="As for LQ_DATABASE_URL. Leave it out to be asked, if it holds a password.")
    ] = None,
) -> None:
    """Move the ledger to another database, SQLite or PostgreSQL. Nothing in it changes. Stop `lq run` first."""
    from bot.operating.asking import Operator
    from config import addresses
    from config.logs import set_up_logging
    from config.settings import in_environment, save_to_env_file
    from ledger.audit import moving
    from ledger.core.moves import Retired

    settings = settings_and_logs()
    given = url.strip() if url else Operator(agrees=False).ask("The new database's URL (not shown): ", secret=True)
    try:
        url = addresses.database_url(given, settings.home)
    except ValueError as error:
        raise Refused(f"The URL {error}") from None
    password = addresses.database_password(url)
    set_up_logging(settings.log_format, settings.log_level, [*settings.secrets(), password or ""])
    if url == settings.database_url:
        with open_ledger(settings) as ledger:
            raise Refused(f"The ledger is at {ledger.location} already. Name the database that it should move to.")
    try:
        with open_ledger(settings) as ledger, progress_bar("Moving") as progress:
            move, aside = moving.move_ledger(ledger, url, progress)
    except Retired as retired:
        move, aside = retired.move, None
        moving.finish_move(move, url)
    print(f"Moved the ledger to {move.destination}. Its {move.seq} events passed the audit there.")
    print(f"The old one, at {move.origin}, is kept, but can no longer be used.")
    if aside:
        print(f"An earlier copy was in the way, and is now {aside}.")
    setting = f"LQ_DATABASE_URL={move.destination}{', with its password' if password else ''}"
    if "database_url" in in_environment():
        print(f"LQ_DATABASE_URL comes from the environment, so .env cannot change it. Before `lq run`, set {setting}")
        return
    try:
        # A relative path stays one, so that the lab's folder can still be moved.
        save_to_env_file(settings.home, {"database_url": given if url.startswith("sqlite") else url})
    except ConfigError:
        raise Refused(f"{settings.home / '.env'} cannot be written. Before `lq run`, set {setting}") from None
    print(f"{settings.home / '.env'} now names the new one. Start `lq run`.")


def _fingerprint(settings: "Settings") -> str | None:
    from ledger.audit.signing import SigningKey
    from ledger.core.errors import LedgerError

    try:
        return SigningKey.load(settings.key_file).fingerprint
    except LedgerError:
        return None  # A lost key must not stand in the way of saving the ledger.
