"""Opening a ledger, and reading from or writing to it."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from datetime import datetime
from pathlib import Path
from typing import NoReturn, Self

import sqlalchemy as sa
from filelock import FileLock, Timeout

from ledger.core.errors import AlreadyRunning, LedgerError, StorageFault
from ledger.core.moves import refuse_if_out_of_use
from ledger.core.storage import claims, disks, engines
from ledger.core.storage.database import Database
from ledger.core.storage.dumps import dump
from ledger.core.storage.statements import Precompiled
from ledger.core.storage.tables import head
from ledger.core.transaction import Transaction

Clock = Callable[[], datetime]

_LOCK_HEAD = sa.select(head.c.seq, head.c.hash).with_for_update()
_DATABASE_ERRORS = (sa.exc.DBAPIError, sa.exc.TimeoutError)
_NO_PRIVILEGE = "42501"
_DAMAGED = ("SQLITE_CORRUPT", "SQLITE_NOTADB")


class Ledger:
    """One lab's database. Any number of threads and processes may use it; writers take turns."""

    def __init__(self, url: str, clock: Clock) -> None:
        self.url = sa.make_url(url)
        self._engine = engines.make_engine(self.url)
        self._for_reading = engines.for_reading(self._engine)
        self.clock = clock
        self.is_local = self.url.get_backend_name() == "sqlite"
        self.location = engines.describe(self.url)

    @classmethod
    def open(cls, url: str, clock: Clock, *, create: bool = False, backups: Path | None = None) -> Self:
        """Open the ledger. Raises `LedgerError` if there is none and not `create`.

        One from an earlier version is saved in `backups`, by default a folder beside its file, and then migrated.
        """
        ledger = cls(url, clock)
        try:
            ledger._prepare(create, backups)
        except BaseException:
            ledger.close()
            raise
        return ledger

    @classmethod
    def in_memory(cls, clock: Clock) -> Self:
        return cls.open("sqlite://", clock, create=True)

    def copy_to(self, other: Self) -> None:
        """Overwrite another ledger with this one. Both must be on SQLite."""
        with self._engine.connect() as ours, other._engine.connect() as theirs:
            ours.connection.backup(theirs.connection.driver_connection)

    def close(self) -> None:
        self._engine.dispose()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def read(self) -> AbstractContextManager[Transaction]:
        return self._transaction(writing=False)

    def write(self) -> AbstractContextManager[Transaction]:
        return self._transaction(writing=True)

    def check_file(self) -> None:
        """Have SQLite read every page. Raises `StorageFault` if one is damaged."""
        if self.is_local:
            with self.read() as tx:
                verdict = tx.db.scalar(sa.text("PRAGMA quick_check(1)"))
            if verdict != "ok":
                raise self._damaged(verdict.splitlines()[-1])

    def is_claimed(self) -> bool:
        """Whether an `lq run` is using it."""
        if not self.is_local:
            with self._faults(), self._engine.connect() as db:
                return claims.is_held(db)
        try:
            with self.sole_runner():
                return False
        except AlreadyRunning:
            return True

    @contextmanager
    def sole_runner(self) -> Iterator[Callable[[], None]]:
        """Be the one `lq run` of this ledger. Yields a check that renews the claim, or raises if it is lost."""
        taken = AlreadyRunning(f"Another `lq run` is using {self.location}. Stop that one first.")
        if path := engines.file_of(self.url):
            lock = FileLock(f"{path.resolve()}.lock", blocking=False, thread_local=False)
            try:
                lock.acquire()
            except Timeout:
                raise taken from None
            except OSError as error:
                raise self._unwritable(error) from None
            try:
                yield lambda: None  # The system holds a file lock for as long as the process lives.
            finally:
                lock.release()
            return
        holding: list[sa.Connection] = []

        def claim() -> None:
            # A session's advisory lock ends with its connection, as when the database restarts.
            with self._faults():
                holding[:] = [each for each in holding if not each.invalidated] or [self._engine.connect()]
                won = claims.take(holding[0])
            if not won:
                raise taken

        try:
            claim()
            yield claim
        finally:
            for each in holding:
                each.invalidate()
                each.close()

    @contextmanager
    def _transaction(self, *, writing: bool) -> Iterator[Transaction]:
        """A writer locks the chain's head, and only then reads the clock, so that events are in time order too."""
        with self._faults(), (self._engine if writing else self._for_reading).begin() as connection:
            db = Precompiled(connection)
            db.begin(writing=writing)
            locked = db.first(_LOCK_HEAD) if writing else None
            if writing and locked is None:
                refuse_if_out_of_use(db)
                raise LedgerError("The ledger's `head` row is missing. Run `lq audit verify`, and restore a backup.")
            yield Transaction(db, self.clock(), (locked.seq, locked.hash) if locked else None)

    @contextmanager
    def _faults(self) -> Iterator[None]:
        try:
            yield
        except _DATABASE_ERRORS as error:
            self._explain(error)

    def _explain(self, error: Exception) -> NoReturn:
        cause = getattr(error, "orig", None)
        if getattr(cause, "sqlstate", None) == _NO_PRIVILEGE:
            raise LedgerError(
                f"The ledger at {self.location} cannot be used: {cause_of(error)}. "
                "Make the user in LQ_DATABASE_URL the owner of that database and its tables."
            ) from error
        if isinstance(error, sa.exc.IntegrityError | sa.exc.ProgrammingError | sa.exc.DataError):
            raise error  # Our own mistake: trying again would not help.
        if getattr(cause, "sqlite_errorname", "").startswith(_DAMAGED):
            raise self._damaged(cause_of(error)) from error
        raise StorageFault(
            f"The ledger at {self.location} cannot be used: {cause_of(error)}. "
            "Check LQ_DATABASE_URL, that the database is up and writable, and that its disk has room."
        ) from error

    def _damaged(self, cause: str) -> StorageFault:
        return StorageFault(
            f"The ledger at {self.location} is damaged: {cause}. Move it away, and run `lq restore FILE`."
        )

    def _unwritable(self, error: OSError) -> LedgerError:
        return LedgerError(
            f"The ledger at {self.location} cannot be used: {error.strerror}. "
            "Check LQ_HOME and LQ_DATABASE_URL, and that you may write to that folder."
        )

    def _prepare(self, create: bool, backups: Path | None) -> None:
        missing = LedgerError(
            f"There is no ledger at {self.location}. Run `lq init` for a new lab, `lq restore FILE` to put a lost "
            "one back, or set LQ_HOME to its folder."
        )
        if path := engines.file_of(self.url):
            disks.refuse_network_disk(path)
        try:
            if path and not path.exists():
                if not create:
                    raise missing
                path.parent.mkdir(parents=True, exist_ok=True)
                path.touch(mode=0o600)  # It holds the buttons' secrets.
        except OSError as error:
            raise self._unwritable(error) from None
        known = engines.known_versions()
        with self.read() as tx:
            if (version := engines.schema_version(tx.db.connection)) in known:
                refuse_if_out_of_use(tx.db)
        if version is None and not create:
            raise missing
        if version is not None and version not in known:
            raise LedgerError(f"The ledger at {self.location} is from a newer LabQuorum. Upgrade this installation.")
        if version != known[-1]:
            # In a transaction that SQLAlchemy knows of, or Alembic would commit each step by itself.
            with self._faults(), self._engine.begin() as connection:
                Database(connection).begin(writing=True)
                if version is not None:
                    self._back_up(connection, backups or (path or Path()).parent / "backups")
                engines.migrate(connection)

    def _back_up(self, connection: sa.Connection, folder: Path) -> None:
        """In the schema that it has, so that the version which wrote it can restore it too."""
        last = connection.execute(_LOCK_HEAD).first()
        version = engines.schema_version(connection)
        if last is None or version is None or version == engines.known_versions()[-1]:
            return  # Another process has migrated it meanwhile.
        file = folder / f"before-upgrade-{version}-{last.seq}-{last.hash[:8]}.lq"
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            dump(connection, file, version, at=self.clock(), events=last.seq)
        except OSError as error:
            raise LedgerError(
                f"The ledger must be backed up before it is upgraded, but {file} cannot be written: {error.strerror}. "
                "Set LQ_BACKUP_DIR to a folder that is yours and has room."
            ) from None


def cause_of(error: Exception) -> str:
    """The system's or the driver's own words, without the lines that may quote a row."""
    cause = getattr(error, "strerror", None) or getattr(error, "orig", error)
    return str(cause).strip().partition("\n")[0]
