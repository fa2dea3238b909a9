"""Released names that `names.txt` does not hold: the lab file's keys, and log names that a short run never writes."""

import ast
from pathlib import Path

import pytest

import bot
from config.lab_file import LAB, Table

LAB_FILE = """
    name timezone team channel pi language hours closures instruments
    hours.mon hours.tue hours.wed hours.thu hours.fri hours.sat hours.sun
    closures.from closures.to closures.reason
    instruments.id instruments.name instruments.aliases instruments.cleaning_minutes instruments.max_minutes
    instruments.horizon_days instruments.training_required instruments.hours
"""
LOGGED = {
    "bot/cli/serving.py": "stopped",
    "bot/router": "edit_received",
    "bot/runtime/sender.py": "card_not_rewritten post_not_rewritten card_undeliverable post_undeliverable",
    "bot/runtime/gateway.py": "call_handled agent tool user_id outcome code request",
    "bot/fallback": "model_chose model_failed model_asked",
    "adapters/llm": "model reasoning_effort",
}


def keys_of(table, prefix=""):
    for name, value in table.keys.items():
        yield prefix + name
        yield from keys_of(value, f"{prefix}{name}.") if isinstance(value, Table) else ()


def test_the_lab_file_keeps_its_keys_and_needs_no_new_one():
    assert set(LAB_FILE.split()) - set(keys_of(LAB)) == set()
    assert set(LAB.required) <= {"name", "timezone", "team", "channel", "pi"}
    assert (LAB.keys["closures"].required, LAB.keys["instruments"].required) == (("from",), ("id", "name"))


@pytest.mark.parametrize(("place", "names"), LOGGED.items())
def test_the_code_that_logs_them_still_names_them(place, names):
    path = Path(bot.__file__).parents[1] / place
    files = path.glob("*.py") if path.is_dir() else [path]
    nodes = [node for file in files for node in ast.walk(ast.parse(file.read_text(encoding="utf-8")))]
    found = {node.value for node in nodes if isinstance(node, ast.Constant)}
    found |= {node.arg for node in nodes if isinstance(node, ast.keyword)}
    assert set(names.split()) - found == set()
