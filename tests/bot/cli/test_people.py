"""A lab without Mattermost: its roster, its agents, and `lq run`."""

from datetime import UTC, datetime

import pytest

from ledger.mail import outbox
from tests.support.alone import Alone
from tests.support.basics import eventually
from tests.support.processes import lq


@pytest.fixture
def alone(idle_lab):
    return Alone(idle_lab)


async def test_the_roster_is_kept_by_hand_and_has_the_pi_from_the_start(alone):
    assert await alone.roster() == {"boss": "member"}
    for words, said in (
        ("add @Sam", "Added @sam"),
        ("add sam", "already"),
        ("remove sam", "former"),
        ("remove sam", "already"),
    ):
        assert said in (await alone.does("person", *words.split())).out
    assert await alone.roster() == {"boss": "member", "sam": "former"}
    assert "is back" in (await alone.does("person", "add", "sam")).out

    assert "not on the roster" in (await alone.lq("person", "remove", "zed")).complaint()
    assert "lq pi set" in (await alone.lq("person", "remove", "boss")).complaint()
    assert "lq person add zed" in (await alone.lq("pi", "set", "zed")).complaint()
    await alone.does("pi", "set", "sam")
    await alone.does("person", "remove", "boss")
    assert await alone.roster() == {"boss": "former", "sam": "member"}
    await alone.does("audit", "verify")


async def test_agents_work_timers_run_and_no_post_piles_up(alone):
    lab = alone.lab
    lab.clock.now = datetime(2040, 1, 2, 15, tzinfo=UTC)  # After the commands' own clock.
    wanted = {"instrument": "INS-02", "start": "2040-01-03T14:00", "end": "2040-01-03T15:00"}
    await alone.does("person", "add", "sam")
    await alone.does("project", "add", "cache", "--owner", "sam")
    helper = await alone.agent("helper", "--profile", "proposer", "--for", "sam")
    author, reviewer = [await alone.agent(name, "--profile", "hub", "--project", "cache") for name in ("one", "two")]
    await lab.start()

    assert (await helper.do("propose_booking", **wanted))["outcome"] == "pending"
    topic = await author.proposes()
    assert (await reviewer.reviews(topic))["standing"]["state"] == "reviewed"
    await alone.does("person", "remove", "sam")
    assert (await helper.call("lab_state"))["code"] == "not_member"
    lab.clock.advance(days=2)
    await eventually(lambda: lab.events("lapsed"))
    assert lab.read(outbox.waiting) == []


async def test_doctor_passes_and_trainings_are_imported(alone, tmp_path):
    await alone.does("person", "add", "sam")
    (tmp_path / "list.csv").write_text("username,instrument\nsam,INS-03\nzed,INS-03\n")

    imported = (await alone.lq("import", "trainings", tmp_path / "list.csv", "--json")).records
    assert (imported[0]["result"], "lq person add zed" in imported[1]["skipped"]) == ("new", True)
    assert "No check failed" in (await alone.does("doctor")).out


async def test_it_runs_again_after_a_restore(alone, tmp_path):
    lab = alone.lab
    await alone.does("person", "add", "sam")
    await alone.does("backup", tmp_path / "backup")
    lab.ledger.close()
    for each in lab.home.glob("labquorum.db*"):
        each.unlink()
    assert "lq person list" in (await alone.does("restore", tmp_path / "backup")).out

    agent = await alone.agent("one", "--profile", "hub")
    lab.clock.now = datetime.now(UTC)
    await lab.start()
    assert (await agent.call("briefing"))["owner"] == "boss"


@pytest.mark.parametrize("command", ["run", "person add zed", "pi set sam", "project add cache --owner sam"])
async def test_a_lab_that_has_a_mattermost_never_goes_on_without_it(lab, command):
    await lab.stop()
    before = lab.events()
    lab.values = dict

    refused = await lq(*command.split(), **lab.environment())
    assert (refused.status != 0, "mattermost" in refused.err.lower()) == (True, True)
    assert lab.events() == before


async def test_tokens_without_their_site_are_a_mistake(alone):
    assert (
        "LQ_MATTERMOST_URL" in (await alone.lq("run", LQ_PROPOSER_TOKEN="a" * 26, LQ_DESK_TOKEN="b" * 26)).complaint()
    )
    assert alone.lab.events("pinned") == []


async def test_the_lab_files_pi_can_take_over_from_the_one_that_it_first_ran_with(alone):
    await alone.does("person", "add", "sam")
    alone.lab.edit_lab_file(pi="lee")
    assert "lq pi set lee" in (await alone.lq("run")).complaint()
    await alone.does("pi", "set", "lee")
    assert (await alone.roster())["lee"] == "member"
