"""What a facility's approvers and its PI do, through the pages' own forms."""

import csv
import io
from datetime import timedelta

import pytest

from config.lab_file import read_lab
from tests.bot.console.filling import fills, form_on
from tests.bot.console.labs import MONDAY
from tests.support.basics import eventually

TUESDAY = {"start": "2026-11-10T09:00", "end": "2026-11-10T10:00"}


def rows_in(reply):
    return list(csv.DictReader(io.StringIO(reply.content.decode("utf-8-sig"))))


async def test_moving_handing_over_and_swapping_each_take_a_card(solo):
    await solo.books()
    await solo.books("ana", instrument="INS-02")
    boss, page = await solo.browser("boss"), "/bookings/R1"
    for form, fields, after in (
        ("move", TUESDAY, ["ana INS-02 Mon 14:00-15:00", "sam INS-01 Tue 09:00-10:00"]),
        ("swap-holders", {"other": "R2"}, ["sam INS-02 Mon 14:00-15:00", "ana INS-01 Tue 09:00-10:00"]),
        ("hand-over", {"username": "sam"}, ["sam INS-02 Mon 14:00-15:00", "sam INS-01 Tue 09:00-10:00"]),
        ("cancel", {"reason": "Service visit"}, ["sam INS-02 Mon 14:00-15:00"]),
    ):
        before = solo.to_come()
        await fills(boss, page, form, **fields)
        assert solo.to_come() == before
        await solo.approves(page)
        assert solo.to_come() == after


async def test_several_are_cancelled_on_one_card(solo):
    await solo.books(every="week", until="2026-11-23")
    await solo.books("ana", **TUESDAY)
    boss = await solo.browser("boss")
    assert "needs an answer" in await fills(boss, "/manage", "cancel", 409, reason="Service visit")
    ticked = ["R1/2026-11-09", "R2/2026-11-10", "R1/2026-11-23"]
    await fills(boss, "/manage", "cancel", ticked=ticked, reason="Service visit")
    assert len(solo.cards()) == 1
    await solo.approves("/manage")
    assert solo.days_booked() == ["11-16"]


async def test_one_manager_for_several_instruments_lists_only_those(solo):
    for instrument in ("INS-01", "INS-02", "INS-04"):
        await solo.books(instrument=instrument)
    await solo.books("boss", **TUESDAY)
    ana = await solo.browser("ana")
    assert [(await ana.get(each)).status_code for each in ("/manage", "/charges", "/trainings.csv")] == [404] * 3
    form = f"manager-{solo.holder('ana').user}"
    await fills(await solo.browser("boss"), "/people?person=ana", form, instrument=["INS-01", "INS-02"])
    await solo.approves("/people")
    for query, listed in {"": "R1 R2 R4", "person=sam": "R1 R2", "instrument=INS-01&last=2026-11-09": "R1"}.items():
        ticks = (await form_on(ana, f"/manage?{query}", "cancel")).choices["ticked"]
        assert [each[:2] for each in ticks if each] == listed.split()
    assert (await ana.get("/rules")).status_code == 404


async def test_writing_to_everyone_who_is_booked(solo):
    await solo.books()
    await solo.books("ana", **TUESDAY)
    await fills(await solo.browser("boss"), "/manage", "write", **MONDAY, text="The 63x is away")
    await solo.lab.settled()
    told = [await (await solo.browser(name)).reads("/messages?to=proposer") for name in ("sam", "ana")]
    assert ["The 63x is away" in each for each in told] == [True, False]


async def test_an_approver_waives_a_quota(shared):
    boss, day = await shared.browser("boss"), {"start": "2026-11-09T09:00", "end": "2026-11-09T17:00"}
    await fills(boss, "/manage", "book-for", 409, username="sam", instrument="INS-05", **day)
    waiver = {"waive": "quota", "reason": "Thesis"}
    assert "Open the card" in await fills(
        boss, "/manage", "book-for", username="sam", instrument="INS-05", **day, **waiver
    )
    await shared.approves()
    assert shared.to_come() == ["sam INS-05 Mon 09:00-17:00"]


async def test_offboarding(solo):
    await solo.books()
    sam = await solo.browser("sam")
    await fills(await solo.browser("boss"), "/people?person=sam", f"offboard-{solo.holder('sam').user}")
    await solo.approves("/people")
    assert (solo.to_come(), await sam.is_signed_in()) == ([], False)


async def test_a_repeating_outage_keeps_its_hour_across_a_clock_change(solo):
    boss, first = await solo.browser("boss"), {"start": "2027-03-08T08:00", "end": "2027-03-08T10:00"}
    await fills(boss, "/instruments", "outage-INS-02", **first, every="week", until="2027-03-22")
    assert len(solo.cards()) == 1
    await solo.approves("/instruments")
    seen = await boss.reads("/instruments")
    assert [f"Mon {day} Mar 2027 08:00–10:00" in seen for day in (8, 15, 22, 29)] == [True, True, True, False]


async def test_a_standing_approval_for_a_group_off_peak(shared):
    fields = {"instruments": "INS-02", "group": "Optics", "off_peak": "1", "until": "2026-12-31"}
    await fills(await shared.browser("boss"), "/standing-approvals", "grant", **fields)
    await shared.approves("/standing-approvals")
    await shared.asks(instrument="INS-02")
    await shared.asks(instrument="INS-02", start="2026-11-09T18:00", end="2026-11-09T19:00")
    await shared.asks("boss", instrument="INS-02", start="2026-11-10T18:00", end="2026-11-10T19:00")
    assert shared.to_come() == ["sam INS-02 Mon 18:00-19:00"]


async def test_training_is_asked_for_recorded_and_downloaded(solo):
    boss, sam = await solo.browser("boss"), await solo.browser("sam")
    await fills(sam, "/instruments", "training-INS-03")
    assert "@sam has asked for training" in await boss.reads("/instruments")
    seen = await fills(boss, "/instruments", f"train-INS-03-{solo.holder('sam').user}", until="2027-06-30")
    assert ("sam, until" in seen, "has asked" in seen) == (True, False)
    [row] = rows_in(await boss.get("/trainings.csv"))
    assert {"sam", "INS-03", "2027-06-30"} <= set(row.values())


async def test_charges_count_what_was_used_and_mark_what_was_missed(shared):
    boss, sam = await shared.browser("boss"), await shared.browser("sam")
    await shared.books(instrument="INS-05", start="2026-11-06T10:00", end="2026-11-06T11:00")
    await fills(boss, "/bookings/R1", "no-show")
    await shared.approves("/bookings/R1")
    await shared.books(instrument="INS-04", start="2026-11-06T15:00", end="2026-11-06T16:00")
    await sam.does("release_booking", request="R2")
    await shared.books(instrument="INS-05")
    used = {"username": "sam", "instrument": "INS-04", "start": "2026-11-05T09:00", "end": "2026-11-05T11:00"}
    await fills(boss, "/manage", "enter", **used, account="OPT-2")
    await shared.approves("/manage")
    await fills(boss, "/manage?first=2026-11-01", "correct-U1-2026-11-05T14:00:00Zunbooked", end="2026-11-05T12:00")
    await shared.approves("/manage")

    month = "first=2026-11-01&last=2026-11-30"
    seen = await boss.reads(f"/charges?{month}")
    for each in ("Optics OPT-2 37.50 USD 3 h", "qPCR 6.0% 3 h 50 h", "R1 No-show", "R2 Cancelled late"):
        assert each in seen
    assert "OPT-1 10.00 USD" not in seen
    assert "Optics OPT-1 10.00 USD 1 h 3 h 1 1" in await boss.reads(f"/charges?{month}&future=1")
    [row] = rows_in(await boss.get(f"/charges.csv?per=booking&{month}"))
    assert (row["group"], row["account"], row["used_minutes"], row["charge"]) == ("Optics", "OPT-2", "180", "37.50")


@pytest.mark.parametrize(
    ("form", "fields", "read", "after"),
    [
        ("close", {"first": "2026-12-24"}, lambda lab: str(lab.closures[-1].last), "2026-12-24"),
        ("reopen-1", {}, lambda lab: lab.closures, ()),
        ("instrument", {"name": "Cryostat"}, lambda lab: lab.instrument("INS-06").name, "Cryostat"),
        ("limit", {"limit": "rate", "value": "42.5"}, lambda lab: lab.instruments[0].rate, 42.5),
        ("limit", {"limit": "max_minutes"}, lambda lab: lab.instruments[0].max_minutes, None),
        ("quota-1", {"hours_a_week": "4"}, lambda lab: [each.hours_a_week for each in lab.quotas], [4]),
        ("quota-1", {"hours_a_week": ""}, lambda lab: lab.quotas, ()),
        (
            "quota",
            {"instruments": "INS-01", "hours_a_week": "8", "per": "group"},
            lambda lab: lab.quotas[1].per,
            "group",
        ),
    ],
)
async def test_a_rule_changes_by_card_and_the_file_follows(shared, form, fields, read, after):
    file = shared.lab.home / "lab.toml"
    await fills(await shared.browser("boss"), "/rules", form, **fields)
    assert shared.lab.read(lambda tx: tx.lab) == read_lab(file)
    await shared.approves("/rules")
    lab = shared.lab.read(lambda tx: tx.lab)
    assert read(lab) == after
    await eventually(lambda: read_lab(file) == lab)


@pytest.mark.parametrize(("what", "named"), [("usage", "usage"), ("charges", "charges-by-account")])
async def test_an_export_has_the_same_name_in_the_console_and_in_chat(solo, what, named):
    await solo.books()
    solo.lab.clock.now += timedelta(days=4)
    boss, name = await solo.browser("boss"), f"{named}-from-2026-11-01-to-2026-11-09.csv"
    assert (
        f'"{name}"' in (await boss.get(f"/{what}.csv?first=2026-11-01&last=2026-11-09")).headers["content-disposition"]
    )
    assert (
        name in (await boss.does("say", "/messages?to=desk", to="desk", text=f"{what} 2026-11-01 to 2026-11-09")).text
    )


async def test_an_answer_that_brings_a_card_says_what_the_card_is_for(solo):
    await solo.books()
    boss = await solo.browser("boss")
    await boss.does("say", "/messages", to="desk", text="move R1 to Wednesday 15:00-16:00")
    await solo.lab.settled()
    assert "Wed 11 Nov 15:00" in await boss.reads("/messages?to=desk")
