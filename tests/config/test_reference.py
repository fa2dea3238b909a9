"""docs/settings.md says what the code does."""

import re
from pathlib import Path

import pytest

from config.lab_file import ClosureTable, GroupTable, InstrumentTable, LabFile, QuotaTable, read_lab
from config.settings import Settings, in_env_file
from ledger.core.lab import WEEKDAYS

PAGE = (Path(__file__).parents[2] / "docs/settings.md").read_text(encoding="utf-8")


def rows(heading):
    """The first table under a heading, without its header."""
    table = re.search(rf"(?m)^#+ {heading}\n(?s:.*?)((?:^\|.*\n)+)", PAGE)[1]
    return [[cell.strip() for cell in line.split("|")[1:-1]] for line in table.splitlines()[2:]]


def example(language):
    return re.search(rf"(?s)```{language}\n(.*?)```", PAGE)[1]


def test_every_setting_is_listed_with_its_default():
    def shown(default):
        return {None: "none", Path(): "the working directory", True: "`true`"}.get(default, f"`{default}`")

    assert {name: default for name, default, _ in rows("Settings")} == {
        f"`LQ_{name.upper()}`": shown(field.default) for name, field in Settings.model_fields.items()
    }


def listed(heading):
    """Each key under a heading, and whether it is said to be required."""
    return {key: required == "yes" for keys, required, _ in rows(heading) for key in re.findall(r"`(\w+)`", keys)}


@pytest.mark.parametrize(
    ("heading", "table"),
    [
        ("Keys at the top", LabFile),
        ("Closures", ClosureTable),
        ("Instruments", InstrumentTable),
        ("Groups", GroupTable),
        ("Quotas", QuotaTable),
    ],
)
def test_every_key_is_listed_with_whether_it_is_required(heading, table):
    fields = {field.alias or name: field for name, field in table.model_fields.items()}
    assert listed(heading) == {key: field.is_required() for key, field in fields.items()}


def test_every_day_is_listed():
    assert listed("Hours") == dict.fromkeys(WEEKDAYS, False)


@pytest.mark.parametrize(
    "key", ["cleaning_minutes", "max_minutes", "horizon_days", "min_minutes", "cancel_notice_hours", "check_in_minutes"]
)
def test_stated_ranges_are_the_real_ones(key):
    meaning = next(row[2] for row in rows("Instruments") if row[0] == f"`{key}`")
    with pytest.raises(ValueError, match=f"from {re.search('[0-9]+ to [0-9]+', meaning)[0]},"):
        InstrumentTable.model_validate({"id": "a", "name": "b", key: -1})


@pytest.mark.parametrize(("given", "used"), rows("The site URL"))
def test_site_urls(tmp_path, given, used):
    assert Settings.isolated(tmp_path, mattermost_url=given.strip("`")).mattermost_url == used.strip("`")


def test_examples_are_read(tmp_path):
    (tmp_path / "lab.toml").write_text(example("toml"), encoding="utf-8")
    (tmp_path / ".env").write_text(example("dotenv"), encoding="utf-8")
    assert read_lab(tmp_path / "lab.toml").instruments[0].hours == {"fri": ((18 * 60, 30 * 60),)}
    assert in_env_file(tmp_path)["lab_file"] == r"D:\rao\lab.toml"
