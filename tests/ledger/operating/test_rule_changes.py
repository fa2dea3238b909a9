"""Cards and the lab file both change the rules, and neither undoes the other without a word."""

import asyncio
from contextlib import asynccontextmanager
from datetime import date

import pytest

from bot.operating.lab_file import keep_lab_file_true
from bot.service.service import Service
from config.lab_file import read_lab
from ledger.cards.terms import Replaced
from ledger.core.edits import EditOverridden
from ledger.operating.lab_file import ConfigureLab
from ledger.operating.rule_changes import AddInstrument, CloseLab, ReopenLab, SetLimit, SetQuota
from ledger.people.approvers.tools import NameManager
from tests.support.basics import eventually
from tests.support.ledgers import codes

TEXT = """\
# Ask Dee before you edit this.
name = "Rao lab"
timezone = "Europe/Berlin"
team = "science"
channel = "rao-lab"
pi = "rao"

[[closures]]
from = 2027-03-01  # Painters.

# The old one, by the window.
[[instruments]]
id = "confocal"
name = "Confocal microscope"
max_minutes = 240  # The laser overheats.
horizon_days = 14

[[instruments]]
id = "furnace"
name = "Tube furnace"
exempt_from_closures = true  # Runs unattended.
"""


def longest(minutes):
    return SetLimit(instrument="confocal", limit="max_minutes", value=minutes)


@pytest.fixture
def path(story, tmp_path):
    (path := tmp_path / "lab.toml").write_text(TEXT, encoding="utf-8")
    record(story, path)
    return path


def record(story, path):
    return story.operator(ConfigureLab(lab=read_lab(path)))


def rules(story):
    return story.read(lambda tx: tx.lab)


def edit(path, old, new):
    path.write_text(path.read_text(encoding="utf-8").replace(old, new), encoding="utf-8")


@asynccontextmanager
async def keeping(story, path):
    service = Service(story.ledger, lambda tx, news: None)
    task = asyncio.create_task(keep_lab_file_true(service, path))
    try:
        yield service
    finally:
        task.cancel()
        await asyncio.wait([task])
        service.close()


async def write(story, path, count=1):
    wanted = len(story.events("edit_written")) + count
    async with keeping(story, path):
        await eventually(lambda: len(story.events("edit_written")) == wanted, patience=10)


async def test_every_kind_of_change_reaches_the_file_and_its_comments_stay(story, path):
    orders = (
        longest(120),
        SetLimit(instrument="confocal", limit="horizon_days"),
        SetLimit(instrument="furnace", limit="rate", value="12.35"),
        SetLimit(instrument="confocal", limit="exempt_from_closures", value=1),
        SetLimit(instrument="furnace", limit="exempt_from_closures"),
        CloseLab(first=date(2027, 2, 6), last=date(2027, 2, 9), reason='The "long" weekend'),
        AddInstrument(name="Spectrome\u0300tre"),
        SetQuota(instruments=("confocal",), hours_a_week="7.5", peak=True),
    )
    for order in orders:
        story.by_card(order)
    await write(story, path, len(orders))
    text = path.read_text(encoding="utf-8")
    assert read_lab(path) == rules(story)
    assert all(line in text for line in TEXT.replace("240", "120").replace("true", "false").splitlines() if "#" in line)
    assert "# The old one, by the window.\n[[instruments]]" in text
    assert not record(story, path).changed

    story.by_card(ReopenLab(day=date(2027, 2, 7)))
    story.by_card(ReopenLab(day=date(2027, 3, 1)))
    story.by_card(SetQuota(instruments=("confocal",), peak=True))
    await write(story, path, 3)
    assert (read_lab(path), rules(story).closures, rules(story).quotas) == (rules(story), (), ())
    assert "# The old one, by the window.\n[[instruments]]" in path.read_text(encoding="utf-8")


@pytest.mark.parametrize("values", [[120], [120, 60], [120, None, 60]])
async def test_a_file_that_has_not_caught_up_undoes_no_card(story, path, values):
    for each in values:
        story.by_card(longest(each))
    edit(path, "Tube furnace", "Tube oven")
    assert record(story, path).overridden == ()
    assert (rules(story).instruments[0].max_minutes, rules(story).instruments[1].name) == (values[-1], "Tube oven")
    await write(story, path)
    assert read_lab(path) == rules(story)


async def test_the_pi_hears_when_the_file_changes_a_card_back(story, path):
    story.by_card(longest(120))
    await write(story, path)
    edit(path, "120", "240")
    heard = story.listen()
    assert [each.card for each in record(story, path).overridden] == ["A1"]
    assert ([(who, type(view)) for who, view in heard], rules(story)) == ([("rao", EditOverridden)], read_lab(path))


async def test_a_card_overwrites_no_edit_that_is_not_recorded_yet(story, path):
    edit(path, "240", "180")
    story.by_card(longest(120))
    async with keeping(story, path) as service:
        assert "is not recorded yet" in await eventually(lambda: service.health.notes.get("lab file"))
    assert path.read_text(encoding="utf-8") == TEXT.replace("240", "180")
    assert [each.card for each in record(story, path).overridden] == ["A1"]


def test_a_closure_lists_its_bookings_cancels_none_and_spares_what_is_exempt(story, path):
    story.book("ana", "furnace", "Tue 09:00-10:00")
    card = story.desk(CloseLab(first=date(2027, 1, 5))).card
    unseen = story.book("ben", "confocal", "Tue 09:00-10:00")
    newer = story.answer(story.click(card))
    assert isinstance(newer, Replaced)
    heard = story.listen()
    story.answer(story.click(newer.card))
    assert {who: [each.name for each in view.affected] for who, view in heard} == {"ben": [unseen], "rao": [unseen]}
    assert len(story.bookings()) == 2
    assert codes(story.ask("ana", "confocal", "Tue 14:00-15:00")) == ["closed"]
    story.book("ana", "furnace", "Tue 14:00-15:00")


def test_two_cards_cannot_put_the_shortest_above_the_longest(story):
    card = story.desk(SetLimit(instrument="confocal", limit="min_minutes", value=120)).card
    story.by_card(longest(60))
    assert story.answer(story.click(card)).code == "bad_number"


def test_only_the_pi_changes_a_rule(story):
    story.by_card(NameManager(username="dee", instrument="confocal"))
    assert story.desk(longest(60), by="dee").code == "not_owner"
