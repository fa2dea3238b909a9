"""The faster way to run a statement gives what SQLAlchemy's own would."""

import pytest
import sqlalchemy as sa

from ledger.core import notes, store
from ledger.core.storage.database import Database
from ledger.core.storage.statements import Precompiled
from ledger.core.storage.tables import metadata
from ledger.mail.postings import postings
from tests.released.story import lived_through
from tests.support.ledgers import DATABASES, empty_database


@pytest.mark.parametrize("database", DATABASES)
def test_every_statement_of_a_labs_week_has_the_same_effect_either_way(database, monkeypatch, tmp_path):
    compared = set()

    class Both(Precompiled):
        def execute(self, statement, values=None):
            # PostgreSQL's serial numbers are not rolled back.
            is_numbered = statement.is_insert and statement.table.autoincrement_column is not None
            if (is_numbered and database != "sqlite") or str(statement).startswith("BEGIN"):
                return super().execute(statement, values)
            changed = getattr(statement, "table", None)
            tables = [] if statement.is_select else metadata.sorted_tables if changed is None else [changed]

            def outcome(execute):
                rows = [tuple(map(repr, row)) for row in execute(self, statement, values)]
                return rows, [set(self.connection.exec_driver_sql(f'SELECT * FROM "{it.name}"')) for it in tables]

            seen = []
            for way in (Database, Precompiled):
                with self.connection.begin_nested() as trial:
                    seen.append(outcome(way.execute))
                    trial.rollback()
            assert seen[0] == seen[1], statement
            compared.add(statement)
            return super().execute(statement, values)

    monkeypatch.setattr(store, "Precompiled", Both)
    with empty_database(database, tmp_path) as url, lived_through(url):
        assert len(compared) > 100


def test_an_error_is_sqlalchemys_and_does_not_show_what_people_wrote(story):
    def twice(tx):
        for _ in range(2):
            tx.db.execute(notes.notes.insert(), {"name": "same", "value": "private " + "words"})

    with pytest.raises(sa.exc.IntegrityError) as error:
        story.write(twice)

    assert "private words" not in str(error.value)
    assert "same" not in story.read(notes.read_all)


def test_an_upsert_leaves_alone_what_it_keeps_and_what_it_is_not_given(story):
    def again(tx):
        tx.db.upsert(postings, name="T1", key="first", shows="open", post="p1")
        tx.db.upsert(postings, keeping=("key",), name="T1", key="second", shows="resolved")
        return tuple(tx.db.find(postings, name="T1"))

    assert story.write(again) == ("T1", "first", "resolved", "p1", None, None)


def test_none_matches_no_row_even_one_whose_column_is_empty(story):
    def with_none(tx):
        tx.db.insert(postings, name="T1", key="first", shows="open")
        tx.db.update(postings, {"post": None}, shows="resolved")
        tx.db.delete(postings, post=None)
        return tx.db.select(postings, post=None), tx.db.find(postings, name="T1").shows

    assert story.write(with_none) == ([], "open")
