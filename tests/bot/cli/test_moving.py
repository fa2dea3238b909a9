"""`lq move-ledger` loses nothing, and never leaves two ledgers in use."""

import sys
from unittest.mock import patch

import pytest
import sqlalchemy as sa

from bot.cli import main
from config.env_file import variable
from config.settings import in_environment, load_settings
from ledger.audit import moving
from ledger.core.errors import LedgerError
from ledger.core.store import Ledger
from ledger.mail import outbox
from tests.bot.cli.test_backups import fill, rows
from tests.support.ledgers import DATABASES, empty_database, open_story
from tests.support.postgres import fresh_schema
from tests.support.processes import Finished, lq

DEFAULT = "sqlite:///labquorum.db"


@pytest.fixture
def story(tmp_path, monkeypatch):
    for name in in_environment():
        monkeypatch.delenv(variable(name))
    monkeypatch.setenv("LQ_HOME", str(tmp_path))
    monkeypatch.setattr("config.logs.set_up_logging", lambda *settings: None)
    with open_story(load_settings().database_url) as opened:
        fill(opened)
        yield opened


@pytest.fixture
def move(monkeypatch, capsys):
    def run(url):
        monkeypatch.setattr(sys, "argv", ["lq", "move-ledger", url])
        with patch.object(sys.stdout, "close"), pytest.raises(SystemExit) as ended:
            main()
        return Finished(ended.value.code, *capsys.readouterr())

    return run


def current():
    return open_story(load_settings().database_url, create=False)


def contents(story):
    found = rows(story)
    own = {"notes": "move", "table_stamps": "notes"}  # The move's own note, and the stamp that it changes.
    return found | {table: {each for each in found[table] if each.name != name} for table, name in own.items()}


def send_one(tx):
    """Returns the number that it had."""
    outbox.add(tx, outbox.Outgoing(to=outbox.Address(bot="desk", reader="id-rao"), text="", props={}))
    outbox.remove(tx, newest := outbox.waiting(tx)[-1])
    return newest.number


async def test_a_card_from_before_the_move_is_clicked_after_it(lab):
    reply, card = await lab.request()
    feed = await lab.feed_of(lab.sam)
    with fresh_schema() as url:
        assert "`lq run`" in (await lq("move-ledger", stdin=url, **lab.environment())).complaint()
        await lab.stop()
        meanwhile = await lab.ana.post(lab.channel, f"@{lab.labops.name} mine")
        moved = await lq("move-ledger", stdin=url, **lab.environment())
        assert (moved.status, moved.err) == (0, "")
        assert "***" in moved.out

        lab.ledger.close()
        lab.ledger, lab.options["database_url"] = Ledger.open(url, lab.clock), url
        await lab.start()
        await lab.rao.click(card, "approve")
        assert [each.request for each in lab.bookings()] == [reply.request]
        assert (await lab.only_reply_to(meanwhile)).outcome == "info"
        assert (await lab.status_of(feed), lab.events("restored")) == (200, [])
        await lab.stop()


@pytest.mark.parametrize("kind", DATABASES)
def test_there_and_back_and_there_again_keeps_every_row_and_serial_number(story, move, tmp_path, kind):
    number, before = story.write(send_one), contents(story)
    with empty_database(kind, tmp_path) as url:
        for place in (url, DEFAULT, url):
            with current() as old:
                assert move(place).status == 0
                with pytest.raises(LedgerError, match="has moved to"):
                    old.write(send_one)
            with current() as new:
                assert contents(new) == before
                assert new.write(send_one) == (number := number + 1)
    assert len(list(tmp_path.glob("labquorum.db.retired_*"))) == 1
    with pytest.raises(LedgerError, match=r"has moved to .*LQ_DATABASE_URL"):
        Ledger.open(story.url, story.clock, create=True)


@pytest.mark.parametrize("kind", DATABASES)
@pytest.mark.parametrize(("before", "in_use"), [("copied", 1), ("retired", 1), ("arrived", 0)])
def test_an_interrupted_move_leaves_no_second_ledger_and_can_be_repeated(story, move, tmp_path, kind, before, in_use):
    def mark(db, move, stage, real=moving.mark):
        real(db, move, stage)
        if stage == before:
            raise KeyboardInterrupt

    expected = contents(story)
    with empty_database(kind, tmp_path) as url:
        with patch.object(moving, "mark", mark):
            assert move(url).status != 0
        with pytest.raises(LedgerError, match=r"no ledger|interrupted"):
            Ledger.open(url, story.clock)
        if in_use:
            story.write(send_one)
        else:
            assert "has moved to" in move("sqlite:///elsewhere.db").complaint()
        assert move(url).status == 0
        with current() as new:
            assert contents(new) == expected


def test_a_setting_from_the_environment_is_left_to_the_operator(story, move, tmp_path, monkeypatch):
    monkeypatch.setenv("LQ_DATABASE_URL", DEFAULT)
    for _ in range(2):
        assert move("sqlite:///new.db").out.endswith(f"set LQ_DATABASE_URL=sqlite:///{tmp_path}/new.db\n")
    assert not (tmp_path / ".env").exists()


def test_each_mistake_gets_one_line_and_moves_nothing(story, move, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "psycopg", None)
    (tmp_path / "notes.txt").write_text("Not a database.")
    with open_story(f"sqlite:///{tmp_path}/other.db"):
        for url, says in {
            DEFAULT: "already",
            "postgresql:/lab:hunter2": "not a database URL",
            "postgresql://lab:hunter2@/lab": "`postgres` extra",
            "sqlite:///other.db": "never overwrites",
            "sqlite:///notes.txt": "not a database",
        }.items():
            assert says in (said := move(url).complaint())
            assert "hunter2" not in said
    story.by_hand("UPDATE bookings SET holder_name = 'ana'")
    assert "table bookings" in move("sqlite:///new.db").complaint()
    assert not any((tmp_path / name).exists() for name in ("new.db", ".env"))
    story.write(send_one)


def test_a_wrong_password_is_not_repeated(story, move):
    with fresh_schema() as url:
        said = move(sa.make_url(url).set(password="hunter2").render_as_string(hide_password=False)).complaint()
    assert "password authentication failed" in said
    assert "hunter2" not in said
