"""Every page, as axe-core and a ruler see it: wide, light and in English; and on a phone, dark and in Chinese."""

import re

import pytest
from markdown_it import MarkdownIt

from bot.chat.wording.catalogue import catalogue
from bot.console.drawing import words
from tests.bot.console.labs import Solo
from tests.bot.console.showcase import a_busy_day
from tests.support.chromium import PHONE, serious_findings

LOOKS = {"en": {"color_scheme": "light"}, "zh": PHONE | {"color_scheme": "dark"}}
EMPTY = (
    "/",
    "/calendar",
    "/bookings",
    "/approvals",
    "/messages?to=proposer",
    "/usage",
    "/standing-approvals",
    "/sign-in?link=x",
)
OPEN_ALL = "document.querySelectorAll('details').forEach(each => each.open = true)"


async def faults_of(page, url):
    assert (await page.goto(url)).status == (403 if "sign-in" in url else 200), url
    await page.evaluate(OPEN_ALL)
    width = await page.evaluate("document.documentElement.scrollWidth")
    too_wide = [width] if width > page.viewport_size["width"] else []
    stray_markup = re.findall(r".{0,20}(?:\*\*|\{\w+\}).{0,20}", await page.inner_text("body"))
    return [(url, each) for each in (*await serious_findings(page), *too_wide, *stray_markup)]


@pytest.mark.parametrize("language", LOOKS)
async def test_every_page_of_a_busy_lab_with_years_behind_it(idle_lab, tabs, language):
    solo = await Solo(idle_lab).shared().begin(with_years=True)
    paths = (await a_busy_day(solo)).values()
    page = await tabs.signed_in(f"{solo.link('boss')}&lang={language}", **LOOKS[language])
    assert await page.get_attribute("html", "lang") == language
    faults = [each for path in paths for each in await faults_of(page, solo.lab.url + path)]
    assert not faults, "\n".join(map(str, faults))


@pytest.mark.parametrize("language", LOOKS)
async def test_an_empty_page_teaches_the_next_step(solo, tabs, language):
    page = await tabs.signed_in(f"{solo.link('ana')}&lang={language}", **LOOKS[language])
    for path in (*EMPTY, "/sign-in?link=x", *(f"/projects/optics{each}" for each in ("", "/memory", "/decisions"))):
        assert await faults_of(page, solo.lab.url + path) == []
        assert await page.locator(".empty, #ask, .outside").count(), path


def test_both_languages_say_the_same_things():
    def fields(language):
        return {key: set(re.findall(r"\{(\w+)\}", text)) for key, text in words(language).items()}

    assert fields("zh") == fields("en")


@pytest.mark.parametrize("language", LOOKS)
def test_markdown_closes_every_bold_phrase_of_the_bots(language):
    """It does not between a Chinese full stop and a letter."""
    texts = (re.sub(r"\{.*?\}", "x", each) for each in (*catalogue(language).values(), *words(language).values()))
    assert [each for each in texts if "**" in MarkdownIt().render(each)] == []
