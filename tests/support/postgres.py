"""PostgreSQL for tests: a schema of one's own on a throw-away server, and a private server to stop and start.

`python -m tests.support.postgres COMMAND...` runs the command with LQ_TEST_POSTGRES_URL set to a fresh server.
Its `fsync` is off, unless `--durable` comes first.
"""

import os
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import sqlalchemy as sa

from tests.support.basics import missing

VARIABLE = "LQ_TEST_POSTGRES_URL"
PROGRAMS = "PostgreSQL's initdb and pg_ctl (on Debian: apt install postgresql)"


def with_driver(url):
    return sa.make_url(url).set(drivername="postgresql+psycopg")


@cache
def _admin(url):
    return sa.create_engine(with_driver(url), isolation_level="AUTOCOMMIT", pool_pre_ping=True)


@contextmanager
def fresh_schema():
    """The URL of an empty schema on the server in LQ_TEST_POSTGRES_URL. It is dropped afterwards."""
    url = os.environ.get(VARIABLE) or missing(f"a throw-away PostgreSQL server in {VARIABLE}")
    name = f"lq_test_{secrets.token_hex(8)}"
    with _admin(url).connect() as db:
        db.exec_driver_sql(f"CREATE SCHEMA {name}")
    try:
        own = with_driver(url).update_query_dict({"options": f"-csearch_path={name}"})
        yield own.render_as_string(hide_password=False)
    finally:
        with _admin(url).connect() as db:
            db.exec_driver_sql(f"DROP SCHEMA {name} CASCADE")


def find_programs():
    """The folder that holds initdb and pg_ctl, or None. Debian keeps them off the PATH."""
    on_path = shutil.which("initdb")
    debian = sorted(Path("/usr/lib/postgresql").glob("[0-9]*/bin"), key=lambda path: -float(path.parent.name))
    folders = [Path(on_path).resolve().parent, *debian] if on_path else debian
    return next((each for each in folders if (each / "initdb").exists() and (each / "pg_ctl").exists()), None)


class Cluster:
    """A server on a loopback port, which it keeps across a restart."""

    def __init__(self, programs, folder, durable):
        self._programs, self._folder = programs, folder
        # PostgreSQL refuses to run as root.
        self._as = {"user": "postgres", "group": "postgres", "extra_groups": []} if os.geteuid() == 0 else {}
        if self._as:
            shutil.chown(folder, "postgres", "postgres")
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        password = secrets.token_hex(16)
        self.url = f"postgresql+psycopg://postgres:{password}@127.0.0.1:{self.port}/postgres"
        (folder / "password").write_text(password)
        (folder / "password").chmod(0o644)  # Only the server's user can enter the folder.
        self._run("initdb", "-U", "postgres", "-A", "md5", "--pwfile=password", "-E", "UTF8", "--no-locale", "-N")
        with (folder / "data" / "postgresql.conf").open("a") as settings:
            settings.write(
                f"listen_addresses = '127.0.0.1'\nport = {self.port}\nunix_socket_directories = ''\n"
                f"max_connections = 200\nfsync = {durable}\n"
            )

    @property
    def running(self):
        return (self._folder / "data" / "postmaster.pid").exists()

    def start(self):
        self._run("pg_ctl", "start", "--wait", "--log=log")

    def stop(self, mode="fast"):
        self._run("pg_ctl", "stop", "--wait", f"--mode={mode}")

    def restart(self, mode="fast"):
        self.stop(mode)
        self.start()

    def _run(self, program, *arguments):
        command = [self._programs / program, *arguments, "-D", self._folder / "data"]
        done = subprocess.run(command, cwd=self._folder, capture_output=True, text=True, **self._as)
        if done.returncode:
            log = self._folder / "log"
            raise RuntimeError(f"{program} failed:\n{done.stderr}{log.read_text() if log.exists() else ''}")


@contextmanager
def private_cluster(*, durable=False):
    """A running `Cluster` that nobody else uses. It is stopped and deleted afterwards."""
    programs = find_programs() or missing(PROGRAMS)
    # Not under pytest's folder, which the user postgres cannot enter.
    with tempfile.TemporaryDirectory(prefix="labquorum-postgres-") as folder:
        cluster = Cluster(programs, Path(folder), durable)
        try:
            cluster.start()
            yield cluster
        finally:
            if cluster.running:
                cluster.stop()


def main(command):
    if durable := command[:1] == ["--durable"]:
        command = command[1:]
    if not command:
        print("usage: python -m tests.support.postgres [--durable] COMMAND...", file=sys.stderr)
        return 2
    if find_programs() is None:
        return f"This needs {PROGRAMS}."
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))  # So that the server is stopped then too.
    with private_cluster(durable=durable) as cluster:
        try:
            return subprocess.run(command, env=os.environ | {VARIABLE: cluster.url}).returncode
        except FileNotFoundError:
            return f"There is no command {command[0]}."


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
