"""A folder of daily backups. Each is named by its day and its ledger, so that no ledger prunes another's."""

import shutil
from datetime import date
from pathlib import Path

from ledger.audit.backups import back_up
from ledger.core.history import ledger_id
from ledger.core.transaction import Transaction

KEPT = 14


def is_due(tx: Transaction, folder: Path) -> bool:
    return not ((path := _todays(tx, folder)).exists() and path.stat().st_size)


def make(tx: Transaction, folder: Path, lab_file: Path, key: str) -> Path:
    """Older ones go only once the new one is whole."""
    path = _todays(tx, folder)
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    path.unlink(missing_ok=True)  # A crash can leave the name without its content.
    for draft in folder.glob(".labquorum-*"):
        if draft.stat().st_mtime < tx.now.timestamp() - 86_400:
            shutil.rmtree(draft, ignore_errors=True)
    back_up(tx, path, key=key, lab_file=lab_file)
    for _, old in sorted(kept(tx, folder).items())[:-KEPT]:
        if old != path:
            old.unlink()
    return path


def kept(tx: Transaction, folder: Path) -> dict[date, Path]:
    files = folder.glob(f"[0-9][0-9][0-9][0-9]-[0-9][0-9]-[0-9][0-9]{_ending(tx)}")
    return {date.fromisoformat(each.name[:10]): each for each in files}


def _todays(tx: Transaction, folder: Path) -> Path:
    return folder / f"{tx.lab.day_of(tx.now)}{_ending(tx)}"


def _ending(tx: Transaction) -> str:
    return f"-{ledger_id(tx.db)[:8]}.lq"
