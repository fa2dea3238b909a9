"""Ids, times and JSON, the way a server written in Go reads and writes them."""

import json
import math
import re
import secrets
import time
from typing import Any, TypeVar

from adapters.sandbox.errors import bad_body

Json = dict[str, Any]
T = TypeVar("T")

VERSION = "6.6.1"
NEWEST_VERSION = "11.10.0"
BUILD = f"{VERSION}.{VERSION}.{secrets.token_hex(16)}.false"
_ID_ALPHABET = bytes.maketrans(bytes(range(256)), b"ybndrfg8ejkmcpqxot1uwisza345h769" * 8)
_ESCAPED = re.compile("[<>&\u2028\u2029\ud800-\udfff]")


def new_id() -> str:
    return secrets.token_bytes(26).translate(_ID_ALPHABET).decode()


def is_id(text: str) -> bool:
    return len(text) == 26 and text.isalnum()


def now() -> int:
    """Epoch milliseconds."""
    return time.time_ns() // 1_000_000


def encode(value: object) -> str:
    return _ESCAPED.sub(_escape, json.dumps(value, ensure_ascii=False, separators=(",", ":")))


def _escape(match: re.Match[str]) -> str:
    return "\ufffd" if match[0] >= "\ud800" else f"\\u{ord(match[0]):04x}"


def decode(text: str | bytes) -> Any:
    """The JSON value in `text`, or None if there is none."""
    try:
        return json.loads(text, parse_constant=_finite, parse_float=_finite)
    except (ValueError, RecursionError):
        return None


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(text)
    return number


def untyped(value: Any) -> Any:
    """What is left of a value that Go kept without a schema: keys are sorted, and every number was a float64."""
    if isinstance(value, dict):
        return {key: untyped(value[key]) for key in sorted(value)}
    if isinstance(value, list):
        return [untyped(item) for item in value]
    if type(value) in (int, float):
        try:
            number = float(value)
        except OverflowError:
            raise bad_body("number") from None
        return int(number) if number.is_integer() and abs(number) < 1e21 else number
    return value


class Fields:
    """A JSON object read as a Go struct: null counts as absent, and a value of the wrong type is a 400."""

    def __init__(self, value: object, name: str) -> None:
        if not isinstance(value, dict):
            raise bad_body(name)
        self._value: Json = value
        self._name = name

    def optional(self, key: str, kind: type[T]) -> T | None:
        value = self._value.get(key)
        if value is not None and type(value) is not kind:
            raise bad_body(self._name)
        return value

    def get(self, key: str, default: T) -> T:
        value = self.optional(key, type(default))
        return default if value is None else value

    def texts(self, *keys: str) -> Json:
        return {key: self.get(key, "") for key in keys}

    def id(self, key: str) -> str:
        if not is_id(value := self.get(key, "")):
            raise bad_body(key)
        return value

    def strings(self, key: str) -> list[str]:
        values = self.optional(key, list) or []
        if not all(isinstance(value, str) for value in values):
            raise bad_body(self._name)
        return values

    def string_map(self, key: str) -> dict[str, str] | None:
        values = self.optional(key, dict)
        if values and not all(isinstance(value, str) for value in values.values()):
            raise bad_body(self._name)
        return values
