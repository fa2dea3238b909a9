"""Reading and updating `.env`. No message quotes a line of it, since any line may hold a token."""

import io
import re
from collections.abc import Collection, Mapping
from pathlib import Path
from tempfile import TemporaryDirectory

from dotenv import set_key
from dotenv.parser import parse_stream

from config.errors import ConfigError
from config.text import CURLY_QUOTES, UNDECODED, as_seen, mistyped, nearest, read_text, rewrite

PREFIX = "LQ_"
_OURS = re.compile(r"^[^#=\n]*\bLQ[_-](?!TEST_)", re.IGNORECASE | re.MULTILINE)
_UNCLOSED = re.compile(f"[{CURLY_QUOTES}].*[^{CURLY_QUOTES}]")
_TYPO_LIKENESS = 0.7


def variable(field: str) -> str:
    """`desk_token` and `LQ_DESK_TOKEN` are both `LQ_DESK_TOKEN`."""
    return PREFIX + field.upper().removeprefix(PREFIX)


def read_env_file(path: Path, fields: Collection[str]) -> tuple[dict[str, str], dict[str, str]]:
    """The file's values by field, and the place of each for a message. Raises ConfigError for a wrong line."""
    # pydantic-settings would expand ${NAME} inside a password, skip a line that it cannot parse, and keep no lines.
    values, places = {}, {}
    for name, value, (written, line), _ in parse_stream(io.StringIO(as_seen(read_text(path) or ""))):
        if not _OURS.search(written):
            continue
        line += written.removesuffix(written.lstrip()).count("\n")  # The parser starts at the blank lines above.
        place, key = f"{path}, line {line}: ", (name or "").upper()
        if value is None or _UNCLOSED.fullmatch(value) or not re.fullmatch(r"LQ[_-][\w.-]*", key):
            raise ConfigError(f"{place}is not a setting. Write LQ_NAME=value on one line, and close any quote.")
        field = key[len(PREFIX) :].lower()
        if field in fields and key.startswith(PREFIX):
            if UNDECODED.search(value):
                raise ConfigError(f"{place}{key} is not in UTF-8. Save the file as UTF-8.")
            values[field], places[field] = value.strip(CURLY_QUOTES), place
        elif nearest(field, fields, _TYPO_LIKENESS):
            fix = f"Did you mean {variable(meant)}?" if (meant := mistyped(field, fields)) else "Remove it."
            raise ConfigError(f"{place}{key} is not a setting. {fix}")
    return values, places


def save_to_env_file(home: Path, values: Mapping[str, str]) -> None:
    """Set these settings (`LQ_DESK_TOKEN` or `desk_token`) in the home's `.env`, and keep its other lines.

    The file keeps its encoding and line ends, and only its owner can read it. Raises ConfigError if it is not written.
    """
    path = home / ".env"

    def change(text: str) -> str:
        # `set_key` gets a copy in a private folder, since it would change the file's line ends and owner.
        with TemporaryDirectory(dir=path.resolve().parent) as folder:
            copy = Path(folder, ".env")
            copy.write_text(text, encoding="utf-7")  # Unlike UTF-8, it can carry a comment's UNDECODED characters.
            exported = {b.key: "export" in b.original.string.split()[:1] for b in parse_stream(io.StringIO(text))}
            for name, value in values.items():
                quotes = "never" if re.fullmatch(r"[\w@%+=:,./-]*", value) else "always"
                spellings = [key for key in exported if key and as_seen(key).upper() == variable(name)]
                for key in spellings or [variable(name)]:
                    set_key(copy, key, value, quotes, export=exported.get(key, False), encoding="utf-7")
            return copy.read_text(encoding="utf-7")

    try:
        rewrite(path, change, mode=0o600)
    except OSError as error:
        fix = "Set LQ_HOME to a folder that you may write to."
        raise ConfigError(f"{path}: cannot be written ({error.strerror}). {fix}") from None
