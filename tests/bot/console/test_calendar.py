"""Asking for time in a browser, by mouse, finger and keyboard; and answering the card."""

import re

from playwright.async_api import expect

from tests.bot.console.showcase import approve
from tests.support.chromium import PHONE

MONDAY = "calendar?day=2026-11-09"


async def spot(page, instrument, hour):
    """Where that time is on the screen."""
    column = page.locator(f".day[data-instrument={instrument}]")
    box, table = await column.bounding_box(), page.locator("#scroller .timetable")
    first, hours = [int(await table.get_attribute(each)) for each in ("data-first-hour", "data-hours")]
    return box["x"] + box["width"] / 2, box["y"] + box["height"] * (hour - first) / hours


async def drag(page, start, end):
    await page.mouse.move(*await spot(page, *start))
    await page.mouse.down()
    await page.mouse.move(*await spot(page, *end), steps=4)
    await page.mouse.up()


async def swipe(page, start, end):
    finger = await page.context.new_cdp_session(page)
    for kind, at in (("touchStart", start), ("touchMove", end), ("touchEnd", None)):
        points = [dict(zip("xy", await spot(page, *at), strict=True))] if at else []
        await finger.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
        if kind == "touchStart":  # It is held until the draft shows.
            await expect(page.locator(".day [data-kind=draft]")).to_be_visible()


async def sends(page, button, start, end):
    await expect(page.get_by_label("From", exact=True)).to_have_value(f"2026-11-09T{start}")
    await expect(page.get_by_label("To", exact=True)).to_have_value(f"2026-11-09T{end}")
    await page.get_by_role("button", name=button).click()


async def test_drag_to_ask_move_and_resize_and_then_cancel(either, tabs):
    page, pi = await tabs.signed_in(either.link("sam"), MONDAY), await tabs.signed_in(either.link("boss"), "approvals")
    booked, pending = (page.locator(f".day .block[data-kind={each}]") for each in ("booked", "pending"))

    async def is_approved():
        await expect(pi.locator(".card .marked")).to_have_attribute("data-kind", "pending")
        await expect(pi).to_have_title(re.compile(r"^\(1\) Approvals"))
        await pi.get_by_role("button", name="Approve", exact=True).click()
        await expect(pending).to_have_count(0)

    await drag(page, ("INS-01", 10), ("INS-01", 11.5))
    await sends(page, "Ask for this time", "10:00", "11:30")
    await expect(pending).to_contain_text("Pending sam")
    assert (await booked.count(), either.to_come()) == (0, [])
    await is_approved()
    assert either.to_come() == ["sam INS-01 Mon 10:00-11:30"]

    await drag(page, ("INS-01", 10.5), ("INS-02", 13.5))
    await sends(page, "Change to this time", "13:00", "14:30")
    await expect(pending).to_contain_text("13:00–14:30")
    await expect(booked).to_contain_text("10:00–11:30")
    await is_approved()

    await drag(page, ("INS-02", 14.42), ("INS-02", 13.92))
    await sends(page, "Change to this time", "13:00", "14:00")
    await expect(booked).to_contain_text("13:00–14:00")
    assert either.to_come() == ["sam INS-02 Mon 13:00-14:00"]

    await booked.click()
    await page.get_by_text("Cancel this booking").click()
    await page.get_by_role("button", name="Yes, cancel it").click()
    await expect(booked).to_have_count(0)
    assert either.to_come() == []


async def test_a_finger_asks_and_moves_on_a_phone(either, tabs):
    page = await tabs.signed_in(either.link("sam"), MONDAY, **PHONE)
    await swipe(page, ("INS-02", 9), ("INS-02", 11))
    await sends(page, "Ask for this time", "09:00", "11:00")
    await expect(page.locator(".toast")).to_contain_text("not booked")
    await page.goto(f"{either.lab.url}/{MONDAY}")
    await swipe(page, ("INS-02", 9.5), ("INS-02", 10.5))
    await sends(page, "Change to this time", "10:00", "12:00")
    await expect(page.locator(".day .block[data-kind=pending]")).to_contain_text("10:00–12:00")


async def test_the_keyboard_is_enough_and_a_refusal_offers_the_nearest_slot(either, tabs):
    await approve(
        await either.browser("boss"), await either.asks("ana", start="2026-11-09T09:00", end="2026-11-09T10:00")
    )
    page = await tabs.signed_in(either.link("sam"), MONDAY)
    await page.get_by_label("Purpose").focus()
    await page.keyboard.type("Embryos\n")
    await expect(page.locator(".toast")).to_contain_text("15 min of cleaning")
    await expect(page.locator(".toast")).to_contain_text("10:15–11:15")
    await expect(page.get_by_label("Purpose")).to_have_value("Embryos")
    await expect(page.get_by_role("button", name="Ask for that slot")).to_be_focused()
    await expect(page.get_by_role("button", name="Ask for that slot")).to_be_enabled()
    await page.keyboard.press("Enter")
    await page.locator(".block.own").focus()
    await page.keyboard.press("Enter")
    await expect(page.get_by_role("button", name="Change to this time")).to_be_visible()
    await page.get_by_label("From", exact=True).fill("2026-11-09T15:00")
    await page.keyboard.press("Enter")
    await expect(page.locator(".block.own")).to_contain_text("15:00–16:00")
    assert "Embryos" in await (await either.browser("boss")).reads("/approvals")


async def test_a_week_and_the_way_between_days(either, tabs):
    await approve(await either.browser("boss"), await either.asks())
    page = await tabs.signed_in(either.link("sam"), "calendar")
    await page.get_by_role("link", name="Confocal microscope").click()
    await page.get_by_role("link", name="Later").click()
    await expect(page.locator("[data-day='2026-11-09'] .block")).to_contain_text(["Cleaning", "Booked sam"])
    await expect(page.locator("[data-day='2026-11-15'] .block")).to_contain_text("Closed")
    await page.locator("#jump select").select_option("INS-02")
    await expect(page.locator("h1")).to_contain_text("HPLC Mon 9 Nov")
    await page.get_by_role("link", name="My bookings").click()
    await expect(page.locator("#booked")).to_contain_text("Mon 9 Nov 14:00–15:00")


async def test_plain_words_and_notices_and_a_decline_with_its_reason(either, tabs):
    page, pi = await tabs.signed_in(either.link("sam")), await tabs.signed_in(either.link("boss"))
    await page.get_by_label("Or just say it").fill("HPLC Monday at 10")
    await page.keyboard.press("Enter")
    await expect(page.locator(".letter").last).to_contain_text("For how long?")
    await page.get_by_role("textbox").fill("90 min")
    await page.keyboard.press("Enter")
    await pi.locator("summary", has_text="Decline").click()
    await pi.get_by_label("Reason").fill("The column is ")
    await page.get_by_role("textbox").fill("half a thou")
    await either.asks("ana")
    await expect(pi.locator(".card")).to_have_count(2)
    await pi.keyboard.type("being changed\n")
    await expect(page.locator(".letter").last).to_contain_text("The column is being changed")
    await expect(page.get_by_role("textbox")).to_have_value("half a thou")
    assert either.to_come() == []


async def test_the_labs_pages(either, tabs):
    page = await tabs.signed_in(either.link("boss"), "people")

    async def does(within, action, button, **fields):
        await page.locator(within).locator("summary", has_text=action).click()
        form = page.locator(within).locator("details[open] > form")
        for name, value in fields.items():
            field = form.locator(f"[name={name}]")
            await (field.select_option(value) if name == "instrument" else field.fill(value))
        await form.get_by_role("button", name=button).click()

    sam = f"#person-{either.holder('sam').user}"
    await page.locator(sam).get_by_text("Change").click()
    await does(sam, "Record a training", "Save", instrument="INS-03")
    await expect(page.locator(sam)).to_contain_text("Trained: Flow cytometer")

    await page.get_by_role("link", name="Standing approvals").click()
    await page.get_by_label("Flow cytometer").check()
    await page.get_by_label("Last day").fill("2026-12-31")
    await page.get_by_role("button", name="Bring the card").click()
    await page.get_by_role("button", name="Approve", exact=True).click()
    await expect(page.locator("#G1")).to_contain_text("In force")
    await (await either.browser("sam")).does("say", to="proposer", text="flow Monday 2-3pm")
    assert either.to_come() == ["sam INS-03 Mon 14:00-15:00"]

    await page.get_by_role("link", name="Instruments").click()
    await does("#instrument-INS-02", "Report a fault", "Send", description="It leaks")
    await expect(page.locator("#F1")).to_contain_text("It leaks")
    await expect(page).to_have_title(re.compile(r"^\(1\) "))
    await does("#instrument-INS-02", "Take out of service", "Bring the card", reason="Seal")
    await page.get_by_role("button", name="Approve", exact=True).click()
    for button in ("Back in service", "It is mended"):
        await page.get_by_role("button", name=button).click()
        await expect(page.get_by_role("button", name=button)).to_have_count(0)

    await page.goto(f"{either.lab.url}/usage?first=2026-11-07&last=2026-11-30")
    await expect(page.locator("#chart-people tr")).to_have_text(re.compile(r"sam\s+1 h"))
    async with page.expect_download() as downloading:
        await page.get_by_role("link", name="Download for Excel").click()
    assert (await (await downloading.value).path()).read_bytes().startswith(b"PK")

    await page.get_by_role("link", name="Audit trail").click()
    await page.get_by_role("button", name="Verify it now").click()
    await expect(page.locator("#verification")).to_contain_text(f"all {either.lab.events()[-1]['seq']} events chained")


async def test_the_last_drag_counts_whatever_was_chosen_in_the_form(solo, tabs):
    page = await tabs.signed_in(solo.link("sam"), MONDAY)
    await drag(page, ("INS-01", 10), ("INS-01", 11))
    await expect(page.locator("#ask[data-drafting]")).to_be_visible()
    await page.locator("#ask select[name=instrument]").select_option("INS-02")
    await page.get_by_label("To", exact=True).fill("2026-11-09T17:00")
    await drag(page, ("INS-01", 9), ("INS-01", 11))
    await sends(page, "Ask for this time", "09:00", "11:00")
    await expect(page.locator("[data-instrument=INS-01] [data-kind=pending]")).to_be_visible()
