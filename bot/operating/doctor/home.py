"""Checks on this computer: the settings, the lab file, the ledger, the key and `lq run`."""

import os
from enum import Enum, auto
from pathlib import Path

from adapters.readiness import reasons_not_ready
from bot.operating.commands import accepted, check_head, describe, starter_warning
from bot.operating.doctor.report import Report
from bot.service.clock import clock_fault, wall_clock
from bot.service.listening import bind
from config.errors import ConfigError
from config.lab_file import read_lab
from config.settings import Connection, Settings, in_env_file
from ledger.audit import daily_backups
from ledger.audit.signing import SigningKey
from ledger.core.lab import Lab
from ledger.core.setup import Setup
from ledger.core.store import Ledger
from ledger.operating.binding import unlinked
from ledger.operating.lab_file import lab_change


class Runner(Enum):
    """How `lq run` is doing."""

    STOPPED = auto()
    UNWELL = auto()
    READY = auto()


def check_settings(report: Report, settings: Settings) -> Connection | None:
    env_file = settings.home / ".env"
    with report.checking("settings"):
        connection = settings.connection()
        written = in_env_file(settings.home)
        if "admin_token" in written:
            report.note("settings", f"The bots do not need LQ_ADMIN_TOKEN. Remove it from {env_file}.")
        elif written.keys() & {"proposer_token", "desk_token"} and _others_may_read(env_file):
            report.note("settings", f"Others on this computer may read the tokens. Run `chmod 600 {env_file}`.")
        else:
            report.ok("settings", f"The home is {settings.home}, and Mattermost is {connection.url}.")
        return connection
    return None


def check_ledger(report: Report, ledger: Ledger) -> Setup:
    ledger.check_file()
    events = check_head(ledger)
    with ledger.read() as tx:
        setup, without = tx.setup, [each.holder.name.raw for each in unlinked(tx).values()]
    report.ok("ledger", f"{ledger.location} is at event {events}. `lq audit verify` checks its chain.")
    if setup.has_chat and without:
        fix = "If one of them gets an account, `lq setup --link NAME=ACCOUNT` gives it their records."
        report.note("ledger", f"These former members have no Mattermost account: {', '.join(without)}. {fix}")
    return setup


def check_lab_file(report: Report, settings: Settings, ledger: Ledger | None, setup: Setup | None) -> Lab | None:
    with report.checking("lab file"):
        lab = read_lab(settings.lab_file)
        change = None
        if ledger:
            with ledger.read() as tx:
                change = accepted(lab_change(tx, lab))
        now = wall_clock().astimezone(lab.zone)
        summary = f"{lab.name}: {len(lab.instruments)} instruments; it is {now:%a %H:%M} there ({lab.timezone})."
        if setup and setup.binding and lab.model_copy(update={"pi": setup.lab.pi}) != setup.lab:
            report.note("lab file", f"{summary} Its latest changes apply from the next start of `lq run`.")
            for each in change.affected if change else ():
                report.note("lab file", f"They affect {describe(lab, each)}.")
        elif not (setup and setup.binding) and (warning := starter_warning(lab)):
            report.note("lab file", f"{summary} {warning}")
        else:
            report.ok("lab file", summary)
        return lab
    return None


def check_key(report: Report, settings: Settings) -> SigningKey | None:
    with report.checking("key"):
        key = SigningKey.load(settings.key_file)
        if _others_may_read(settings.key_file):
            report.note("key", f"Others on this computer may read it. Run `chmod 600 {settings.key_file}`.")
        else:
            report.ok("key", f"{settings.key_file} is a signing key.")
        return key
    return None


def check_clock(report: Report, ledger: Ledger, server_ms: int | None) -> None:
    with ledger.read() as tx:
        fault = clock_fault(tx, server_ms)
    if fault:
        report.fail("clock", f"{fault} Until then `lq run` does nothing that depends on time.")
    else:
        report.ok("clock", f"It agrees with {'the ledger' if server_ms is None else 'Mattermost'}.")


def check_backups(report: Report, settings: Settings, ledger: Ledger, runner: Runner) -> None:
    with ledger.read() as tx:
        kept, today = daily_backups.kept(tx, settings.backup_dir), tx.lab.day_of(tx.now)
    if not kept:
        report.note("backups", f"There is no daily backup in {settings.backup_dir} yet. `lq run` makes them.")
    elif runner is Runner.READY and (today - max(kept)).days > 1:
        report.note("backups", f"The newest is of {max(kept)}. If that stays so, look for `backup_failed` in the log.")
    else:
        report.ok("backups", f"{settings.backup_dir} has {len(kept)}, the newest of {max(kept)}.")


def check_fonts(report: Report) -> None:
    from adapters.pictures.fonts import can_write

    if can_write("周"):
        report.ok("fonts", "Pictures can be drawn in Chinese.")
    else:
        report.note("fonts", "Pictures will be in English. Install fonts-noto-cjk, and restart `lq run`.")


async def check_runner(report: Report, settings: Settings, ledger: Ledger) -> Runner:
    """The ledger's lock says whether it is alive: whatever answers on the port might be another lab's."""
    if not ledger.is_claimed():
        try:
            bind(*settings.listen).close()
        except ConfigError as error:
            report.fail("lq run", f"It is not running, and could not start. {error}")
        else:
            report.note("lq run", "It is not running, so nobody is answered. Start it with `lq run`.")
        return Runner.STOPPED
    reasons = await reasons_not_ready(settings.local_url())
    if reasons is None:
        report.fail(
            "lq run",
            f"It is alive, but does not answer at {settings.listen}. Give `lq doctor` the same LQ_LISTEN, "
            "or restart `lq run`.",
        )
    elif reasons:
        why = " ".join(f"{part}: {reason}" for part, reason in reasons.items())
        report.fail("lq run", f"It is alive, but not ready. {why} If that lasts, read its log and restart it.")
    else:
        report.ok("lq run", f"It is alive and ready, at {settings.listen}.")
        return Runner.READY
    return Runner.UNWELL


def _others_may_read(path: Path) -> bool:
    return os.name == "posix" and bool(path.stat().st_mode & 0o004)
