"""Editing the lab file through the console."""

import pytest

from config.lab_file import read_lab
from tests.bot.console.filling import fills, form_on
from tests.bot.console.showcase import approve
from tests.support.browsers import text_of

WAYS_TO_SAVE = {
    "plainly": str.encode,
    "by Notepad": lambda text: b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode(),
    "with no last newline": lambda text: text.rstrip().encode(),
}


@pytest.mark.parametrize("way", WAYS_TO_SAVE)
async def test_the_file_keeps_its_comments_and_stays_true(solo, way):
    file, boss = solo.lab.home / "lab.toml", await solo.browser("boss")
    before = file.read_text(encoding="utf-8")
    file.write_bytes(WAYS_TO_SAVE[way](before))
    await boss.does("add_instrument", name="Tube furnace", aliases="oven，管式炉", max_minutes="600", sun="09:00-12:00")
    await boss.does("change_instrument", instrument="INS-01", name="LSM 980", cleaning_minutes="30", max_minutes="240")
    await boss.does("remove_instrument", instrument="INS-02")
    await boss.does("add_closure", **{"from": "2026-12-24", "to": "2026-12-26", "reason": 'The "break"'})
    await boss.does("set_hours", mon="07:00-12:00, 13:00-22:00")

    lab = read_lab(file)
    assert [each.name for each in lab.instruments] == ["LSM 980", "Flow cytometer", "qPCR", "Tube furnace"]
    assert (lab.instruments[0].cleaning_minutes, lab.instruments[-1].aliases) == (30, ("oven", "管式炉"))
    assert lab.closures[-1].reason == 'The "break"'
    assert lab == solo.lab.read(lambda tx: tx.lab)
    for comment in ("# Kept free between two bookings.", "# Every time in this file", "# Only people whose training"):
        assert comment in file.read_text(encoding="utf-8")
    recorded = solo.lab.events("lab_configured")
    await solo.lab.restart()
    assert solo.lab.events("lab_configured") == recorded


@pytest.mark.parametrize(
    ("do", "fields", "cause"),
    [
        ("add_instrument", {"name": "HPLC"}, "HPLC"),
        ("add_instrument", {"name": "Oven", "max_minutes": "1,5"}, "max_minutes"),
        ("set_hours", {"mon": "whenever"}, "whenever"),
        ("describe_lab", {"name": "Ours", "timezone": "Mars"}, "Mars"),
        ("add_closure", {"from": "2026-12-26", "to": "2026-12-24"}, "before"),
    ],
)
async def test_a_mistake_names_its_cause_and_changes_nothing(solo, do, fields, cause):
    file, boss = solo.lab.home / "lab.toml", await solo.browser("boss")
    before = file.read_bytes()
    reply = await boss.send(do, **fields)
    assert (reply.status_code, file.read_bytes()) == (409, before)
    assert cause in text_of(reply)


async def test_an_edit_by_hand_is_neither_lost_nor_recorded_unseen(solo):
    solo.lab.edit_lab_file(name="Half-typed")
    reply = await (await solo.browser("boss")).send("add_instrument", name="Oven")
    assert "lq init" in text_of(reply)
    assert read_lab(solo.lab.home / "lab.toml").name == "Half-typed"
    assert solo.lab.read(lambda tx: tx.lab.name) == "Rao Lab"


async def test_closing_a_day_cancels_nothing_and_a_new_instrument_inherits_nothing(solo):
    boss = await solo.browser("boss")
    await approve(boss, await solo.asks(instrument="INS-04"))
    assert "None is cancelled" in text_of(await boss.does("add_closure", **{"from": "2026-11-09"}))
    await boss.does("remove_instrument", instrument="INS-04")
    await boss.does("add_instrument", name="Oven")
    assert solo.to_come() == ["sam INS-04 Mon 14:00-15:00"]
    assert read_lab(solo.lab.home / "lab.toml").instruments[-1].id == "INS-05"


async def test_saving_keeps_every_key_that_was_not_changed(shared):
    file, boss = shared.lab.home / "lab.toml", await shared.browser("boss")
    before = file.read_text(encoding="utf-8")
    await fills(boss, "/settings", "change-INS-04", location="Room 3")
    await fills(boss, "/settings", "lab")
    await boss.does("change_instrument", instrument="INS-04", name="qPCR A")
    after = before.replace("Room 2.14", "Room 3").replace('name = "qPCR"', 'name = "qPCR A"')
    assert file.read_text(encoding="utf-8") == after


async def test_the_keys_for_sharing_are_set_and_taken_away(shared):
    file, boss = shared.lab.home / "lab.toml", await shared.browser("boss")
    await fills(boss, "/settings", "change-INS-04", rate="0", link="", min_minutes="30", exempt_from_closures="1")
    await fills(boss, "/settings", "change-INS-03", rate="7.25", training_required="")
    assert "https://" in await fills(boss, "/settings", "change-INS-04", 409, link="ftp://example.org")
    flow, cycler = read_lab(file).instruments[2:4]
    assert (cycler.rate, cycler.link, cycler.min_minutes, cycler.exempt_from_closures) == (0, None, 30, True)
    assert (flow.rate, flow.training_required) == (7.25, False)


async def test_an_old_page_does_not_undo_a_card(shared):
    boss = await shared.browser("boss")
    old = await form_on(boss, "/settings", "change-INS-04")
    await boss.does("set_limit", instrument="INS-04", limit="rate", value="20")
    await shared.approves()
    assert "has changed since" in text_of(await boss.post("/settings", old.values))
    assert shared.lab.read(lambda tx: tx.lab.instrument("INS-04").rate) == 20
