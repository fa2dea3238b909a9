"""Reading and updating `.env`. No message quotes a line of it, since any line may hold a token."""

import io
import re
from collections.abc import Collection, Mapping
from functools import partial
from pathlib import Path
from typing import NamedTuple

from dotenv.parser import Binding, parse_stream

from config.errors import ConfigError
from config.text import CURLY_QUOTES, LINE_END, UNDECODED, as_seen, mistyped, nearest, read_text, rewrite

PREFIX = "LQ_"
_OURS = re.compile(r"^[^#=\n]*\bLQ[_-](?!TEST_)", re.IGNORECASE | re.MULTILINE)
_TYPO_LIKENESS = 0.7


class Entry(NamedTuple):
    value: str
    line: int


def variable(field: str) -> str:
    """`desk_token` and `LQ_DESK_TOKEN` are both `LQ_DESK_TOKEN`."""
    return PREFIX + field.upper().removeprefix(PREFIX)


def read_env_file(path: Path, fields: Collection[str]) -> dict[str, Entry]:
    """What the file gives for each of these fields. A field's last line wins; other programs' lines are skipped."""
    entries: dict[str, Entry] = {}
    for binding in parse_stream(io.StringIO(as_seen(read_text(path) or ""))):
        written = binding.original.string
        if not _OURS.search(written):
            continue
        line = binding.original.line + _leading_space(binding).count("\n")
        key = (binding.key or "").upper()
        if binding.value is None or not re.fullmatch(r"LQ[_-][\w.-]*", key):
            raise ConfigError(
                f"{path}, line {line}: is not a setting. Write LQ_NAME=value on one line, and close any quote."
            )
        field = key[len(PREFIX) :].lower()
        if field in fields and key.startswith(PREFIX):
            if UNDECODED.search(binding.value):
                raise ConfigError(f"{path}, line {line}: {key} is not in UTF-8. Save the file as UTF-8.")
            entries[field] = Entry(binding.value.strip(CURLY_QUOTES), line)
        elif nearest(field, fields, _TYPO_LIKENESS):
            fix = f"Did you mean {variable(meant)}?" if (meant := mistyped(field, fields)) else "Remove it."
            raise ConfigError(f"{path}, line {line}: {key} is not a setting. {fix}")
    return entries


def save_to_env_file(home: Path, values: Mapping[str, str]) -> None:
    """Set these settings (`LQ_DESK_TOKEN` or `desk_token`) in the home's `.env`, and keep its other lines.

    The file keeps its encoding and line ends, and only its owner can read it. Raises ConfigError if it is not written.
    """
    path = home / ".env"
    try:
        rewrite(path, partial(_with_values, values), mode=0o600)
    except OSError as error:
        raise ConfigError(
            f"{path}: cannot be written ({error.strerror}). Set LQ_HOME to a folder that you may write to."
        ) from None


def _with_values(values: Mapping[str, str], old: str) -> str:
    end = found[0] if (found := LINE_END.search(old)) else "\n"
    lines = {variable(name): f"{variable(name)}={_written(value)}{end}" for name, value in values.items()}
    text, replaced = "", set()
    for binding in parse_stream(io.StringIO(old)):
        key = as_seen(binding.key or "").upper()
        if key not in lines:
            text += binding.original.string
            continue
        text += _leading_space(binding)
        if key not in replaced:
            text += ("export " if binding.original.string.split()[0] == "export" else "") + lines[key]
            replaced.add(key)
    added = "".join(line for key, line in lines.items() if key not in replaced)
    return text + (end if added and text and not text.endswith(("\n", "\r")) else "") + added


def _leading_space(binding: Binding) -> str:
    # The parser counts the blank lines above a setting as part of it.
    written = binding.original.string
    return written[: len(written) - len(written.lstrip())]


def _written(value: str) -> str:
    if re.fullmatch(r"[\w@%+=:,./-]*", value):
        return value
    return "'" + value.replace("\\", "\\\\").replace("'", "\\'") + "'"
