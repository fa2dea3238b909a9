"""Headless Chromium. A script's error, a breach of a page's policy or a request to another host fails the test."""

import shutil
from contextlib import asynccontextmanager
from pathlib import Path
from urllib.parse import urlsplit

from playwright.async_api import async_playwright, expect

from tests.support.basics import PATIENCE, missing

QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
AXE = Path(__file__).parents[2] / "node_modules/axe-core/axe.min.js"
PHONE = {"viewport": {"width": 375, "height": 740}, "has_touch": True, "is_mobile": True}

expect.set_options(timeout=PATIENCE * 1000)


class Tabs:
    def __init__(self, browser):
        self._browser, self.hosts, self.errors = browser, set(), []

    async def open(self, url, **options):
        """In a browser of its own."""
        page = await self._browser.new_page(**{"viewport": {"width": 1440, "height": 900}, "locale": "en-US"} | options)
        page.set_default_timeout(PATIENCE * 1000)
        for kind in ("request", "websocket"):
            page.on(kind, lambda request: self.hosts.add(urlsplit(request.url).hostname))
        page.on("pageerror", lambda error: self.errors.append(error))
        page.on("console", lambda line: "Content Security Policy" in line.text and self.errors.append(line.text))
        await page.goto(url)
        return page

    async def signed_in(self, link, path="", **options):
        page = await self.open(f"{link}&next={path.replace('&', '%26')}", **options)
        await page.get_by_role("button").click()
        await page.locator("html.scripted").wait_for()
        return page


@asynccontextmanager
async def open_tabs():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser") or missing("Chromium on PATH")
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=chromium, args=QUIET)
        tabs = Tabs(browser)
        yield tabs
        await browser.close()
    assert (tabs.hosts - {"127.0.0.1", None}, tabs.errors) == (set(), [])


async def serious_findings(page):
    if not AXE.exists():
        missing("axe-core: `npm install --no-save --no-package-lock axe-core@4`")
    await page.evaluate(AXE.read_text(encoding="utf-8"))
    found = await page.evaluate("axe.run({ resultTypes: ['violations'], iframes: false }).then(it => it.violations)")
    return [
        (each["id"], node["html"][:200], node["failureSummary"])
        for each in found
        if each["impact"] in ("serious", "critical")
        for node in each["nodes"][:3]
    ]
