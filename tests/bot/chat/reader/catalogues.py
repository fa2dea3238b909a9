import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[4]


def catalogue(language, *path):
    """One table of the wording, such as `help.tool`, gathered from every feature's file."""
    merged = {}
    for file in (ROOT / "bot" / "chat").rglob(f"{language}.toml"):
        table = tomllib.loads(file.read_text(encoding="utf-8"))
        for name in path:
            table = table.get(name, {})
        merged |= table
    return merged
