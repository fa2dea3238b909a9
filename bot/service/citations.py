"""Looks up the commits and file hashes that an action cites, before its transaction begins."""

import re
from collections.abc import Collection, Sequence
from contextlib import closing

import structlog

from ledger.hub.evidence import names_in
from ledger.hub.values import Citation

_SECONDS = 8.0
_NO_PATH = re.compile(
    r"\b(?:sha-?\d+|md5)(?:sum)?\b|(?<!\S)(?:file|hash|blob|of|is|has|the)(?![\w./-])|[`'\"()<>,;:=@*]", re.IGNORECASE
)

log = structlog.get_logger()


def look_up(repositories: Collection[str], cited: Sequence[Citation]) -> frozenset[tuple[str, str, str]]:
    """For `Caller.found`. A reference with several ids is found only if each is."""
    from adapters.git import History  # Most labs have no repository, and need not load the library.

    found = set()
    for path in repositories:
        try:
            with closing(History(path, _SECONDS)) as history:
                for each in cited:
                    names, files = names_in(each), _files_in(each)
                    if all(
                        history.has_commit(one) if each.kind == "commit" else history.has_file(one, files)
                        for one in names
                    ):
                        found.add((path, each.kind, each.reference.raw))
        except Exception as error:  # Agents write to it, so it may be in any state.
            log.warning("repository_unreadable", reason=f"{path}: {type(error).__name__}")
    return frozenset(found)


def _files_in(cited: Citation) -> list[str]:
    """What stands beside the hash: as a whole, since a path may have spaces in it, and word by word."""
    rest = cited.reference.raw
    for each in names_in(cited):
        rest = rest.replace(each, " ")
    rest = _NO_PATH.sub(" ", rest).strip()
    return [rest, *rest.split()] if rest else []
