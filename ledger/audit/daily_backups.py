"""A folder of daily backups. Each is named by its day and its ledger, so that no ledger prunes another's."""

import shutil
from datetime import date
from pathlib import Path

from ledger.audit.backups import back_up
from ledger.core.history import ledger_id
from ledger.core.storage.dumps import Progress
from ledger.core.transaction import Transaction

KEPT = 14


def make(tx: Transaction, folder: Path, lab_file: Path, key: str, progress: Progress | None = None) -> Path | None:
    """None if today has its backup. Older ones go only once the new one is whole."""
    path = folder / f"{tx.lab.day_of(tx.now)}{_ending(tx)}"
    if path.exists() and path.stat().st_size:
        return None
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    path.unlink(missing_ok=True)  # A crash can leave the name without its content.
    for draft in folder.glob(".labquorum-*"):
        if draft.stat().st_mtime < tx.now.timestamp() - 86_400:
            shutil.rmtree(draft, ignore_errors=True)
    back_up(tx, path, key=key, lab_file=lab_file, progress=progress)
    for _, old in sorted(kept(tx, folder).items())[:-KEPT]:
        if old != path:
            old.unlink()
    return path


def kept(tx: Transaction, folder: Path) -> dict[date, Path]:
    files = folder.glob(f"[0-9][0-9][0-9][0-9]-[0-9][0-9]-[0-9][0-9]{_ending(tx)}")
    return {date.fromisoformat(each.name[:10]): each for each in files}


def _ending(tx: Transaction) -> str:
    return f"-{ledger_id(tx.db)[:8]}.lq"
