"""A stored event in a few words, for people who read the chain. It never includes a purpose or a reason."""

from collections.abc import Mapping
from typing import Any

from ledger.booking.requests.approvals import REQUEST

_TELLING = (
    *("project", "topic", "message", "agent", "grant", "fault", "outage", "request", "revision", "card", "for", "how"),
    *("instrument", "winner", "basis", "username", "until", "backup_at"),
)


def summary(event: Mapping[str, Any]) -> str:
    data = dict(event["data"])
    data |= data.get("content", {})
    if subject := data.get("subject"):
        is_request = subject["kind"] == REQUEST
        data |= {"request": subject["id"], "revision": subject["revision"]} if is_request else {"for": subject["kind"]}
    facts = [f"{name}={data[name]}" for name in _TELLING if isinstance(data.get(name), str | int)]
    facts += [f"{slot['start']}/{slot['end']}" for slot in data.get("slots", ())[:1]]
    facts += [f"pi={data['pins']['pi_name']}"] if "pins" in data else []
    actor = event["actor"]
    return " ".join([*facts, f"by {actor.get('agent') or actor['username'] or actor['role']}"])
