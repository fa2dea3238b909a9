"""A long list comes in pages, says how long it is, and can be searched."""

import html
import re
from datetime import timedelta

import pytest

from bot.console.pages import account, booking, charges, home, messages, my_bookings, usage
from tests.bot.console.filling import fills, form_on
from tests.bot.console.labs import Solo
from tests.support.browsers import text_of


@pytest.fixture
async def boss(idle_lab):
    with (idle_lab.home / "lab.toml").open("a", encoding="utf-8") as file:
        file.writelines(
            f'\n[[instruments]]\nid = "X{n}"\nname = "Oven {n}"\nlocation = "Wing {n % 2}"\n' for n in range(60)
        )
    solo = await Solo(idle_lab).begin()
    for number in range(60):
        solo.operate("add_person", username=f"guest{number}")
    return await solo.browser("boss")


async def all_pages(browser, path):
    replies = [await browser.get(path)]
    while onward := re.search(r'rel="next" href="\.(.*?)"', replies[-1].text):
        replies.append(await browser.get(html.unescape(onward[1])))
    return replies


async def test_everything_comes_once_and_a_search_narrows_it(boss):
    for path, mark, total, sought, fitting in (
        ("/calendar?day=2026-11-09", r'data-day="2026-11-09" data-instrument="(.*?)"', 64, "wing+oven", 60),
        ("/instruments?", r'id="instrument-(.*?)"', 64, "oven+5", 1),
        ("/settings?", r'id="instrument-(.*?)"', 64, "%3Cb%3E", 0),
        ("/people?", r'id="person-(.*?)"', 63, "@guest5", 11),
    ):
        replies = await all_pages(boss, path)
        found = [name for each in replies for name in re.findall(mark, each.text)]
        assert (len(found), len(set(found))) == (total, total)
        assert len(replies) > 1
        assert all(f"of {total}" in text_of(each) for each in replies)
        assert re.findall(mark, (await boss.get(f"{path}&page=999")).text) == re.findall(mark, replies[-1].text)
        assert sum(len(re.findall(mark, each.text)) for each in await all_pages(boss, f"{path}&q={sought}")) == fitting


async def test_a_draft_opens_the_page_of_its_instrument(boss):
    page = await boss.get("/calendar?instrument=X59&start=2026-11-09T10:00&end=2026-11-09T11:00")
    assert 'data-instrument="X59"' in page.text
    assert '<option value="X59" selected>' in page.text


async def listed(browser, path, mark):
    """What each of its pages has."""
    return [re.findall(mark, each.text) for each in await all_pages(browser, path)]


async def test_cards_beside_another_list_come_in_pages(solo):
    boss = await solo.browser("boss")
    for day in range(1, 22):
        await boss.does("close_lab", first=f"2026-12-{day:02}")
    for path in ("/rules", "/approvals"):
        assert [len(each) for each in await listed(boss, path, 'id="form-approve-')] == [20, 1]
    assert "11 more cards" in await boss.reads()


async def test_faults_sessions_and_the_charges_come_in_pages(solo, monkeypatch):
    for module, name in ((home, "_MOST"), (account, "_MOST"), (charges, "_ROWS")):
        monkeypatch.setattr(module, name, 3)
    for number in range(1, 5):
        await (await solo.browser("sam")).does("report_fault", instrument=f"INS-0{number}", description="It hums")
    boss = await solo.browser("boss")
    for path, mark, sizes in (
        ("/", "It hums", [3, 1]),
        ("/account", 'id="session-', [3, 2]),
        ("/charges", '<tr><th scope="row">', [3, 1]),
    ):
        assert [len(each) for each in await listed(boss, path, mark)] == sizes, path
    assert "latest 3 sign-ins" in await boss.reads("/account")


async def test_every_booking_can_be_reached_for_a_swap_and_afterwards(solo, monkeypatch):
    monkeypatch.setattr(booking, "_MOST_TO_SWAP", 1)
    monkeypatch.setattr(my_bookings, "_MOST_PAST", 1)
    for name, instrument in (("sam", "INS-01"), ("ana", "INS-02"), ("ana", "INS-04")):
        await solo.books(name, instrument=instrument)
    sam = await solo.browser("sam")
    assert "1 to 1 of 2" in await sam.reads("/bookings/R1")
    for query, offered in (("", "R2"), ("page=2", "R3"), ("q=qpcr", "R3")):
        assert (await form_on(sam, f"/bookings/R1?{query}", "swap")).choices["other"] == [offered]
    solo.lab.clock.now += timedelta(days=4)
    assert sorted(await listed(await solo.browser("ana"), "/bookings", 'id="open-correct-(R.)')) == [["R2"], ["R3"]]


async def test_a_usage_chart_claims_no_cut(solo):
    await solo.books()
    assert "By person sam" in await (await solo.browser("boss")).reads("/usage?last=2026-11-30")


async def test_earlier_messages_are_one_link_away(solo, monkeypatch):
    monkeypatch.setattr(messages, "_SHOWN", 1)
    sam = await solo.browser("sam")
    page = (await sam.does("say", "/messages", to="proposer", text="mine")).text
    everything = (await sam.get(html.unescape(re.search(r'id="earlier"><a href="\.(.*?)"', page)[1]))).text
    assert (page.count('id="letter-'), everything.count('id="letter-'), 'id="earlier"' in everything) == (1, 2, False)


async def test_a_calendar_search_that_finds_nothing_says_so(solo, tabs):
    page = await tabs.signed_in(solo.link("sam"))
    errors = []
    page.on("pageerror", lambda error: errors.append(error))
    await page.goto(f"{solo.lab.url}/calendar?q=nonesuch")
    assert (await page.inner_text("#nothing"), errors) == ("Nothing fits that search.", [])


async def test_the_form_beside_a_search_is_for_what_was_found(boss):
    assert '<option value="X7" selected>' in (await boss.get("/calendar?q=oven+7")).text


async def test_approvals_are_narrowed_and_a_batch_is_of_what_is_shown(shared):
    tuesday = {"start": "2026-11-10T14:00", "end": "2026-11-10T15:00"}
    await shared.asks()
    await shared.asks(**tuesday)
    await shared.asks("ana", instrument="INS-05")
    put_off = await shared.asks(instrument="INS-04", **tuesday)
    boss = await shared.browser("boss")
    await fills(boss, "/approvals", f"later-{put_off.handle}")
    await boss.does("close_lab", first="2026-12-01")

    for query, shown in {
        "person=sam": "A1 A2 R4",
        "instrument=cycler": "A3 R4",
        "first=2026-11-10": "A2 R4",
        "last=2026-11-09": "A1 A3",
        "person=sam&instrument=INS-01&first=2026-11-10&last=2026-11-09": "A1 A2",
        f"person={'x' * 99}&first=soon": "",
    }.items():
        page = await boss.get(f"/approvals?{query}")
        assert re.findall(r'id="form-(?:approve|bring)-(.*?)"', page.text) == shown.split()
        assert f"{len(shown.split())} of 4 in all" in text_of(page)
        assert ('id="form-batch"' in page.text) == bool(shown)
    assert "4 requests wait" in await boss.reads("/approvals?person=&instrument=&first=&last=")

    assert (await boss.send("request_batch")).status_code == 409
    await fills(boss, "/approvals?first=2026-11-10", "batch")
    assert re.findall(r'id="form-approve-(.*?)"', (await boss.get("/approvals?first=2026-11-10")).text)[1:] == ["A2"]
    await shared.approves()
    assert shared.days_booked() == ["11-10", "11-10"]


async def test_totals_are_of_every_page_in_the_console_and_in_chat(shared, monkeypatch):
    for module in (charges, usage):
        monkeypatch.setattr(module, "_ROWS", 1)
    await shared.books(instrument="INS-04", end="2026-11-09T15:15")
    await shared.books(instrument="INS-01", start="2026-11-09T09:00", end="2026-11-09T10:00")
    await shared.books("boss", instrument="INS-05")
    shared.lab.clock.now += timedelta(days=4)
    boss, sam, ana = [await shared.browser(name) for name in ("boss", "sam", "ana")]

    assert "In all: 3.25 h · 25.63 USD" in await boss.reads("/charges")
    assert "In all: 3.25 h" in await boss.reads("/usage")
    assert "In all: 2.25 h" in await sam.reads("/usage")
    for who, to, text, total in (
        (boss, "desk", "charges this month", "In all: 3.25 h, 25.63 USD."),
        (sam, "proposer", "my hours", "In all: 2 h 15 min used"),
        (ana, "proposer", "my group's hours", "In all: 2 h 15 min used"),
    ):
        assert total in text_of(await who.does("say", f"/messages?to={to}", to=to, text=text))
