"""An agent's token. Its prefix lets a scanner for leaked secrets know one."""

import re
import secrets

from ledger.core.events import digest

VARIABLES = "LABQUORUM_TOKEN_"  # How the name of each variable that holds one begins.
_PREFIX = "lqa_"
_BYTES = 24
_FORM = re.compile(f"{_PREFIX}[0-9a-f]{{{2 * _BYTES}}}")


def new_token() -> str:
    return _PREFIX + secrets.token_hex(_BYTES)


def is_token(text: str) -> bool:
    return _FORM.fullmatch(text) is not None


def hash_of(token: str) -> str:
    return digest(token)


def variable_for(name: str, project: str | None = None) -> str:
    """Two agents often run under one account, and must not pick up each other's token."""
    return VARIABLES + "_".join(filter(None, (name, project))).upper().replace("-", "_")
