"""Moving a ledger to another database, with nothing in it changed.

No transaction spans two databases, so there are three commits: the copy, which is out of use; the old ledger's
retirement; and the copy's arrival. Until the second, nothing has moved. After it, `finish_move` does what is left.
"""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from threading import Event, Thread

import sqlalchemy as sa

from ledger.audit import chain as audit
from ledger.audit.new_databases import FAULTS, Occupied, has_ledger, new_database, writing_to
from ledger.core.errors import AlreadyRunning, LedgerError
from ledger.core.history import ledger_id
from ledger.core.moves import Move, Retired, last_move, mark
from ledger.core.storage import claims, disks, dumps, engines
from ledger.core.storage.database import Database
from ledger.core.storage.dumps import Progress, half
from ledger.core.store import Ledger, cause_of
from ledger.core.transaction import Transaction


def move_ledger(ledger: Ledger, url: str, progress: Progress | None = None) -> tuple[Move, str | None]:
    """Also returns the file or schema to which an earlier copy of this ledger was moved, to make room."""
    target = sa.make_url(url)
    with _without_runner(ledger), ledger.write() as tx:
        assert tx.head is not None
        seq, head_hash = tx.head
        places = {"origin": _as_setting(ledger.url), "destination": _as_setting(target)}
        move = Move(id=secrets.token_hex(8), seq=seq, hash=head_hash, **places)
        if not ledger.is_local:  # This transaction waits for the whole audit.
            tx.db.execute(sa.text("SET LOCAL idle_in_transaction_session_timeout = 0"))
        try:
            aside = _place_for_earlier_copy(tx, target)
            with new_database(target, engines.known_versions()[-1], ledger.clock, aside) as copy:
                dumps.copy(tx.db.connection, copy, half(progress, 0))
                audit.verify(Transaction(Database(copy), tx.now), half(progress, 1))
                mark(Database(copy), move, "copied")
        except Occupied:
            raise LedgerError(
                f"{engines.describe(target)} is taken, and a move never overwrites a ledger or a file. "
                "Name an empty database, or a new file."
            ) from None
        except audit.Broken as broken:
            raise LedgerError(f"Nothing was moved: the copy fails at {broken}. Run `lq audit verify`.") from None
        except FAULTS as error:
            raise LedgerError(
                f"Nothing was moved to {engines.describe(target)}: {cause_of(error)}. "
                "Check the URL, that both databases are up, and that the new one is writable and has room."
            ) from None
        mark(tx.db, move, "retired")
    finish_move(move, url)
    return move, aside


def finish_move(move: Move, url: str) -> None:
    """Put the copy of a retired ledger into use, unless it is already. Raises `Retired` if it is not at `url`."""
    target = sa.make_url(url)
    if (file := engines.file_of(target)) and not file.exists():
        raise Retired(move)
    try:
        with writing_to(target) as db:
            found = last_move(Database(db)) if has_ledger(db) else None
            if found is None or found.id != move.id or found.stage == "retired":
                raise Retired(move)
            if found.stage == "copied":
                mark(Database(db), move, "arrived")
    except FAULTS as error:
        raise LedgerError(
            f"The ledger has moved to {move.destination}, which cannot be used: {cause_of(error)}. "
            "Put that right, and run `lq move-ledger` with the same URL again."
        ) from None


def _as_setting(url: sa.URL) -> str:
    """Unlike `describe`, it keeps options such as the schema. A password shows as ***."""
    secret = [name for name in url.query if "password" in name.lower()]
    return url.set(drivername=url.get_backend_name()).difference_update_query(secret).render_as_string()


def _place_for_earlier_copy(tx: Transaction, target: sa.URL) -> str | None:
    """None if the target is empty. Raises `Occupied` unless it is that, or this same ledger out of use."""
    if file := engines.file_of(target):
        disks.refuse_network_disk(file)
        if file.is_file() and not file.stat().st_size:
            file.unlink()  # A crash can leave the name without its content.
        if not os.path.lexists(file):
            return None
    # Without this, the driver cannot even greet a database in SQL_ASCII.
    with writing_to(target if file else target.update_query_dict({"client_encoding": "utf8"})) as db:
        if not file and db.scalar(sa.text("SHOW server_encoding")) != "UTF8":
            raise LedgerError(
                f"{engines.describe(target)} cannot hold every language. Make one with `createdb -E UTF8 -T template0`."
            )
        if not has_ledger(db):
            return None
        there = Database(db)
        earlier = last_move(there) if sa.inspect(db).has_table("notes") else None
        if earlier is None or earlier.stage == "arrived" or ledger_id(there) != ledger_id(tx.db):
            raise Occupied(target)
    ending = f"{tx.now:%Y%m%d}_{earlier.id[:8]}"
    return f"{file}.retired_{ending}" if file else f"retired_{ending}"


@contextmanager
def _without_runner(ledger: Ledger) -> Iterator[None]:
    """Holds the claim of `lq run`, which on PostgreSQL lapses unless it is renewed."""
    done = Event()

    def keep_renewing() -> None:
        while not done.wait(claims.RENEW_EVERY_SECONDS):
            with suppress(LedgerError):  # Whoever took the claim still cannot write: we have the head.
                renew()

    try:
        with ledger.sole_runner() as renew:
            renewing = Thread(target=keep_renewing)
            renewing.start()
            try:
                yield
            finally:
                done.set()
                renewing.join()
    except AlreadyRunning:
        raise LedgerError("`lq run` or another move is running. Stop it, and run `lq move-ledger` again.") from None
