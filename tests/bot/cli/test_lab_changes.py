"""A changed lab file strands nothing in silence."""

from datetime import date, timedelta

import pytest

from bot.operating.commands import record_lab
from config.errors import ConfigError
from config.lab_file import read_lab
from tests.support.processes import lq

DAY = date.today() + timedelta(days=14 - date.today().weekday())  # A Monday, and ahead for a process on the real clock.
QPCR = '[[instruments]]\nid = "INS-04"\nname = "qPCR"\n'


def edit(lab, old, new):
    path = lab.home / "lab.toml"
    text = path.read_text(encoding="utf-8")
    assert old in text
    path.write_text(text.replace(old, new, 1), encoding="utf-8")


def record(lab):
    return record_lab(lab.ledger, read_lab(lab.home / "lab.toml"))


@pytest.fixture
async def booked(idle_lab):
    """R1 is sam's, on the qPCR in the evening. R2 is ana's, on the HPLC the next morning."""
    lab = idle_lab
    edit(lab, "from = 2027-07-05\nto = 2027-07-05", "from = 2020-07-05")
    await lab.start()
    for who, text in (
        (lab.sam, f"INS-04 {DAY} 18:00-19:00"),
        (lab.ana, f"INS-02 {DAY + timedelta(days=1)} 09:00-10:00"),
    ):
        await lab.rao.click((await lab.request(who, f"book {text}"))[1], "approve")
    await lab.settled()
    return lab


CHANGES = {
    "closure": ("from = 2020-07-05", f"from = {DAY}", "closed"),
    "hours": ('mon = "08:00-20:00"', 'mon = "08:00-18:30"', "outside the opening hours"),
    "removed": (QPCR, "", "no longer offered"),
}


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize("way", ["init", "run"])
async def test_the_bookings_that_it_affects_are_listed_and_their_holders_and_approver_told_once(booked, change, way):
    lab, (old, new, why) = booked, CHANGES[change]
    edit(lab, old, new)
    if way == "init":
        assert "R1 INS-04" in (await lq("doctor", **lab.environment())).out
        listed = (await lq("init", **lab.environment())).out
        assert ("R1 INS-04" in listed, "R2" in listed) == (True, False)
    await lab.restart()
    await lab.restart()

    [to_holder], [to_pi] = await lab.told_directly(lab.sam), await lab.told_by_desk()
    assert all("R1" in each.text and why in each.text and "R2" not in each.text for each in (to_holder, to_pi))
    assert (await lab.told_directly(lab.ana), len(lab.bookings())) == ([], 2)


async def test_a_new_zone_affects_every_booking_whose_time_on_the_clock_changes(booked):
    edit(booked, "America/New_York", "America/Toronto")
    assert record(booked).affected == ()
    edit(booked, "America/Toronto", "America/Chicago")
    await booked.restart()
    assert "17:00–18:00" in (await booked.told_directly(booked.sam))[0].text
    assert "08:00–09:00" in (await booked.told_directly(booked.ana))[0].text


async def test_a_manager_hears_of_their_instrument_and_so_does_whoever_asked_or_waits(booked):
    lab = booked
    await lab.by_card(f"manager @{lab.ana.name} INS-04")
    await lab.ask(lab.rao, f"waitlist INS-04 {DAY} 18:00-19:00")
    await lab.ask(lab.sam, f"book INS-04 {DAY} 09:00-10:00")
    edit(lab, QPCR, "")
    record(lab)
    told = (await lab.told_by_desk(lab.ana))[-1].text
    assert ("R1" in told, "R3" in told) == (True, True)
    assert "W1" in (await lab.told_directly(lab.rao))[0].text


@pytest.mark.parametrize("name", ["qPCR", "Thermal cycler"])
async def test_a_new_id_for_an_old_instrument_is_refused_with_the_fix(booked, name):
    edit(booked, QPCR, f'[[instruments]]\nid = "PCR-1"\nname = "{name}"\n')
    await booked.stop()
    for command in ("init", "run"):
        assert 'keep id = "INS-04"' in (await lq(command, **booked.environment())).complaint()


async def test_so_it_is_in_two_edits_while_the_old_id_has_bookings_to_come(booked):
    edit(booked, QPCR, "# gone\n")
    record(booked)
    edit(booked, "# gone\n", QPCR.replace("INS-04", "PCR-1"))
    with pytest.raises(ConfigError, match='keep id = "INS-04"'):
        record(booked)
    edit(booked, '"qPCR"', '"Another machine"')
    assert record(booked).changed


async def test_an_id_that_no_record_uses_changes_freely(booked):
    edit(booked, 'id = "INS-03"', 'id = "FACS-1"')
    assert record(booked).changed


@pytest.mark.parametrize("key", ["approval_required", "min_hours", "horizon_weeks", "cleaning_hours", "room"])
def test_an_unknown_key_is_not_matched_to_one_that_means_something_else(idle_lab, key):
    edit(idle_lab, QPCR, f"{QPCR}{key} = 1\n")
    with pytest.raises(ConfigError, match=f'unknown key "{key}". Remove it'):
        record(idle_lab)


@pytest.mark.parametrize(
    "edits",
    [
        [(QPCR, '[[instruments]]\nid = "INS-04"\nname = "Plate reader"\n\n' + QPCR.replace("INS-04", "INS-05"))],
        [('id = "INS-04"', 'id = "X"'), ('id = "INS-02"', 'id = "INS-04"'), ('id = "X"', 'id = "INS-02"')],
    ],
    ids=["inserted", "swapped"],
)
async def test_renumbering_is_refused(booked, edits):
    for old, new in edits:
        edit(booked, old, new)
    with pytest.raises(ConfigError, match=r'keep id = "INS-0[24]"'):
        record(booked)


async def test_a_successor_can_take_the_name_in_a_second_edit(booked):
    edit(booked, QPCR, renamed := QPCR.replace("qPCR", "Old cycler"))
    assert record(booked).changed
    edit(booked, renamed, QPCR.replace("INS-04", "INS-05") + renamed)
    assert record(booked).changed


async def test_a_card_says_that_its_request_can_no_longer_be_booked(booked):
    await booked.ask(booked.sam, f"book INS-04 {DAY} 09:00-10:00")
    assert "can't be booked" not in (await booked.cards())[-1].text
    edit(booked, "from = 2020-07-05", f"from = {DAY}")
    await booked.restart()
    await booked.settled()
    assert "can't be booked" in (await booked.cards())[-1].text
