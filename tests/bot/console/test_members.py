"""What a member of a shared facility does, through the pages' own forms."""

import pytest

from tests.bot.console.filling import Form, fills, form_on
from tests.bot.console.labs import MONDAY

TUESDAY = {"start": "2026-11-10T09:00", "end": "2026-11-10T10:00"}


async def test_a_pool_gives_a_free_instrument_on_the_chosen_account(shared):
    await shared.books("ana", instrument="INS-04")
    sam = await shared.browser("sam")
    await fills(sam, "/calendar", "ask", **MONDAY | {"instrument": "cycler"}, account="OPT-2")
    await shared.approves()
    assert shared.to_come() == ["ana INS-04 Mon 14:00-15:00", "sam INS-05 Mon 14:00-15:00"]
    assert "Account: OPT-2" in await sam.reads("/bookings/R2")


@pytest.mark.parametrize(
    ("every", "until", "days"),
    [
        ("workday", "2026-11-16", "11-09 11-10 11-11 11-12 11-13 11-16"),
        ("fortnight", "2026-12-07", "11-09 11-23 12-07"),
        ("month", "2027-01-31", "11-09 12-09 01-09"),
        ("month_by_weekday", "2027-01-31", "11-09 12-14 01-11"),
    ],
)
async def test_a_repeat_is_one_request(solo, every, until, days):
    await fills(await solo.browser("sam"), "/calendar", "ask", **MONDAY, every=every, until=until)
    await solo.approves()
    assert solo.days_booked() == days.split()


@pytest.mark.parametrize(
    ("repeat", "cause"),
    [
        ({"every": "week"}, "“Last day” needs an answer"),
        ({"until": "2026-12-01"}, "“Repeat” needs an answer"),
        ({"every": "week", "until": "2026-11-01"}, "before the first"),
        ({"every": "day", "until": "2998-01-01"}, "53"),
    ],
)
async def test_an_unfit_repeat_asks_for_nothing(solo, repeat, cause):
    assert cause in await fills(await solo.browser("sam"), "/calendar", "ask", 409, **MONDAY, **repeat)
    assert solo.cards() == []


async def test_a_series_grows_moves_and_ends_from_a_date_on(solo):
    await solo.books(every="week", until="2026-11-16")
    sam, page = await solo.browser("sam"), "/bookings/R1"
    more = {"start": "2026-11-23T14:00", "end": "2026-11-23T15:00", "every": "week", "until": "2026-11-30"}
    await fills(sam, page, "add-dates", **more)
    await solo.approves()
    moved = {"starting": "2026-11-16T19:00:00Z", "start": "2026-11-17T09:00", "end": "2026-11-17T11:00"}
    await fills(sam, page, "move-onward", **moved)
    await solo.approves()
    assert solo.days_booked() == ["11-09", "11-17", "11-24", "12-01"]
    await fills(sam, page, "release-onward", starting="2026-11-24T14:00:00Z")
    assert solo.to_come() == ["sam INS-01 Mon 14:00-15:00", "sam INS-01 Tue 09:00-11:00"]


async def test_an_experiment_is_booked_whole_or_not_at_all(shared):
    sam = await shared.browser("sam")
    times = {"start": ["2026-11-09T09:00", "2026-11-09T11:00", ""], "end": ["2026-11-09T11:00", "2026-11-09T13:00", ""]}
    await fills(sam, "/experiment", "experiment", 409, instrument=["INS-01", "INS-03", "INS-01"], **times)
    assert shared.cards() == []
    await fills(sam, "/experiment", "experiment", instrument=["INS-01", "cycler", "INS-01"], **times)
    await shared.approves("/bookings/R2")
    assert shared.to_come() == ["sam INS-01 Mon 09:00-11:00", "sam INS-04 Mon 11:00-13:00"]


async def test_a_gift_can_be_turned_down_taken_back_or_accepted(solo):
    await solo.books(purpose="my unpublished idea")
    sam, ana = await solo.browser("sam"), await solo.browser("ana")
    for who in (ana, sam):
        await fills(sam, "/bookings/R1", "give", username="ana")
        assert "@sam offers you" in await ana.reads("/")
        await fills(who, "/bookings", "turn-down-R1")
        assert "offers you" not in await ana.reads("/")
    await fills(sam, "/bookings/R1", "give", username="ana")
    await fills(ana, "/", "accept-R1")
    assert "unpublished" not in await ana.reads("/bookings/R1")
    assert solo.to_come() == ["sam INS-01 Mon 14:00-15:00"]
    await solo.approves()
    assert solo.to_come() == ["ana INS-01 Mon 14:00-15:00"]


async def test_a_swap(solo):
    await solo.books()
    await solo.books("ana", **TUESDAY)
    await fills(await solo.browser("sam"), "/bookings/R1", "swap", other="R2")
    await fills(await solo.browser("ana"), "/bookings", "accept-R1")
    await solo.approves()
    assert solo.to_come() == ["ana INS-01 Mon 14:00-15:00", "sam INS-01 Tue 09:00-10:00"]


async def test_a_booking_s_page_is_for_its_holder_and_its_approvers(solo):
    await solo.books()
    seen = [await (await solo.browser(name)).get("/bookings/R1") for name in ("sam", "boss", "ana")]
    assert [each.status_code for each in seen] == [200, 200, 404]
    assert [("form-give" in each.text, "form-hand-over" in each.text) for each in seen[:2]] == [(1, 0), (0, 1)]


async def test_checking_in_and_telling_the_next_person(shared):
    await shared.books(instrument="INS-04", start="2026-11-06T10:15", end="2026-11-06T11:00")
    await shared.books("ana", instrument="INS-04", start="2026-11-06T11:00", end="2026-11-06T12:00")
    sam, ana = await shared.browser("sam"), await shared.browser("ana")
    assert "Check in" not in await ana.reads("/")
    await fills(sam, "/", "check-in-R1")
    assert (len(shared.lab.events("checked_in")), "Check in" in await sam.reads("/bookings")) == (1, False)
    await fills(sam, "/bookings/R1", "tell-R1", word="over", minutes="20")
    await shared.lab.settled()
    assert "20 min" in await ana.reads("/messages?to=proposer")


async def test_unbooked_use_is_reported_and_corrected(shared):
    sam, thursday = await shared.browser("sam"), {"start": "2026-11-05T09:00", "end": "2026-11-05T10:30"}
    await fills(sam, "/bookings", "report", instrument="INS-04", **thursday)
    await shared.approves()
    assert "qPCR 1.5 h 0 h" in await sam.reads("/account")
    await fills(sam, "/bookings", "correct-U1-2026-11-05T14:00:00Zunbooked", end="2026-11-05T11:00")
    await shared.approves()
    assert "qPCR 2 h 0 h" in await sam.reads("/account")
    await fills(sam, "/bookings", "unused-U1-2026-11-05T14:00:00Zunbooked")
    await shared.approves()
    assert "Nothing is booked in this period" in await sam.reads("/account")


async def test_own_hours_quotas_and_a_lead_s_group(shared):
    await shared.books(instrument="INS-05", start="2026-11-06T14:00", end="2026-11-06T16:30")
    sam, ana = await shared.browser("sam"), await shared.browser("ana")
    own = await sam.reads("/account")
    assert "qPCR B 0 h 2.5 h" in own
    assert "cycler For each person 6 h 2.5 h 3.5 h" in own
    assert "Your group" not in own
    assert "sam 0 h 2.5 h" in await ana.reads("/account")
    assert "Nothing is booked" in await sam.reads("/usage")
    assert "2.5 h" in await sam.reads("/usage?last=2026-11-30")


async def test_reminder_times_outlast_turning_them_off(solo):
    sam = await solo.browser("sam")
    await fills(sam, "/account", "reminders", before_start="30", before_end="10")
    assert "Turn them on" in await fills(sam, "/account", "no-reminders")
    shown = (await form_on(sam, "/account", "reminders")).values
    assert (shown["before_start"], shown["before_end"]) == (["30"], ["10"])


async def test_an_instrument_shows_its_place_notes_rules_and_rate(shared):
    reply = await (await shared.browser("sam")).get("/instruments")
    for each in ("Room 2.14", "Bring your own plates", 'href="https://example.org/qpcr"', "12.50 USD an hour"):
        assert each in reply.text


async def test_a_lab_with_none_of_the_keys_sees_none_of_it(solo):
    await solo.books(start="2026-11-06T10:15", end="2026-11-06T11:00")
    own = ("/", "/calendar", "/experiment", "/bookings", "/bookings/R1", "/instruments", "/people", "/account")
    for name, paths in {"sam": own, "boss": (*own, "/manage", "/usage", "/charges", "/standing-approvals")}.items():
        browser = await solo.browser(name)
        for path in paths:
            seen = (await browser.reads(path)).replace("Your account", "").lower()
            words = ("pool", "any free", "account", "quota", "charge", "check in", "group")
            assert [each for each in words if each in seen] == [], path


async def test_the_free_dates_of_a_series_are_offered_as_a_form(solo):
    await solo.books("ana", start="2026-11-16T14:00", end="2026-11-16T15:00")
    sam = await solo.browser("sam")
    page = await sam.send("propose_booking", **MONDAY, every="week", until="2026-11-23")
    assert (await sam.post("/account", Form("offer-propose_series", page.text).values)).status_code == 200
    await solo.approves()
    assert sorted(solo.days_booked()) == ["11-09", "11-16", "11-23"]
