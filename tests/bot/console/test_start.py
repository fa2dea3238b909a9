"""`lq start` in an empty folder, as a new user would meet it."""

import asyncio
import re
import signal
from contextlib import asynccontextmanager
from types import SimpleNamespace

from playwright.async_api import expect

from bot.service.listening import bind
from tests.bot.mcp.clients import Agent
from tests.support.basics import eventually
from tests.support.browsers import Browser
from tests.support.chromium import serious_findings
from tests.support.processes import LQ, environment, lq


def free_port():
    with bind("127.0.0.1", 0) as probe:
        return probe.getsockname()[1]


@asynccontextmanager
async def started(folder, port, *options):
    """The browser that it opens is a script, which writes the address down."""
    opener, pipe = folder.with_name("opener"), asyncio.subprocess.PIPE
    opener.write_text(f'#!/bin/sh\necho "$1" > "{opener}.new" && mv "{opener}.new" "{opener}.txt"\n')
    opener.chmod(0o755)
    command, values = (*LQ, "start", "--port", str(port), *options), environment(BROWSER=str(opener))
    process = await asyncio.create_subprocess_exec(*command, cwd=folder, env=values, stdout=pipe, stderr=pipe)
    try:
        while b"The console is at" not in (line := await process.stdout.readline()):
            assert line, await process.stderr.read()
        yield opener.with_suffix(".txt")
        process.send_signal(signal.SIGINT)
        out, err = (each.decode() for each in await process.communicate())
        assert not re.search(r'link=|"error"|Traceback', out + err), out + err
    finally:
        if process.returncode is None:
            process.kill()
            await process.wait()


async def test_from_an_empty_folder_to_a_booking_and_an_agents_first_call(tmp_path, tabs):
    (folder := tmp_path / "our lab").mkdir()
    port = free_port()
    url = f"http://127.0.0.1:{port}"
    async with started(folder, port) as opened:
        await eventually(opened.exists, "the browser")
        page = await tabs.open(opened.read_text().strip(), timezone_id="Asia/Shanghai")
        await page.get_by_role("button", name="Sign in").click()
        await expect(page.get_by_label("Time zone")).to_have_value("Asia/Shanghai")
        assert await serious_findings(page) == []
        await page.get_by_label("Your username").fill("Mei.Lin")
        await page.get_by_label("The lab's name").fill('Lin "optics" 实验室')
        await page.get_by_role("button", name="Continue").click()
        for form, name in (("instrument", "Confocal"), ("project", "firmware")):
            await page.locator(f"#form-{form} [name=name]").fill(name)
            await page.locator(f"#form-{form} button").click()
            await expect(page.locator(f"#{form}s li")).to_contain_text(name)

        await page.get_by_role("link", name="Add an agent").click()
        await page.get_by_label("Name").fill("codex")
        await page.get_by_role("button", name="Add an agent").click()
        await expect(page.locator(".secret")).to_contain_text(f"{url}/mcp")
        await expect(page.locator("#agent-codex")).to_have_attribute("data-available", "no")
        token = await page.locator("#secret-value").inner_text()
        await Agent(SimpleNamespace(url=url), "codex", token).call("briefing")
        await expect(page.locator("#agent-codex")).to_have_attribute("data-available", "yes")
        await expect(page.locator("#secret-value")).to_have_text(token)

        await page.goto(f"{url}/people")
        await page.get_by_label("Their username").fill("sam")
        await page.get_by_role("button", name="Make a link").click()
        sam = await Browser(url).by_link(await page.locator("#secret-value").inner_text())
        await sam.does("say", to="proposer", text="confocal tomorrow 2-4pm")
        await expect(page).to_have_title(re.compile(r"^\(1\) "))
    await expect(page.get_by_text("The connection is gone")).to_be_visible()

    async with started(folder, port, "--no-browser"):
        await expect(page.get_by_text("The connection is gone")).to_be_hidden()
        await page.get_by_role("link", name="Approvals 1").click()
        await page.get_by_role("button", name="Approve", exact=True).click()
        await expect(page.locator(".toast")).to_contain_text("Booked")
        assert "@mei.lin approved it" in await sam.reads("/messages")
    [booking] = (await lq("bookings", "--json", cwd=folder)).records
    assert booking["start"].endswith("T06:00:00Z")
    assert [each["username"] for each in (await lq("person", "list", "--json", cwd=folder)).records] == [
        "mei.lin",
        "sam",
    ]
    assert (await lq("audit", "verify", cwd=folder)).status == 0


async def test_a_port_that_is_taken_is_named_and_nothing_is_lost(tmp_path):
    (folder := tmp_path / "lab").mkdir()
    with bind("127.0.0.1", 0) as taken:
        refused = await lq("start", "--no-browser", "--port", taken.getsockname()[1], cwd=folder)
    assert (refused.status, "is in use" in refused.err, "--port" in refused.err) == (1, True, True)
    async with started(folder, port := free_port(), "--no-browser"):
        link = (await lq("login", "pi", cwd=folder)).out.splitlines()[-1]
        assert "Welcome" in await (await Browser(f"http://127.0.0.1:{port}").by_link(link)).reads("/")
