"""Opening a ledger, and reading from or writing to it."""

from collections import deque
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from datetime import datetime
from typing import NoReturn, Self

import sqlalchemy as sa
from filelock import FileLock, Timeout

from ledger.errors import AlreadyRunning, LedgerError, StorageFault
from ledger.storage import claims, database, disks
from ledger.storage.statements import Database
from ledger.storage.tables import head
from ledger.transaction import Known, Transaction

Clock = Callable[[], datetime]

_LOCK_HEAD = sa.select(head.c.seq, head.c.hash).with_for_update()
_SPARES = 3
_DATABASE_ERRORS = (sa.exc.DBAPIError, sa.exc.TimeoutError)
_NO_PRIVILEGE = "42501"
_DAMAGED = ("SQLITE_CORRUPT", "SQLITE_NOTADB")


class Ledger:
    """One lab's database. Any number of threads and processes may use it; writers take turns."""

    def __init__(self, url: str, clock: Clock) -> None:
        self._url = sa.make_url(url)
        self._engine = database.make_engine(self._url)
        self.clock = clock
        self.is_local = self._url.get_backend_name() == "sqlite"
        self.location = database.describe(self._url)
        self._spare: deque[Database] = deque()
        self._known: tuple[object, Known] = (None, {})  # As the last writer left the head, and what it had read.

    @classmethod
    def open(cls, url: str, clock: Clock, *, create: bool = False) -> Self:
        """Open the ledger and bring its schema up to date. Raises `LedgerError` if there is none and not `create`."""
        ledger = cls(url, clock)
        try:
            ledger._prepare(create)
        except BaseException:
            ledger.close()
            raise
        return ledger

    @classmethod
    def in_memory(cls, clock: Clock) -> Self:
        return cls.open("sqlite://", clock, create=True)

    def close(self) -> None:
        while self._spare:
            self._spare.pop().close()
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
        if path := database.file_of(self._url):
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
        db, keep = None, False
        try:
            db = self._connect()
            db.begin(writing=writing)
            locked = db.execute(_LOCK_HEAD).first() if writing else None
            if writing and locked is None:
                raise LedgerError("The ledger's `head` row is missing. Run `lq audit verify`, and restore a backup.")
            left_at, known = self._known
            tx = Transaction(db, self.clock(), locked, known if locked == left_at else None)
            yield tx
            db.command("COMMIT")
            if writing:
                self._known = (tx.head, tx.known)
            keep = self.is_local and len(self._spare) < _SPARES and not db.connection.in_transaction()
        except _DATABASE_ERRORS as error:
            self._explain(error)
        finally:
            if db and keep:
                self._spare.append(db)
            elif db:
                db.close()  # The pool rolls back what was not committed.

    def _connect(self) -> Database:
        """A file's connection cannot go stale, so it is kept at hand: the pool costs as much as a small transaction."""
        try:
            return self._spare.pop()
        except IndexError:
            return Database(self._engine.connect())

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
                f"The ledger at {self.location} cannot be used: {_cause(error)}. "
                "Make the user in LQ_DATABASE_URL the owner of that database and its tables."
            ) from error
        if isinstance(error, sa.exc.IntegrityError | sa.exc.ProgrammingError | sa.exc.DataError):
            raise error  # Our own mistake: trying again would not help.
        if getattr(cause, "sqlite_errorname", "").startswith(_DAMAGED):
            raise self._damaged(_cause(error)) from error
        raise StorageFault(
            f"The ledger at {self.location} cannot be used: {_cause(error)}. "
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

    def _prepare(self, create: bool) -> None:
        missing = LedgerError(
            f"There is no ledger at {self.location}. Run `lq init` for a new lab, `lq restore FILE` to put a lost "
            "one back, or set LQ_HOME to its folder."
        )
        if path := database.file_of(self._url):
            disks.refuse_network_disk(path)
        try:
            if path and not path.exists():
                if not create:
                    raise missing
                path.parent.mkdir(parents=True, exist_ok=True)
                path.touch(mode=0o600)  # It holds the buttons' secrets.
        except OSError as error:
            raise self._unwritable(error) from None
        with self.read() as tx:
            version = database.schema_version(tx.db.connection)
        known = database.known_versions()
        if version is None and not create:
            raise missing
        if version is not None and version not in known:
            raise LedgerError(f"The ledger at {self.location} is from a newer LabQuorum. Upgrade this installation.")
        if version != known[-1]:
            # In a transaction that SQLAlchemy knows of, or Alembic would commit each step by itself.
            with self._faults(), self._engine.begin() as connection:
                Database(connection).begin(writing=True)
                database.migrate(connection)


def _cause(error: Exception) -> str:
    return str(getattr(error, "orig", error)).strip().partition("\n")[0]
