"""A language's templates: every `en.toml` or `zh.toml` under `bot/chat`, under dotted keys."""

import tomllib
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import Any

from ledger.core.lab import Language


@cache
def catalogue(language: Language) -> Mapping[str, str]:
    entries: dict[str, str] = {}
    for path in sorted(Path(__file__).parents[1].rglob(f"{language}.toml")):
        for key, template in flat(tomllib.loads(path.read_text(encoding="utf-8"))):
            if key in entries:
                raise ValueError(f"{path} defines {key} again")
            entries[key] = template
    return entries


@cache
def reworded(language: Language, table: str) -> Mapping[str, str]:
    """For another door: each entry of that table takes the place of the one with the same key."""
    usual = catalogue(language)
    return dict(usual) | {
        key.removeprefix(f"{table}."): text for key, text in usual.items() if key.startswith(f"{table}.")
    }


def flat(table: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for name, value in table.items():
        if isinstance(value, dict):
            yield from flat(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value
