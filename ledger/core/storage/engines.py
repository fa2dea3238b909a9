"""Engines for SQLite and PostgreSQL that behave alike, and the migrations that keep their schema current."""

import secrets
import threading
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from sqlalchemy.pool import StaticPool

from ledger.core.errors import LedgerError
from ledger.core.storage.database import LOCK_WAIT_SECONDS

MIGRATIONS = Path(__file__).with_name("migrations")

# Before the first migration there is no head to lock. Alembic also keeps its context in a global.
_LOCK_SCHEMA = sa.text("SELECT pg_advisory_xact_lock(19538, hashtext(current_schema()))")
_ALEMBIC = threading.Lock()


def file_of(url: sa.URL) -> Path | None:
    return Path(url.database) if url.get_backend_name() == "sqlite" and url.database else None


def describe(url: sa.URL) -> str:
    """Where the ledger is, fit for a message."""
    return str(file_of(url) or url.set(drivername=url.get_backend_name(), query={}).render_as_string())


def make_engine(url: sa.URL) -> sa.Engine:
    # Parameters hold what people wrote, which must not end up in an error message.
    if url.get_backend_name() != "sqlite":
        try:
            options = {"connect_timeout": 5, "keepalives_idle": 20, "tcp_user_timeout": 30_000}
            name = {"application_name": f"labquorum-{secrets.token_hex(8)}"}  # See `claims`.
            # Whatever the server's default: a writer that waited for the head must see what was written meanwhile.
            return sa.create_engine(
                url,
                hide_parameters=True,
                pool_pre_ping=True,
                connect_args=options | name,
                isolation_level="READ COMMITTED",
                paramstyle="format",  # By place, like SQLite's. See `statements`.
            )
        except ModuleNotFoundError as error:
            raise LedgerError("PostgreSQL needs LabQuorum's `postgres` extra: install it with `[postgres]`.") from error
    pool: dict[str, Any] = {"pool_use_lifo": True} if url.database else {"poolclass": StaticPool}
    arguments = {"timeout": LOCK_WAIT_SECONDS, "isolation_level": None, "check_same_thread": False}
    engine = sa.create_engine(url, hide_parameters=True, connect_args=arguments, **pool)
    sa.event.listen(engine, "connect", _set_up)
    return engine


def for_reading(engine: sa.Engine) -> sa.Engine:
    """Each of its transactions sees one snapshot, as those of SQLite do anyway."""
    if engine.dialect.name == "sqlite":
        return engine
    return engine.execution_options(isolation_level="REPEATABLE READ", postgresql_readonly=True)


def _set_up(connection: Any, record: object) -> None:
    connection.execute("PRAGMA journal_mode=WAL")
    connection.execute("PRAGMA synchronous=FULL")
    connection.execute("PRAGMA cache_size=-1000")  # KiB. Each write of another connection empties it anyway.


def known_versions() -> list[str]:
    return sorted(path.name.split("_")[0] for path in (MIGRATIONS / "versions").glob("[0-9]*.py"))


def schema_version(db: sa.Connection) -> str | None:
    if not sa.inspect(db).has_table("alembic_version"):
        return None
    version: str | None = db.scalar(sa.text("SELECT version_num FROM alembic_version"))
    return version


def migrate(db: sa.Connection, target: str = "head") -> None:
    # Alembic is slow to import, and seldom needed.
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": db})
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    if db.dialect.name != "sqlite":
        db.execute(_LOCK_SCHEMA)
    with _ALEMBIC:
        command.upgrade(config, target)
