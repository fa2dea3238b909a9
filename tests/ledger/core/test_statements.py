"""The faster way to run a statement on SQLite gives what SQLAlchemy's own would."""

import pytest
import sqlalchemy as sa

from ledger.core import notes, store
from ledger.core.storage.database import Database
from ledger.core.storage.statements import FastSqlite
from ledger.core.storage.tables import metadata
from ledger.mail.postings import postings
from tests.released.story import lived_through


def test_every_statement_of_a_labs_week_has_the_same_effect_either_way(monkeypatch, tmp_path):
    compared = set()

    class Both(FastSqlite):
        def execute(self, statement, values=None):
            changed = getattr(statement, "table", None)
            tables = [] if statement.is_select else metadata.sorted_tables if changed is None else [changed]

            def outcome(execute):
                rows = [tuple(map(repr, row)) for row in execute(self, statement, values)]
                return rows, [self.connection.exec_driver_sql(f'SELECT * FROM "{each.name}"').all() for each in tables]

            seen = []
            for way in (Database, FastSqlite):
                with self.connection.begin_nested() as trial:
                    seen.append(outcome(way.execute))
                    trial.rollback()
            assert seen[0] == seen[1], statement
            compared.add(statement)
            return super().execute(statement, values)

    monkeypatch.setattr(store, "FastSqlite", Both)
    with lived_through(f"sqlite:///{tmp_path}/labquorum.db"):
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
