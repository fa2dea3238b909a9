"""What holds for every form: text stays text, twice is once, and a mistake loses nothing."""

import asyncio
import csv
import io

import pytest
from playwright.async_api import expect

from bot.console.pages import FORMS, PAGES
from tests.bot.console.labs import ACTIONS, MONDAY
from tests.bot.console.showcase import approve
from tests.support.browsers import form_in, text_of
from tests.support.repositories import Repository

ODD = '</title><img src=x onerror=alert(1)>"><i>**b** [a](//e.example) {{ 7*7 }}'


async def test_peoples_and_agents_text_stays_text(solo, tabs):
    boss, sam, author, reviewer = await solo.browser("boss"), await solo.browser("sam"), solo.hub("a"), solo.hub("b")
    await boss.does("add_instrument", name=ODD)
    await boss.does("describe_lab", name=ODD, timezone="America/New_York")
    await solo.asks(instrument="INS-05", purpose=ODD)
    await sam.does("report_fault", instrument="INS-05", description=ODD)
    await boss.does("say", to="proposer", text=ODD)
    repository = Repository(solo.lab.home / "code")
    await boss.does("name_repository", project="optics", path=str(repository.path))
    cited = [{"checked": ODD, "kind": "commit", "reference": repository.commit("<img src=x>", ODD)}]
    await author.do("open_topic", title=ODD, proposal="First", undo=ODD, criteria=[ODD])
    await author.do("propose", topic="T1", text=f"  {ODD}\n\n\tend", evidence=cited)
    await reviewer.do("raise_objection", topic="T1", why=ODD)
    await reviewer.do("add_memory", text=ODD, source=ODD)
    await (await solo.browser("ana")).does("decide_topic", project="optics", topic="T1")

    hub = "projects/optics"
    for who, paths in {
        "boss": ("", "approvals", "calendar?day=2026-11-09", "instruments", "settings", "messages?to=proposer"),
        "ana": (hub, f"{hub}/memory", f"{hub}/decisions?q={ODD}", "approvals", f"{hub}/T1"),
    }.items():
        page = await tabs.signed_in(solo.link(who))
        for path in paths:
            await page.goto(f"{solo.lab.url}/{path}")
            assert await page.locator("main :is(img, i:not([class])), [onerror], [href^='//']").count() == 0, path
            assert "q=" in path or ODD in await page.inner_text("main"), path
            assert ODD in await page.title()
    assert await page.locator(".exact").inner_text() == f"  {ODD}\n\n\tend"
    assert await page.locator("[data-line=added]").inner_text() == f"+{ODD}"


async def test_text_stays_text_in_a_download(solo):
    boss = await solo.browser("boss")
    await boss.does("add_instrument", name="=1+1")
    await approve(boss, await solo.asks(instrument="INS-05"))
    reply = await boss.get("/usage.csv", params={"first": "2026-11-01", "last": "2026-11-30"})
    assert reply.headers["content-disposition"] == 'attachment; filename="usage-from-2026-11-01-to-2026-11-30.csv"'
    cells = [cell for row in csv.reader(io.StringIO(reply.text)) for cell in row]
    assert [cell for cell in cells if "1+1" in cell] == ["'=1+1"]


@pytest.mark.parametrize(
    ("do", "fields", "event"),
    [
        ("propose_booking", MONDAY, "proposed"),
        ("say", {"to": "proposer", "text": "the HPLC is broken, it leaks"}, "fault_reported"),
        ("report_fault", {"instrument": "INS-01", "description": "It hums"}, "fault_reported"),
        ("ask_agent", {"project": "lab", "agent": "all", "text": "Why?"}, "message_sent"),
        ("add_closure", {"from": "2026-12-24"}, "lab_configured"),
        ("add_agent", {"project": "lab", "name": "claude"}, "agent_added"),
    ],
)
async def test_sending_a_form_twice_does_it_once(solo, do, fields, event):
    solo.hub("codex", "lab")
    boss, before = await solo.browser("boss"), len(solo.lab.events(event))
    form = {"do": do, "key": await boss.key()} | fields
    replies = await asyncio.gather(*(boss.post("/account", form) for _ in range(2)))
    await solo.lab.restart()
    replies.append(await boss.post("/account", form))
    assert [each.status_code for each in replies] == [200] * 3
    assert len(solo.lab.events(event)) == before + 1


async def test_approving_twice_books_once_and_says_the_same(solo):
    await solo.asks()
    boss = await solo.browser("boss")
    form = form_in(await boss.get("/approvals"), "approve-A1")
    assert all("Booked." in text_of(each) for each in [await boss.post("/approvals", form) for _ in range(2)])
    assert len(solo.lab.events("committed")) == 1


@pytest.mark.parametrize("value", ["", "x", "-1", "9" * 30, "0001-01-01T00:00", "9999-12-31", "\x00\u202e", "T1"])
async def test_no_value_in_any_field_breaks_a_page(solo, value):
    await solo.asks()
    await solo.hub("codex", "lab").proposes()
    boss = await solo.browser("boss")
    names = {name for action in ACTIONS.values() for name in action.model_fields} | {"day", "week", "before", "q"}
    odd = dict.fromkeys({*names, "timezone", "from", "to", "letter", "card", "commit", "reviewed", "mon"}, value)
    odd |= dict.fromkeys(("every", "dates", "ticked", "rate", "pool", "link"), value)
    key, failed = await boss.key(), []
    for do in FORMS:
        for known in ({}, {"project": "lab", "topic": "T1", "instrument": "INS-01", "request": "R1"}):
            if (await boss.post("/calendar", odd | known | {"do": do, "key": key})).status_code not in (200, 409):
                failed.append(do)
    for path in (each.format(project="lab", id="T1", letter=1, name="x", kind="csv") for each in PAGES):
        if (await boss.get(path, params=odd)).status_code not in (200, 404):
            failed.append(path)
    assert failed == []


async def test_a_form_that_is_too_large_is_refused_at_once(solo):
    reply = await (await solo.browser("sam")).send("say", to="proposer", text="x" * 300_000)
    assert (reply.status_code, "too long" in reply.text) == (413, True)


async def test_a_second_click_does_not_land_on_the_next_card(solo, tabs):
    for instrument in ("INS-02", "INS-04"):
        await solo.asks(instrument=instrument)
    page = await tabs.signed_in(solo.link("boss"), "approvals")
    # The second click comes as soon as the answer to the first is drawn.
    click = "(it) => it.detail.sent && document.querySelector('.card button').click()"
    await page.evaluate(f"addEventListener('drawn', {click}, true)")
    await page.locator("#form-approve-A1 button").click()
    await expect(page.locator(".toast")).to_contain_text("Booked")
    await expect(page.locator("#form-approve-A2 button")).to_be_enabled()
    assert solo.to_come() == ["sam INS-02 Mon 14:00-15:00"]


async def test_what_is_typed_while_a_form_is_under_way_is_kept(solo, tabs):
    page = await tabs.signed_in(solo.link("sam"), "messages")

    async def type_meanwhile(route):
        if "do=say" in (route.request.post_data or ""):
            await page.keyboard.type("and then")
        await route.continue_()

    await page.route("**/messages*", type_meanwhile)
    await page.get_by_role("textbox").fill("mine")
    await page.keyboard.press("Enter")
    await expect(page.locator(".letter")).to_have_count(2)
    await expect(page.get_by_role("textbox")).to_have_value("and then")
