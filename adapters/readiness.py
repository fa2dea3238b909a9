"""Asking a running LabQuorum how it is."""

import httpx2
from pydantic import BaseModel

_SECONDS = 10


class _Answer(BaseModel):
    status: str
    reasons: dict[str, str] = {}


async def reasons_not_ready(url: str) -> dict[str, str] | None:
    """What `/readyz` says at that listening address: nothing if it is ready, and None if LabQuorum is not there."""
    try:
        # No secret is sent, and a certificate would name another host than this machine's own address.
        async with httpx2.AsyncClient(timeout=_SECONDS, trust_env=False, verify=False) as http:
            reply = await http.get(f"{url}/readyz")
        answer = _Answer.model_validate_json(reply.content)
    except (httpx2.HTTPError, OSError, ValueError):
        return None
    return answer.reasons if answer.reasons or answer.status == "ready" else None
