"""A long list comes in pages, says how long it is, and can be searched."""

import html
import re

import pytest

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
        ("/instruments?", r'id="instrument-(.*?)"', 64, "oven+59", 1),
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
