"""The page in headless Chromium, against an `lq demo` process."""

from contextlib import asynccontextmanager

import pytest
from playwright.async_api import expect

from tests.support.chromium import serious_findings

OVERFLOWING = "all => all.filter(each => each.scrollWidth > each.clientWidth).map(each => each.outerHTML)"


@pytest.fixture
def demo(tabs, start_demo):
    return start_demo()


@pytest.fixture
def visit(tabs, demo):
    @asynccontextmanager
    async def visiting(width=1440, height=900, locale="en-US"):
        page = await tabs.open(demo.address(), viewport={"width": width, "height": height}, locale=locale)
        await expect(step(page, "ask")).to_be_visible()
        yield page
        await page.close()

    return visiting


def step(page, name):
    return page.locator(f"[data-step={name}]")


async def write(pane, text):
    await pane.get_by_role("textbox").fill(text)
    await pane.get_by_role("textbox").press("Enter")


async def tab_to(page, target):
    for _ in range(60):
        await page.keyboard.press("Tab")
        if await target.evaluate("each => each === document.activeElement"):
            return
    pytest.fail(f"Tab never reaches {target}")


async def test_a_request_is_booked_by_a_click(visit):
    async with visit() as page:
        channel, desk, commits = page.locator("#channel"), page.locator("#desk"), page.locator("[data-type=committed]")
        await expect(page.get_by_text("Everyone here is synthetic")).to_be_visible()

        await step(page, "ask").click()
        await expect(channel.locator(".thread .reply[data-outcome=pending]")).to_contain_text("15:45")
        await expect(page.locator("[data-type=card_issued]")).to_be_visible()
        await expect(commits).to_have_count(0)

        await desk.get_by_role("button", name="Approve", exact=True).click()
        await expect(desk.locator(".card .badge")).to_have_text("Booked")
        await expect(desk.locator(".card .actions")).to_have_count(0)
        await expect(desk.locator(".ephemeral")).to_contain_text("Only visible to Rao")
        await expect(channel.locator(".thread .reply .badge")).to_have_text(["Pending", "Booked"])
        await expect(commits).to_contain_text("by rao")
        await expect(step(page, "approve")).to_contain_text("Done")

        await page.reload()
        await expect(channel.locator(".badge")).to_have_text(["Pending", "Booked"])
        await expect(commits).to_have_count(1)
        await expect(step(page, "ask")).to_contain_text("Done")


async def test_the_keyboard_is_enough(visit):
    async with visit() as page:
        channel, desk, keys = page.locator("#channel"), page.locator("#desk"), page.keyboard
        await tab_to(page, channel.get_by_role("radio", name="Sam"))
        await keys.press("ArrowRight")
        await tab_to(page, page.get_by_role("textbox", name="Message the channel as Mei"))
        await keys.type("@labops book the HPLC at 10am on the next open day\n")
        await expect(channel.locator(".badge")).to_have_text("Question")
        await tab_to(page, channel.get_by_role("button", name="Reply in the thread of Mei"))
        await keys.press("Enter")
        await keys.type("90 min\n")
        await expect(desk.locator(".card")).to_contain_text("A1")

        await tab_to(page, page.get_by_role("textbox", name="Message @pi-desk as Rao"))
        await keys.type("A1 1\n")

        await expect(channel.locator(".thread")).to_have_count(1)
        await expect(channel.locator(".badge")).to_have_text(["Question", "Pending", "Booked"])


async def test_a_student_neither_sees_nor_answers_the_card(visit):
    async with visit() as page:
        desk = page.locator("#desk")
        await step(page, "ask").click()
        await expect(desk.locator(".card")).to_be_visible()

        await desk.get_by_role("radio", name="Sam").check()
        await write(desk, "A1 1")

        await expect(desk.locator(".badge")).to_have_text(["Refused"])
        await desk.get_by_role("button", name="Back to the PI").click()
        await expect(desk.locator(".badge")).to_have_text(["Needs an answer"])


async def test_markdown_is_drawn_and_html_stays_text(visit):
    html = '<img src="/x" onerror="document.title=1"><script>document.title=1</script> ![a](/y) [b](/z)'
    async with visit() as page:
        channel = page.locator("#channel")
        await write(channel, html)
        await expect(channel.locator(".text")).to_have_text(html)
        await write(channel, r"**bold `a**b`** _slanted_ snake_case_name \*plain\* `<i>`")

        text = channel.locator(".text").nth(1)
        await expect(text).to_have_text("bold a**b slanted snake_case_name *plain* <i>")
        await expect(text.locator("strong")).to_have_text("bold a**b")
        await expect(text.locator("em")).to_have_text("slanted")
        await expect(text.locator("code")).to_have_text(["a**b", "<i>"])
        await expect(channel.locator(".text :is(img, script, a, i)")).to_have_count(0)


async def test_the_whole_story_in_chinese_fits_a_phone(visit):
    async with visit(width=360, height=740) as page:
        await page.get_by_role("radio", name="中文").check()
        await expect(page.locator("html")).to_have_attribute("lang", "zh")
        await expect(page.get_by_text("人物均为虚构")).to_be_visible()

        await expect(page.locator("#desk .badge")).to_have_text(["信息"])
        await step(page, "ask").click()
        await expect(page.locator("#desk .card").get_by_role("button", name="批准", exact=True)).to_be_visible()
        for button in (await page.locator("#guide li button").all())[1:]:
            await button.click()
        await write(page.locator("#channel"), "x" * 200)

        badges = ["待审批", "已约上", "未受理", "未受理", "待审批", "已驳回", "信息"]
        await expect(page.locator("#channel .badge")).to_have_text(badges)
        await expect(page.locator("#channel .text").last).to_have_text("x" * 200)
        assert await page.locator("html, nav, section, .log, form, ol").evaluate_all(OVERFLOWING) == []


async def test_a_standing_approval_its_calendar_file_and_the_weeks_picture(visit):
    async with visit() as page:
        channel, viewer = page.locator("#channel"), page.get_by_role("dialog")
        await page.get_by_role("radio", name="Approve once").check()
        await step(page, "grant").click()
        await page.locator("#desk").get_by_role("button", name="Approve", exact=True).click()
        await expect(page.locator("#desk .card .badge")).to_have_text("Approved")
        await step(page, "inside").click()
        await expect(channel.locator(".badge")).to_have_text("Booked")

        async with page.expect_download() as downloading:
            await channel.get_by_role("button", name="Download").click()
        download = await downloading.value
        assert download.suggested_filename.endswith(".ics")
        assert "qPCR" in (await download.path()).read_text()

        await step(page, "week").click()
        await expect(channel.get_by_role("img", name="Timetable: Confocal microscope")).to_have_class("painted")
        await tab_to(page, channel.get_by_role("button", name="Enlarge"))
        await page.keyboard.press("Enter")
        large = viewer.get_by_role("img", name="Timetable: Confocal microscope")
        await expect(large).to_be_visible()
        colours = "it => new Set(it.getContext('2d').getImageData(0, 0, it.width, it.height).data).size"
        assert await large.evaluate(colours) > 100
        await page.keyboard.press("Escape")
        await expect(channel.get_by_role("button", name="Enlarge")).to_be_focused()


async def test_a_button_starts_the_agents_and_a_click_decides_on_a_phone(visit, demo):
    async with visit(width=360, height=740) as page:
        thread = page.locator("#channel .thread")
        await page.get_by_role("radio", name="Two agents").check()
        await step(page, "agents").click()
        await expect(thread.locator("blockquote").first).to_contain_text("disk is full")
        for name in ("objection", "revision", "review"):
            await expect(step(page, name)).to_contain_text("Done")
        await step(page, "revision").click()
        await expect(thread.locator("article:focus")).to_contain_text("Proposal r2")

        await page.locator("#desk").get_by_role("button", name="Approve", exact=True).click()

        await expect(thread.locator(".badge").first).to_have_text("Resolved")
        await expect(step(page, "adopt")).to_contain_text("Done")
        assert await page.locator("html, nav, section, .log, form, ol").evaluate_all(OVERFLOWING) == []
        demo.process.terminate()
    assert demo.ending() == (0, "")


async def test_a_chinese_browser_gets_chinese_and_hears_when_the_demo_stops(visit, demo):
    async with visit(locale="zh-CN") as page:
        demo.process.terminate()
        await expect(page.locator("#trouble")).to_contain_text("演示没有响应")


async def test_the_console_stands_beside_the_chat_on_the_same_lab(visit):
    async with visit() as page:
        console = page.frame_locator("#console iframe")
        await step(page, "ask").click()
        await expect(console.locator("#A1")).to_be_visible()
        assert await serious_findings(page) == []
        await console.get_by_role("button", name="Approve", exact=True).click()
        await expect(page.locator("#desk .card .badge")).to_have_text("Booked")
        await page.locator("#channel").get_by_role("button", name="Open in the console").last.click()
        await expect(console.locator(".me")).to_contain_text("@sam")
        await expect(console.locator(".block.own")).to_contain_text("Booked sam")


async def test_direct_messages_with_the_proposer_can_be_seen_and_written(visit):
    async with visit() as page:
        channel = page.locator("#channel")
        await step(page, "ask").click()
        await expect(page.locator("#desk .card")).to_be_visible()
        await write(page.locator("#desk"), "A1 2 the laser is being aligned")
        await channel.get_by_role("radio", name="Direct (1 new)").check()
        await expect(channel.locator("article")).to_contain_text("the laser is being aligned")
        await write(channel, "HPLC 10-11am on the next open day")
        await expect(channel.locator(".badge").last).to_have_text("Pending")


async def test_the_guide_keeps_its_place(visit):
    async with visit() as page:
        current = page.locator("#guide [aria-current=step]")
        await write(page.locator("#channel"), "@labops could I have the HPLC 10-11am on the next open day")
        await expect(current).to_contain_text("approve R")
        await page.get_by_role("radio", name="Approve once").check()
        await step(page, "grant").dblclick()
        await expect(current).to_contain_text("A2 1")
        await step(page, "grant").click()
        await page.reload()
        await expect(current).to_contain_text("A2 1")
        await write(page.locator("#desk"), "A2 1")
        await expect(current).to_have_attribute("data-step", "inside")
        await expect(page.locator("#desk .card")).to_have_count(2)


async def test_a_scripted_agent_that_is_refused_says_so(visit):
    async with visit() as page:
        await write(page.locator("#desk"), "pause all")
        await expect(page.locator("#desk .badge")).to_have_text("Info")
        await page.get_by_role("radio", name="Two agents").check()
        await step(page, "agents").click()
        await expect(page.locator("#mishaps")).to_contain_text("refused scripted-author’s open_topic: paused")


async def test_on_a_phone_a_new_card_is_announced_and_its_buttons_are_in_sight(visit):
    async with visit(width=375, height=667) as page:
        await write(page.locator("#channel"), "@labops qPCR 1-5pm on the next open day")
        await page.get_by_role("button", name="Card A1 waits for Rao").click()
        for button in await page.locator("#desk .actions button").all():
            await expect(button).to_be_in_viewport(ratio=1)
        await expect(page.locator("#news button")).to_have_count(0)
