"""A backup is whole or refused, and restores into either database."""

import gzip
import json
import shutil
import stat
from pathlib import Path

import pytest
import sqlalchemy as sa

from bot.operating.restoring import restore_ledger
from ledger.audit.chain import Broken
from ledger.cards.state import CardIssued, Subject
from ledger.cards.terms import CardIsClosed
from ledger.core.errors import LedgerError
from ledger.core.storage import backup_file, engines
from ledger.core.storage.tables import metadata
from ledger.core.values import UserText
from ledger.mail import inbox, outbox
from ledger.mail.inbox import Incoming
from ledger.operating.restore.tools import RecordRestore
from ledger.people.roster.names import Person, note_person
from tests.support.ledgers import DATABASES, empty_database, open_story
from tests.support.processes import lq
from tests.support.restores import back_up, restored

AWKWARD = '细胞 "x"\n\\ \u2028 🧪'
LATER_SCHEMA = """
import sqlalchemy as sa
from alembic import op
revision, down_revision = "9000", "{last}"
def upgrade():
    op.create_table("pictures", sa.Column("name", sa.Text, primary_key=True), sa.Column("image", sa.LargeBinary))
    op.execute("INSERT INTO pictures (name) SELECT username FROM people")
"""


def post(name):
    return Incoming(name, "id-sam", "id-lab", None, "", UserText(AWKWARD), 1_800_000_000_000, edited=True)


def fill(story):
    story.book("sam", "confocal", "Tue 09:00-10:00", purpose=UserText(AWKWARD))
    story.train("ana")
    story.write(lambda tx: note_person(tx, Person("id-sam", "sam", None, "zh")))
    story.write(lambda tx: inbox.store(tx, post("first")))
    story.write(lambda tx: inbox.mark_handled(tx, post("first"), "info", None, counted=True))
    outgoing = outbox.Outgoing(to=outbox.Address(bot="desk", reader="id-rao"), text=AWKWARD, props={})
    story.write(lambda tx: outbox.add(tx, outgoing))


def rows(story):
    return story.read(lambda tx: {name: set(tx.db.execute(table.select())) for name, table in metadata.tables.items()})


@pytest.fixture
def story(tmp_path):
    with empty_database("sqlite", tmp_path) as url, open_story(url) as opened:
        fill(opened)
        yield opened


@pytest.fixture
def file(story, tmp_path):
    return back_up(story.ledger, tmp_path / "backup")


@pytest.mark.parametrize("target", DATABASES)
@pytest.mark.parametrize("source", DATABASES)
def test_a_backup_from_one_database_restores_into_either(source, target, tmp_path):
    with empty_database(source, tmp_path) as url, open_story(url) as story:
        fill(story)
        before, file = rows(story), back_up(story.ledger, tmp_path / "backup")
    with restored(file, target) as again:
        after = rows(again)
        assert {name for name in before if before[name] != after[name]} == {"events", "head", "counters", "restores"}
        assert (before["events"] < after["events"], again.events()[-1]["type"]) == (True, "restored")
        # Tables that number their own rows go on from the last.
        assert again.write(lambda tx: inbox.store(tx, post("second")))
        again.write(lambda tx: outbox.add(tx, outbox.waiting(tx)[0].outgoing))
        again.book("ana", "sem", "Tue 09:00-10:00")
        again.verify()


@pytest.mark.parametrize("kind", DATABASES)
def test_a_backup_is_one_snapshot_though_others_write(kind, tmp_path):
    with empty_database(kind, tmp_path) as url, open_story(url) as story:
        fill(story)
        before, hours = story.booked(), iter(range(48))

        def write_meanwhile(done, total):
            day, hour = divmod(next(hours), 24)
            story.book("ana", "furnace", f"{('Wed', 'Thu')[day]} {hour:02}:00-{hour:02}:30")

        file = back_up(story.ledger, tmp_path / "backup", progress=write_meanwhile)
        assert len(story.booked()) > len(before) + 5
    with restored(file) as again:
        assert again.booked() == before


def test_a_backup_is_private_and_replaces_only_a_backup_when_told_to(story, file):
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    story.book("ana", "furnace", "Tue 09:00-10:00")
    with pytest.raises(LedgerError, match="--overwrite"):
        back_up(story.ledger, file)
    assert backup_file.check(file).events < story.verify().seq
    assert backup_file.check(back_up(story.ledger, file, overwrite=True)).events == story.verify().seq
    with pytest.raises(LedgerError, match="is not a backup"):
        back_up(story.ledger, Path(story.ledger.location), overwrite=True)
    with pytest.raises(LedgerError, match="folder that exists"):
        back_up(story.ledger, file.parent / "nowhere" / "backup")


def test_a_ledger_that_fails_its_audit_does_not_replace_a_good_backup(story, file, tmp_path):
    good, names = file.read_bytes(), set(tmp_path.iterdir())
    story.by_hand("DELETE FROM cards")
    with pytest.raises(Broken):
        back_up(story.ledger, file, overwrite=True)
    assert (file.read_bytes(), set(tmp_path.iterdir())) == (good, names)


@pytest.mark.parametrize("name", ["absent", "."])
def test_a_backup_that_cannot_be_read_names_the_fix(tmp_path, name):
    with pytest.raises(LedgerError, match=r"cannot be read: .*Name a file"):
        restore_ledger(tmp_path / name, f"sqlite:///{tmp_path}/labquorum.db")


def repacked(change):
    return lambda raw: gzip.compress(change(gzip.decompress(raw)))


@pytest.mark.parametrize(
    ("damage", "says"),
    [
        (lambda raw: b"", "not a backup"),
        (lambda raw: b"SQLite format 3\0", "not a backup"),
        (lambda raw: raw[: len(raw) // 2], "damaged"),
        (lambda raw: raw[:-1], "damaged"),
        (lambda raw: raw + raw, "damaged"),
        (lambda raw: raw[:900] + bytes([raw[900] ^ 1]) + raw[901:], "damaged"),
        (repacked(lambda text: b"".join(text.splitlines(keepends=True)[:-1])), "damaged"),
        (repacked(lambda text: text.replace(b'"zh"', b'"en"')), "damaged"),
        (repacked(lambda text: text.replace(b'"version":1', b'"version":2', 1)), "newer LabQuorum"),
    ],
)
def test_a_damaged_backup_is_refused_and_leaves_nothing(file, tmp_path, damage, says):
    file.write_bytes(damage(file.read_bytes()))
    with pytest.raises(LedgerError, match=says):
        restore_ledger(file, f"sqlite:///{tmp_path}/new/labquorum.db")
    assert not (tmp_path / "new").exists()


@pytest.mark.parametrize("kind", DATABASES)
def test_an_edited_backup_with_a_right_checksum_fails_the_audit_and_leaves_nothing(file, tmp_path, kind):
    with (edited := tmp_path / "edited").open("wb") as out:
        backup_file.write(out, backup_file.check(file), (b for b in backup_file.batches(file) if b.table != "cards"))
    with empty_database(kind, tmp_path) as url:
        names = set(tmp_path.iterdir())
        with pytest.raises(LedgerError, match=r"fails its audit .*table cards"):
            restore_ledger(edited, url)
        assert set(tmp_path.iterdir()) == names
        restore_ledger(file, url)
        with pytest.raises(LedgerError, match="never overwrites"):
            restore_ledger(file, url)


def test_a_ledger_that_was_moved_away_neither_runs_on_nor_leaks_its_log_into_the_new_one(story, file, tmp_path):
    path, before = Path(story.ledger.location), story.booked()
    story.book("ana", "furnace", "Tue 09:00-10:00")
    log = Path(f"{path}-wal").read_bytes()
    with story.ledger.sole_runner():
        story.ledger.close()
        path.unlink()
        with pytest.raises(LedgerError, match="Another `lq run`"):
            restore_ledger(file, story.url)
    Path(f"{path}-wal").write_bytes(log)
    restore_ledger(file, story.url)
    assert (story.booked(), len(story.events("restored"))) == (before, 1)
    assert [each.read_bytes() for each in tmp_path.glob("*-wal.before-*")] == [log]


@pytest.mark.parametrize("kind", DATABASES)
def test_a_later_release_migrates_an_old_backup_and_backs_up_its_new_table(file, tmp_path, monkeypatch, kind):
    later = shutil.copytree(engines.MIGRATIONS, tmp_path / "migrations")
    (later / "versions" / "9000_pictures.py").write_text(LATER_SCHEMA.format(last=engines.known_versions()[-1]))
    with monkeypatch.context() as release:
        release.setattr(engines, "MIGRATIONS", later)
        with restored(file, kind) as again:
            again.by_hand("UPDATE pictures SET image = :image", image=b"\x89\0\xff")
            newer = back_up(again.ledger, tmp_path / "newer")
        with restored(newer, kind) as again:
            assert again.read(lambda tx: tx.db.execute(sa.text("SELECT * FROM pictures"))) == [("sam", b"\x89\0\xff")]
    with pytest.raises(LedgerError, match="newer LabQuorum"), restored(newer):
        pass


def test_open_cards_are_replaced_and_every_counter_skips(story, tmp_path):
    request = story.pending("ana", "furnace", "Tue 09:00-10:00")
    old = story.card(story.card_for(request))
    click, typed = story.click(old.handle), story.typed(old.handle)
    with restored(back_up(story.ledger, tmp_path / "backup")) as again:
        (new,) = again.open_cards()
        assert (new.subject, new.addressee, int(new.handle[1:]) > 1000) == (old.subject, old.addressee, True)
        assert [type(again.answer(each)) for each in (click, typed)] == [CardIsClosed] * 2
        assert all(again.read(lambda tx, prefix=prefix: tx.last_number(prefix)) >= 1000 for prefix in "RG")


def test_cards_of_other_kinds_and_counters_of_other_shapes_are_covered(story):
    grant = Subject(kind="grant", id="G1", revision=1, hash="0" * 64)
    story.record(CardIssued(card="A50", addressee="id-deputy", subject=grant, at=story.clock()))
    story.by_hand("INSERT INTO counters VALUES ('T:optics', 4321)")
    story.operator(RecordRestore(backup_at=story.clock(), restored_at=1))
    assert [(card.handle, card.addressee, card.subject) for card in story.open_cards()] == [
        ("A2001", "id-deputy", grant)
    ]
    assert story.read(lambda tx: tx.last_number("T:optics")) == 6000


async def test_the_commands_move_a_lab_to_a_new_folder(tmp_path):
    old, new, file = {"LQ_HOME": str(tmp_path / "old")}, {"LQ_HOME": str(tmp_path / "new")}, tmp_path / "backup"
    (tmp_path / "old").mkdir()
    await lq("init", **old)
    saved = await lq("backup", file, **old)
    assert str(tmp_path / "old" / "labquorum.key") in saved.out
    assert json.loads(gzip.decompress(file.read_bytes()).splitlines()[0])["version"] == 1
    assert "Put your copy of the signing key" in (await lq("restore", file, **new)).out
    assert (tmp_path / "new" / "lab.toml").read_bytes() == (tmp_path / "old" / "lab.toml").read_bytes()
    assert stat.S_IMODE((tmp_path / "new" / "labquorum.db").stat().st_mode) == 0o600
    assert (await lq("audit", "verify", **new)).status == 0
    assert "never overwrites" in (await lq("restore", file, **new)).complaint()
