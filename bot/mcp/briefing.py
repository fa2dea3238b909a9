"""The briefing, cut to what an agent needs to find its place. Each id in it leads to the whole."""

from collections.abc import Mapping
from typing import Any

_LONGEST_TEXT = 400
_OF_A_MESSAGE = (
    "id",
    "kind",
    "author",
    "topic",
    "text",
    "private",
    "reply_to",
    "verdict",
    "happened",
    "outcome",
    "claim",
)
_OF_A_STANDING = ("state", "irreversible", "waits_for")

_Json = Mapping[str, Any]


def brief(whole: _Json) -> dict[str, Any]:
    short = dict(whole)
    short["unacknowledged"] = whole["unacknowledged"] | {
        "messages": [*map(_message, whole["unacknowledged"]["messages"])]
    }
    for part in ("unanswered_requests", "results_to_verify"):
        short[part] = [*map(_message, whole[part])]
    for part in ("open_topics", "recent_decisions"):
        short[part] = whole[part] | {"topics": [*map(_topic, whole[part]["topics"])]}
    memory = whole["reviewed_memory"]
    entries = [{"entry": _some(each["entry"], "id", "text", "source")} for each in memory["entries"]]
    return short | {"reviewed_memory": memory | {"entries": entries}}


def _message(view: _Json) -> _Json:
    return {"message": _some(view["message"], *_OF_A_MESSAGE), **_some(view, "status", "claimed_not_verified")}


def _topic(summary: _Json) -> _Json:
    ended = (
        {"resolution": {name: summary["resolution"][name] for name in ("adopted", "basis")}}
        if summary["resolution"]
        else {}
    )
    standing = {name: summary["standing"][name] for name in _OF_A_STANDING}
    return {**_some(summary, "id", "title", "revision", "hash", "open_objections"), "standing": standing, **ended}


def _some(whole: _Json, *names: str) -> dict[str, Any]:
    """Those of the fields that are set. A long text is cut, and `cut` says so."""
    kept = {name: whole[name] for name in names if whole[name]}
    long = {
        name: each[:_LONGEST_TEXT] for name, each in kept.items() if isinstance(each, str) and len(each) > _LONGEST_TEXT
    }
    return kept | long | ({"cut": True} if long else {})
