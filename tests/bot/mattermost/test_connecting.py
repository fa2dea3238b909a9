"""A lab that began without Mattermost connects one, and its people keep their records."""

from datetime import UTC, datetime, timedelta

import pytest

from tests.support.alone import Alone
from tests.support.basics import eventually
from tests.support.processes import lq


@pytest.fixture
async def alone(idle_lab):
    """`boss` will be @rao, and `sammy` will be @sam. The roster's `ana` is not Mattermost's."""
    alone = Alone(idle_lab)
    for name in ("sammy", idle_lab.ana.name):
        await alone.does("person", "add", name)
    return alone


def links(lab):
    return (f"--link=boss={lab.rao.name}", f"--link=sammy={lab.sam.name}", f"--link={lab.ana.name}=", "--yes")


async def test_requests_cards_trainings_agents_and_topics_carry_on(alone, tmp_path):
    lab = alone.lab
    (tmp_path / "list.csv").write_text(f"username,instrument\nsammy,INS-03\n{lab.ana.name},INS-03\n")
    await alone.does("import", "trainings", tmp_path / "list.csv")
    sams = await alone.agent("sams", "--profile", "proposer", "--for", "sammy")
    anas = await alone.agent("anas", "--profile", "proposer", "--for", lab.ana.name)
    author = await alone.agent("author", "--profile", "hub")
    lab.clock.now = datetime.now(UTC) + timedelta(minutes=2)
    day = lab.read(lambda tx: tx.lab.next_open_day(tx.lab.day_of(tx.now), tx.lab.instrument("INS-03")))
    await lab.start()
    waits = await sams.do("propose_booking", instrument="INS-03", start=f"{day}T10:00", end=f"{day}T11:00")
    assert "has its card in the console" in waits["text"]
    await author.proposes()
    assert "Stop `lq run`" in (await alone.connect(*links(lab))).complaint()
    await lab.stop()

    assert (await alone.connect(*links(lab))).status == 0
    await lab.start()
    [card] = await lab.cards()
    await lab.rao.click(card, "approve")
    assert [each.outcome for each in await lab.told_directly(lab.sam)] == ["booked"]
    assert "R1" in (await lab.ask(lab.sam, "my bookings")).text
    assert [each["username"] for each in (await alone.does("bookings", "--json")).records] == [lab.sam.name]
    again = await lab.ask(lab.sam, f"book INS-03 {day} 13:00-14:00")
    assert (await lab.tell_desk(f"{(await lab.cards())[-1].card} 1")).request == again.request
    assert (await lab.tell_desk(f"untrain @{lab.sam.name} INS-03")).code is None
    assert any(post.topic == "T1" for post in await lab.said_in(lab.channel))

    # She has the name of someone on the old roster, and nothing of theirs.
    assert (await lab.ask(lab.ana, f"book INS-03 {day} 15:00-16:00")).code == "training_required"
    assert ((await sams.call("lab_state")).get("code"), (await anas.call("lab_state"))["code"]) == (None, "not_member")
    assert [each["for"] for each in (await alone.does("agent", "list", "--json")).records][-1] == lab.sam.name
    assert not [each for each in await lab.told_by_desk() if "`anas` can now" in each.text]
    assert "Mattermost channel" in (await alone.lq("person", "add", "zed")).complaint()
    await lab.site.leave(lab.channel, lab.sam)
    await eventually(lambda: len(lab.events("members_left")) == 2)
    assert (await alone.roster())[lab.sam.name] == "former"
    assert f"no Mattermost account: {lab.ana.name}." in (await alone.does("doctor")).out
    await alone.does("audit", "verify")


async def test_the_operator_is_asked_about_each_person(alone):
    lab = alone.lab
    # First the lab file's changes; then the PI, and the others by name; then the whole.
    answers = ("y", lab.rao.name, "y", "n", "y")
    assert (await alone.connect(stdin="\n".join(answers) + "\n")).status == 0
    assert await alone.roster() == {lab.rao.name: "member", lab.ana.name: "member", "sammy": "former"}


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda lab, given: given[2:], "--yes does not"),
        (lambda lab, given: (*given[:2], "--yes"), "--yes does not"),
        (lambda lab, given: (*given, "--link=boss="), "the PI needs an account"),
        (lambda lab, given: (*given, f"--link=sammy={lab.rao.name}"), "also given for someone else"),
        (lambda lab, given: (*given, f"--link=sammy={lab.labops.name}"), "not an active person"),
        (lambda lab, given: (*given, "--link=zed=zed"), "not on the roster"),
    ],
)
async def test_nothing_is_connected_unless_every_pair_is_confirmed(alone, change, cause):
    lab, before = alone.lab, alone.lab.events()

    assert cause in (await alone.connect(*change(lab, links(lab)))).complaint()
    assert "run `lq setup`" in (await alone.lq("run")).complaint()
    assert lab.events() == before


async def test_someone_who_gets_an_account_later_gets_their_records_unless_it_has_its_own(alone, tmp_path):
    lab = alone.lab
    (tmp_path / "list.csv").write_text("username,instrument\nsammy,INS-03\n")
    await alone.does("import", "trainings", tmp_path / "list.csv")
    assert (await alone.connect(*links(lab), "--link=sammy=")).status == 0
    lab.clock.now = datetime.now(UTC) + timedelta(minutes=5)
    day = lab.read(lambda tx: tx.lab.next_open_day(tx.lab.day_of(tx.now), tx.lab.instrument("INS-03")))
    await lab.start()
    assert (await lab.ask(lab.sam, f"book INS-03 {day} 10:00-11:00")).code == "training_required"
    assert (await lab.ask(lab.ana, f"book INS-02 {day} 10:00-11:00")).outcome == "pending"
    await lab.stop()

    assert "has records" in (await alone.connect(f"--link=sammy={lab.ana.name}", "--yes")).complaint()
    assert "has an account already" in (await alone.connect(f"--link={lab.rao.name}={lab.sam.name}")).complaint()
    assert (await alone.connect(f"--link=sammy={lab.sam.name}", "--yes")).status == 0
    await lab.start()

    assert (await lab.ask(lab.sam, f"book INS-03 {day} 10:00-11:00")).outcome == "pending"
    listed = (await alone.does("person", "list", "--json")).records
    assert [each["state"] for each in listed if each["username"] in ("sammy", lab.sam.name)] == ["member"]
    await alone.does("audit", "verify")


@pytest.mark.parametrize("command", [("setup", "--yes"), ("agent", "add", "one", "--profile", "proposer", "--for")])
async def test_a_lab_that_was_given_a_mattermost_and_has_not_run_yet_does_not_start_without_it(idle_lab, command):
    lab = idle_lab
    assert (await lq(*command, *[lab.sam.name][: "--for" in command], **lab.environment())).status == 0
    before = lab.events()

    for forgotten in (("run",), ("person", "add", "zed"), ("doctor",)):
        assert (await lq(*forgotten, LQ_HOME=str(lab.home))).status == 1
    assert lab.events() == before
