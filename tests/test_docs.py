"""The docs hold to the code."""

import re
from pathlib import Path

import pytest

from tests.support.processes import lq
from tests.support.surface import commands

ROOT = Path(__file__).parents[1]
READMES = [ROOT / "README.md", ROOT / "README.zh.md"]
MANUAL = sorted((ROOT / "docs").glob("*.md"))
PAGES = [*READMES, ROOT / "CHANGELOG.md", *MANUAL]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def text_of(page):
    return page.read_text(encoding="utf-8")


def anchors(page):
    headings = re.findall(r"^#+ (.*)$", text_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@each_page
def test_every_link_path_and_cited_test_exists(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", text_of(page)):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        assert not anchor or anchor in anchors(linked), f"{target}#{anchor}"
    for path, name in re.findall(r"`(tests/[\w/]+\.py)(?:::(\w+))?`", text_of(page)):
        assert f"def {name}" in text_of(ROOT / path), f"{path}::{name}"
    paths = re.findall(r"`((?:adapters|bot|config|ledger|tests)/[\w/.]*)`", text_of(page))
    assert [each for each in paths if not (ROOT / each).exists()] == []


@pytest.mark.parametrize("readme", READMES, ids=lambda page: page.name)
def test_each_readme_links_every_page_and_the_other_readme(readme):
    targets = [each.relative_to(ROOT).as_posix() for each in (*READMES, *MANUAL) if each != readme]
    assert [each for each in targets if f"({each}" not in text_of(readme)] == []


def test_the_reference_has_every_command_and_flag_and_no_other():
    rows = re.findall(r"^\| `(lq [^`]*)`", text_of(ROOT / "docs" / "commands.md"), re.MULTILINE)
    documented = {
        re.match(r"lq( [a-z][a-z-]*)+", row)[0]: set(re.findall(r"(?<![\w-])--?[a-z][a-z-]*", row)) for row in rows
    }
    assert documented == {name: {each for each in flags if each[0] == "-"} for name, flags in commands().items()}


async def test_the_example_script_plays(tmp_path):
    page = text_of(ROOT / "docs" / "commands.md")
    flags, script = re.search(r"\$ lq (try --script .*?) <<'END'\n(.*?)END", page, re.DOTALL).groups()
    await lq("init", LQ_HOME=str(tmp_path))
    played = await lq(*flags.split(), "--json", stdin=script, LQ_HOME=str(tmp_path))
    assert [each.get("outcome") for each in played.records] == ["pending", "booked", None, "cancelled"]
