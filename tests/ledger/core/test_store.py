"""Opening a ledger, its schema, and being its only runner."""

import os
import pkgutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from importlib import import_module
from threading import Barrier, Event

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

import ledger
from ledger.audit import chain as audit
from ledger.booking.requests.tools import ProposeBooking
from ledger.core.callers import Role
from ledger.core.errors import LedgerError, StorageFault
from ledger.core.storage.engines import make_engine, migrate
from ledger.core.storage.tables import metadata
from ledger.core.store import Ledger
from ledger.gate import perform
from tests.support.basics import PATIENCE, Clock, eventually
from tests.support.ledgers import between, caller, empty_database, open_story


@pytest.fixture
def whole_metadata():
    """Tables join the metadata as their modules are imported."""
    for module in pkgutil.walk_packages(ledger.__path__, "ledger."):
        if ".migrations" not in module.name:
            import_module(module.name)
    return metadata


def test_the_migrations_build_what_the_code_declares(story, whole_metadata):
    with story.ledger.read() as tx:
        context = MigrationContext.configure(tx.db.connection, opts={"compare_server_default": True})
        assert compare_metadata(context, whole_metadata) == []
        # Alembic does not compare primary keys.
        for table in whole_metadata.sorted_tables:
            keys = sa.inspect(tx.db.connection).get_pk_constraint(table.name)["constrained_columns"]
            assert keys == table.primary_key.columns.keys(), table.name


@pytest.mark.parametrize("create", [False, True])
def test_a_newer_schema_is_refused_and_left_alone(story, create):
    story.by_hand("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(LedgerError, match=r"newer LabQuorum\. Upgrade"):
        Ledger.open(story.url, Clock(), create=create)
    assert story.read(lambda tx: tx.db.scalar(sa.text("SELECT version_num FROM alembic_version"))) == "9999"


def test_only_init_makes_a_ledger(url, tmp_path):
    with pytest.raises(LedgerError, match=r"There is no ledger at .* Run `lq init`"):
        Ledger.open(url, Clock())
    assert list(tmp_path.iterdir()) == []


def test_creating_it_again_loses_nothing(story):
    story.book("ana", "confocal", "Tue 14:00-15:00")
    with story.nothing_recorded(), open_story(story.url) as again:
        assert len(again.bookings()) == 1


def test_several_may_create_it_at_once(url):
    barrier = Barrier(4)

    def create(_):
        barrier.wait(PATIENCE)
        with open_story(url) as story:
            return story.verify().seq

    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(create, range(4))) == [2] * 4


@pytest.mark.parametrize("database", ["postgresql"])
async def test_a_migration_under_way_is_waited_for_and_not_repeated(url):
    engine = make_engine(sa.make_url(url))
    blocked_by_us = sa.text("SELECT count(*) FROM pg_locks WHERE pg_backend_pid() = ANY(pg_blocking_pids(pid))")
    with ThreadPoolExecutor(1) as threads, engine.begin() as db:
        migrate(db)
        second = threads.submit(Ledger.open, url, Clock(), create=True)
        await eventually(lambda: db.scalar(blocked_by_us), "the second to wait")
    engine.dispose()
    with second.result() as opened, opened.read() as tx:
        assert audit.verify(tx).seq == 0


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions")
def test_the_file_is_its_owners_alone(tmp_path):
    with open_story(f"sqlite:///{tmp_path}/lab.db"):
        assert {path.stat().st_mode & 0o777 for path in tmp_path.iterdir()} == {0o600}


def test_a_file_that_is_no_database_is_named_and_kept(tmp_path):
    (path := tmp_path / "lab.db").write_text("minutes of the group meeting\n" * 100)
    with pytest.raises(StorageFault, match=r"lab\.db is damaged: file is not a database\. Move it away"):
        Ledger.open(f"sqlite:///{path}", Clock(), create=True)
    assert path.read_text() == "minutes of the group meeting\n" * 100


def test_a_write_that_fails_halfway_leaves_nothing(story):
    def halfway(tx):
        perform(tx, caller(Role.PROPOSER, "ana"), ProposeBooking(instrument="furnace", **between("Tue 09:00-10:00")))
        raise ZeroDivisionError

    with story.nothing_recorded(), pytest.raises(ZeroDivisionError):
        story.write(halfway)
    assert (story.request("R1"), story.open_cards()) == (None, [])


def test_without_its_head_nothing_is_written(story):
    story.by_hand("DELETE FROM head")
    with pytest.raises(LedgerError, match="lq audit verify"):
        story.ask("ana", "furnace", "Tue 09:00-10:00")


@contextmanager
def running(ledger):
    """It holds the claim and keeps renewing it, as `lq run` does."""
    ended = Event()

    def keep(renew):
        while not ended.wait(0.05):
            renew()

    with ledger.sole_runner() as renew, ThreadPoolExecutor(1) as pool:
        renewing = pool.submit(keep, renew)
        try:
            yield
        finally:
            ended.set()
        renewing.result()


def test_a_second_runner_is_refused_until_the_first_has_stopped(story):
    with open_story(story.url, create=False) as other:
        with running(story.ledger):
            with pytest.raises(LedgerError, match="Another `lq run` is using"), other.ledger.sole_runner():
                pass
            assert other.pending("ana", "furnace", "Tue 09:00-10:00") == "R1"  # Commands may still write.
        with other.ledger.sole_runner():
            pass


def test_two_labs_side_by_side_each_have_a_runner(story, database, tmp_path):
    with story.ledger.sole_runner(), empty_database(database, tmp_path) as url, open_story(url) as other:
        assert (story.ledger.is_claimed(), other.ledger.is_claimed()) == (True, False)
        with other.ledger.sole_runner():
            assert (story.ledger.is_claimed(), other.ledger.is_claimed()) == (True, True)


@pytest.mark.parametrize("database", ["postgresql"])
def test_a_claim_lost_with_its_connection_is_renewed_unless_another_took_it(story):
    def cut_the_claim():
        holder = "SELECT pid FROM pg_locks WHERE locktype = 'advisory' AND objid = 'head'::regclass"
        story.by_hand(f"SELECT pg_terminate_backend(({holder}), {PATIENCE * 1000})")
        with pytest.raises(StorageFault):
            renew()

    with open_story(story.url, create=False) as other, story.ledger.sole_runner() as renew:
        cut_the_claim()
        renew()
        assert other.ledger.is_claimed()
        cut_the_claim()
        with running(other.ledger), pytest.raises(LedgerError, match="Another `lq run`"):
            renew()
