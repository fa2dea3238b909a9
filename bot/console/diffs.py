"""What changed between two revisions, and in a commit."""

import re
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import groupby

import structlog

from ledger.core.values import UserText

_PIECE = re.compile(r"[A-Za-z0-9_]+|.", re.DOTALL)
_MOST_BYTES, _SECONDS = 100_000, 5.0

log = structlog.get_logger()


@dataclass(frozen=True)
class Commit:
    message: UserText
    lines: tuple[tuple[str, UserText], ...]  # Each with its kind.
    is_whole: bool


def between(old: UserText | None, new: UserText | None) -> Iterator[tuple[str, UserText]]:
    """Word by word: what was `kept`, `cut` and `added`."""
    before, after = (_PIECE.findall(each.raw if each else "") for each in (old, new))
    steps = [
        ("".join(before[ends[0] : ends[1]]), "".join(after[ends[2] : ends[3]]))
        for _, *ends in SequenceMatcher(None, before, after).get_opcodes()
    ]
    # A lone space between two changes would only chop them up.
    for _, run in groupby(steps, lambda step: step[0] == step[1] != " "):
        cut, added = map("".join, zip(*run, strict=True))
        parts = {"kept": cut} if cut == added else {"cut": cut, "added": added}
        yield from ((kind, UserText(text)) for kind, text in parts.items() if text)


def commit_in(repository: str, digits: str) -> Commit | None:
    try:
        return _commit(repository, digits)
    except LookupError:
        return None
    except Exception as error:  # Agents write to it, so it may be in any state.
        log.warning("repository_unreadable", reason=f"{repository}: {type(error).__name__}")
        return None


@lru_cache(maxsize=16)
def _commit(repository: str, digits: str) -> Commit:
    from adapters.git import History  # Most labs have no repository, and need not load the library.

    with closing(History(repository, _SECONDS)) as history:
        if (found := history.changes_in(digits, _MOST_BYTES)) is None:
            raise LookupError  # That is not remembered: it may yet be committed.
    message, patch, is_whole = found
    return Commit(UserText(message.strip()), tuple(_lines(patch)), is_whole)


def _lines(patch: str) -> Iterator[tuple[str, UserText]]:
    is_heading = False
    for line in patch.replace("\r\n", "\n").removesuffix("\n").split("\n"):
        is_heading = line.startswith("diff --git ") or (is_heading and not line.startswith("@@"))
        if not (is_heading and line.startswith(("index ", "--- ", "+++ "))):
            kind = "file" if is_heading else {"+": "added", "-": "cut", "@": "place"}.get(line[:1], "kept")
            yield kind, UserText(line)
