import gzip
import json
import re
import shutil
from datetime import date, timedelta
from importlib.util import find_spec
from pathlib import Path

import pytest

from bot.operating.commands import operate
from ledger.booking.requests.card import Booked
from ledger.core.store import Ledger
from ledger.operating.binding import SetPi
from tests.released import RELEASES
from tests.released.story import lived_through
from tests.support.basics import missing
from tests.support.ledgers import DATABASES, LAB, open_story
from tests.support.processes import lq, lq_run
from tests.support.restores import restored
from tests.support.surface import public_names
from tests.support.talk import Talk

each_release = pytest.mark.parametrize("release", RELEASES, ids=lambda folder: folder.name)

# Release 0.1.0 logged these too, but its names.txt does not hold them.
ALSO_LOGGED = {
    "stopped": "",
    "edit_received": "",
    "card_not_rewritten": "",
    "post_not_rewritten": "",
    "card_undeliverable": "",
    "post_undeliverable": "",
    "call_handled": "agent tool user_id outcome code request",
    "model_chose": "model reasoning_effort",
    "model_failed": "model_asked",
    "post_handled": "model reasoning_effort",
}


def goes_on(story):
    """Its open card can be approved, its standing approval still books, and the longer chain verifies."""
    talk, before = Talk(story.ledger, story.url), story.verify().seq
    talk.it_is("Tue 09:00")
    assert isinstance(talk.decide(), Booked)
    talk.ask("sam", "sem", "2027-03-02 09:00-10:00")
    assert talk.reply.outcome == "booked"
    talk.tick("2027-03-01 08:30")
    assert talk.verify().seq > before


def test_there_is_a_release_to_hold_to():
    assert RELEASES[0].name == "0.1.0"


def test_the_next_release_can_be_given_a_ledger_with_every_kind_of_event():
    with lived_through("sqlite://") as story:
        goes_on(story)


@each_release
async def test_its_ledger_opens_whole_verifies_and_goes_on(release, tmp_path):
    (tmp_path / "labquorum.db").write_bytes(gzip.decompress((release / "ledger.db.gz").read_bytes()))
    home = {"LQ_HOME": str(tmp_path)}
    assert (await lq("audit", "verify", **home)).status == 0
    then = [json.loads(line) for line in (release / "bookings.jsonl").read_text().splitlines()]
    now = (await lq("bookings", "--json", **home)).records
    assert [{name: each[name] for name in old} for old, each in zip(then, now, strict=True)] == then
    with open_story(f"sqlite:///{tmp_path}/labquorum.db", create=False) as story:
        goes_on(story)


@each_release
@pytest.mark.parametrize("database", DATABASES)
def test_its_backup_restores_whole(release, database, tmp_path):
    with restored(tmp_path / shutil.copy(release / "backup.lq", tmp_path), database) as story:
        assert len(story.bookings()) == len((release / "bookings.jsonl").read_text().splitlines())
        assert story.verify().seq > 100


@pytest.mark.sandbox_only
async def test_no_public_name_is_gone_no_tool_needs_a_new_argument_and_the_docs_name_each_log_event(idle_lab):
    if find_spec("pydantic_ai") is None:
        missing("the `model` extra")
    names = await public_names(idle_lab)
    page = (Path(__file__).parents[2] / "docs/operating.md").read_text(encoding="utf-8")
    assert {each for each in names if re.fullmatch(r"log \w+", each) and f"`{each[4:]}`" not in page} == set()
    also = {f"log {event} {each}".strip() for event, fields in ALSO_LOGGED.items() for each in ("", *fields.split())}
    for release in RELEASES:
        promised = set((release / "names.txt").read_text().splitlines())
        needed, needed_then = ({each for each in side if each.startswith("needs ")} for side in (names, promised))
        gone = (promised | also) - needed_then - names
        assert not gone, f"gone: {', '.join(sorted(gone))}"
        assert {each for each in needed - needed_then if f"mcp {' '.join(each.split()[1:3])}" in promised} == set()


@each_release
async def test_lq_run_starts_on_its_ledger_and_books(release, idle_lab):
    """Its people are on no server, so the lab moves to this one's channel and PI, as an operator would move it."""
    lab = idle_lab
    lab.ledger.close()
    (lab.home / "labquorum.db").write_bytes(gzip.decompress((release / "ledger.db.gz").read_bytes()))
    instruments = "".join(f'[[instruments]]\nid = "{each.id}"\nname = "{each.name}"\n' for each in LAB.instruments)
    place = f'team = "{lab.site.team["name"]}"\nchannel = "bookings"\npi = "rao"\n'
    (lab.home / "lab.toml").write_text(f'name = "Rao lab"\ntimezone = "Europe/Berlin"\n{place}{instruments}')
    assert (await lq("init", **lab.environment())).status == 0
    lab.ledger = Ledger.open(lab.settings().database_url, lab.clock)
    operate(lab.ledger, SetPi(user=lab.rao.id, username=lab.rao.name))
    lab.edit_lab_file(pi=lab.rao.name)
    before = len(lab.bookings())

    async with lq_run(lab):
        reply = await lab.ask(lab.sam, f"book confocal {date.today() + timedelta(days=400)} 09:00-10:00")
        await lab.rao.click(next(each for each in await lab.cards() if each.request == reply.request), "approve")
        await lab.settled()

    assert len(lab.bookings()) == before + 1
    assert (await lq("audit", "verify", **lab.environment())).status == 0
