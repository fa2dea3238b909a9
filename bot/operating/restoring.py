"""The offline half of a restore: the backup's rows, and then its record and new cards."""

from pathlib import Path

from bot.operating.commands import operate_in
from bot.service.clock import wall_clock
from ledger.audit.backups import restore
from ledger.core.storage.backup_file import Header
from ledger.core.storage.dumps import Progress
from ledger.core.transaction import Transaction
from ledger.mail import inbox, threads
from ledger.operating.restore.tools import RecordRestore, Reissued


def restore_ledger(path: Path, url: str, progress: Progress | None = None) -> tuple[Header, int]:
    """Returns the backup's header, and how many cards were issued anew."""

    def finish(tx: Transaction, header: Header) -> int:
        action = RecordRestore(backup_at=header.at, restored_at=round(wall_clock().timestamp() * 1000))
        inbox.drop_waiting(tx, "before_restore")
        threads.forget_all(tx)  # A "yes" must not answer a question from before the backup.
        result = operate_in(tx, action)
        assert isinstance(result, Reissued)
        return result.cards

    return restore(path, url, wall_clock, finish, progress)
