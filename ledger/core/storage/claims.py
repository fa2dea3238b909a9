"""The claim to be a ledger's one `lq run` on PostgreSQL: an advisory lock, which ends with its session.

A session whose connection was dropped on the way lives on in the server, often for hours, with its locks. So the holder
uses its session every few seconds, and one that has been silent for much longer is taken for dead and ended.
"""

from typing import Any

import sqlalchemy as sa

RENEW_EVERY_SECONDS = 2
DEAD_AFTER_SECONDS = 15

# An advisory lock spans the database, which may hold a ledger in each schema. 19537 is "LQ".
_TAKE = sa.text("SELECT pg_try_advisory_lock(19537, 'head'::regclass::oid::integer)")
_HOLDER = sa.text(
    "SELECT pid, application_name AS name, application_name = current_setting('application_name') AS is_own, "
    "state_change, extract(epoch FROM clock_timestamp() - state_change) AS silent_for "
    "FROM pg_locks JOIN pg_stat_activity USING (pid) "
    "WHERE locktype = 'advisory' AND granted AND classid = 19537 AND objid = 'head'::regclass::oid "
    "AND datname = current_database()"
)
# Its other sessions may hold the chain's head. Each process has a name of its own.
_END = sa.text(
    "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE pid <> pg_backend_pid() "
    "AND (pid = :pid OR (application_name = :name AND application_name LIKE 'labquorum-%'))"
)
_PAUSE = sa.text("SELECT pg_sleep(0.2)")


def take(db: sa.Connection) -> bool:
    """Take or renew the claim. False if a process that is alive has it; finding that out may take some seconds."""
    first_seen = None
    while not _run(db, _TAKE)[0][0]:
        for holder in _run(db, _HOLDER):
            first_seen = first_seen or holder.state_change
            if holder.is_own or (holder.silent_for or 0) > DEAD_AFTER_SECONDS:
                _run(db, _END, pid=holder.pid, name=holder.name)
            elif holder.state_change is None or holder.state_change != first_seen:  # None: another user's.
                return False
        _run(db, _PAUSE)
    return True


def is_held(db: sa.Connection) -> bool:
    return any((holder.silent_for or 0) <= DEAD_AFTER_SECONDS for holder in _run(db, _HOLDER))


def _run(db: sa.Connection, statement: sa.TextClause, **values: object) -> list[sa.Row[Any]]:
    """In a transaction of its own, since the server's list of sessions stands still within one."""
    with db.begin():
        return list(db.execute(statement, values))
