"""`lq audit`: read the chain, and check it."""

import sys
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bot.cli.shared import AsJson, Refused, open_ledger, print_json, progress_bar, settings_and_logs
from config.decoding import decode
from config.errors import one_line

if TYPE_CHECKING:
    from config.settings import Settings
    from ledger.audit.checkpoints import KeptCheckpoint
    from ledger.core.store import Ledger


def verify(
    checkpoints: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also check these lines from `lq audit checkpoint`.")
    ] = None,
    mattermost: Annotated[
        bool, typer.Option("--mattermost", help="Also check the checkpoints on the bots' receipts.")
    ] = False,
    accept_restore_gap: Annotated[
        bool, typer.Option("--accept-restore-gap", help="Pass checkpoints of what a recorded `lq restore` lost.")
    ] = False,
    key_replaced_at: Annotated[
        int | None,
        typer.Option(metavar="EVENT", min=0, help="After a lost key: up to this event, check hashes, not signatures."),
    ] = None,
) -> None:
    """Check the chain. It is replayed, and compared with the stored state and any checkpoints."""
    from ledger.audit import chain as audit
    from ledger.audit.checkpoints import Unproven, check_checkpoints, describe
    from ledger.audit.signing import SigningKey

    if not (checkpoints or mattermost) and (accept_restore_gap or key_replaced_at is not None):
        raise typer.BadParameter("that option needs --checkpoints FILE or --mattermost")
    settings, found = settings_and_logs(), None
    with open_ledger(settings) as ledger:
        key = SigningKey.load(settings.key_file) if checkpoints or mattermost else None
        # Before the ledger is read, or a decision made meanwhile would look like an event that is missing.
        kept = (_in_file(checkpoints) if checkpoints else []) + (_on_receipts(settings) if mattermost else [])
        try:
            with ledger.read() as tx, progress_bar("Verifying") as progress:
                head = audit.verify(tx, progress)
                if key:
                    found = check_checkpoints(
                        tx, key, kept, accept_gap=accept_restore_gap, key_replaced_at=key_replaced_at
                    )
        except audit.Broken as broken:
            _note(ledger, problem=str(broken))
            raise Refused(f"FAILED at {broken}. Restore the ledger from a backup that passes.") from None
        except Unproven as unproven:
            _note(ledger, problem=str(unproven))
            raise Refused(f"FAILED at {unproven}.") from None
        _note(ledger, events=head.seq)
    print(f"OK: {head.seq} events chain to {head.hash[:16]}, and replaying them gives the stored state.")
    if found is None:
        return
    if found.held:
        print(f"{found.held} checkpoint(s) agree with it, up to event {found.newest}.")
    else:
        print("No checkpoint vouches for any of these events.")
    if found.unsigned:
        print(f"{found.unsigned} of them lack this key's signature, so only their hashes were checked.")
    for restore, count in found.gaps.items():
        print(f"Accepted: {count} checkpoint(s) are of events lost in {describe(restore)}.")


def checkpoint() -> None:
    """Print the signed head of the chain as one line. Keep such lines on another machine."""
    from ledger.audit import chain as audit
    from ledger.audit.checkpoints import sign_head
    from ledger.audit.signing import SigningKey

    settings = settings_and_logs()
    with open_ledger(settings) as ledger, ledger.read() as tx:
        try:
            print(sign_head(tx, SigningKey.load(settings.key_file)), flush=True)
        except audit.Broken as broken:
            raise Refused(f"Will not sign {broken}. Run `lq audit verify`.") from None


def tail(count: Annotated[int, typer.Option("-n", min=0, help="How many.")] = 20, as_json: AsJson = False) -> None:
    """Print the newest events, one per line."""
    from bot.operating.event_lines import summary
    from ledger.audit import chain as audit

    with open_ledger(settings_and_logs()) as ledger, ledger.read() as tx:
        try:
            events = audit.tail(tx, min(count, 2**62))
        except audit.Broken as broken:
            raise Refused(f"Cannot read {broken}. Run `lq audit verify`.") from None
    for event in events:
        if as_json:
            print_json(event)
        else:
            print(one_line(f"{event['seq']:>5} {event['at']} {event['level']} {event['type']:<17} {summary(event)}"))


def _note(ledger: "Ledger", events: int = 0, problem: str | None = None) -> None:
    """For the console. A ledger that cannot be written to can still be checked."""
    from ledger.audit.outcome import note_audit
    from ledger.core.errors import LedgerError

    with suppress(LedgerError), ledger.write() as tx:
        note_audit(tx, events, problem)


def _in_file(path: Path) -> list["KeptCheckpoint"]:
    from ledger.audit.checkpoints import KeptCheckpoint

    try:
        raw = path.read_bytes()
    except OSError as error:
        raise Refused(f"{path} cannot be read: {error.strerror}. Name a file of `lq audit checkpoint` lines.") from None
    lines = enumerate((line.strip() for line in decode(raw, errors="replace").splitlines()), 1)
    found = [
        KeptCheckpoint(line, f"line {number} of {path}") for number, line in lines if line and not line.startswith("#")
    ]
    if not found:
        raise Refused(f"{path} holds no checkpoint. Add one with `lq audit checkpoint >> {path}`.")
    return found


def _on_receipts(settings: "Settings") -> list["KeptCheckpoint"]:
    import asyncio

    from bot.mattermost.guards.receipts import fetch_checkpoints
    from ledger.core.values import stamp

    def progress(read: int) -> None:
        if read % 5000 == 0:
            print(f"Reading receipts: {read} posts so far", file=sys.stderr)

    found, hidden = asyncio.run(fetch_checkpoints(settings.connection(), progress))
    if hidden:
        until = stamp(datetime.fromtimestamp(hidden / 1000, UTC))
        print(f"Mattermost's limit of messages hides receipts up to {until} or later, so those are not checked.")
    return found
