"""A TOML file whose keys may be in any letter case, and whose mistakes are reported by line."""

import bisect
import re
import sys
import tomllib
from collections.abc import Callable, Mapping
from itertools import product
from typing import Any

from config.errors import ConfigError
from config.text import CURLY_QUOTES, UNDECODED, as_seen, line_at, quoted

KeyPath = tuple[str | int, ...]

_HINTS = (
    (f"^[^#]*[{CURLY_QUOTES}]", 'Replace the curly quotes with straight ones (").'),
    ("^[^#]*[，＝［］＂]", 'Replace the full-width punctuation with plain , = [ ] and ".'),
    (r"(?i)=\s*(true|false|yes|no)\s*(#|$)", "Write true or false, in lower case."),
    (r"=\s*[0-9]+[-/.][0-9]+[-/.][0-9]+\s*(#|$)", "Write a real date as year-month-day, such as 2027-07-05."),
    (r"^\s*\[", "Write a heading as [hours], [[closures]] or [[instruments]], with [hours] only once."),
    (r"\\", "Write a backslash as two."),
    ("", 'Write key = "text" with both quotes, key = 15, or key = ["one", "two"].'),
)


class _TwiceError(Exception):
    """Two spellings of one key in the same table."""


class TomlFile:
    """`content` has its keys in lower case, with `_` between words, and synonyms replaced. Raises ConfigError."""

    def __init__(self, name: str, text: str, synonyms: Mapping[str, str]) -> None:
        self._name = name
        self._text = as_seen(text) + "\n"
        self._synonyms = synonyms
        if undecoded := UNDECODED.search(text):
            raise self._at(line_at(text, undecoded.start()), "the text is not in UTF-8. Save the file as UTF-8.")
        try:
            self.content: dict[str, Any] = self._folded(tomllib.loads(self._text))
        except tomllib.TOMLDecodeError as error:
            raise self._syntax_error(str(error)) from None
        except _TwiceError as twice:
            line = self._first_line(lambda content: False)
            raise self._at(line, f"{quoted(str(twice))} is given twice. Keep one, or spell both alike.") from None
        except (RecursionError, ValueError):
            raise self.error((), "a value is far too long or too deeply nested. Remove it.") from None

    def error(self, path: KeyPath, complaint: str) -> ConfigError:
        """An error that names the line of that key, list item or table; the file alone for an empty path."""
        return self._at(self.line_of(path) if path else None, complaint)

    def key_for(self, written: str) -> str:
        key = re.sub(r"[\s-]+", "_", written.strip().lower())
        return self._synonyms.get(key, key)

    def line_of(self, path: KeyPath) -> int:
        return self._first_line(lambda content: _holds(content, path))

    def position(self, path: KeyPath) -> list[int]:
        """Sorts keys as they stand in the file. One that is not there comes after the others of its table."""
        content: Any = self.content
        position: list[int] = []
        for step in path:
            if not _holds(content, (step,)):
                return [*position, sys.maxsize]
            position.append(step if isinstance(step, int) else list(content).index(step))
            content = content[step]
        return position

    def _at(self, line: int | None, complaint: str) -> ConfigError:
        return ConfigError(f"{self._name}, line {line}: {complaint}" if line else f"{self._name}: {complaint}")

    def _first_line(self, reached: Callable[[dict[str, Any]], bool]) -> int:
        """tomllib keeps no positions, so this finds the shortest beginning of the file that has the thing sought."""
        lines = self._text.split("\n")

        def found(count: int) -> bool:
            # A beginning that stops inside a list needs a closing bracket; inside another value, more lines.
            for end, closer in product(range(count, len(lines)), ("", "]")):
                try:
                    return reached(self._folded(tomllib.loads("\n".join([*lines[:end], closer]))))
                except _TwiceError:
                    return True
                except tomllib.TOMLDecodeError:
                    continue
            return True

        return bisect.bisect_left(range(len(lines)), True, lo=1, key=found)

    def _folded(self, value: Any) -> Any:
        if isinstance(value, list):
            return [self._folded(item) for item in value]
        if not isinstance(value, dict):
            return value
        table = {}
        for written, item in value.items():
            key = self.key_for(written)
            if key in table:
                raise _TwiceError(key)
            table[key] = self._folded(item)
        return table

    def _syntax_error(self, message: str) -> ConfigError:
        cause, _, position = message.rpartition(" (at ")
        lines = self._text.rstrip().split("\n")
        numbered = re.match("line ([0-9]+)", position)
        line = min(int(numbered[1]), len(lines)) if numbered else len(lines)
        if cause.startswith("Cannot overwrite a value") and not lines[line - 1].lstrip().startswith("["):
            return self._at(
                line, "this key is given twice. Remove one, or add the [[heading]] that is missing above it."
            )
        if cause.startswith("Unclosed array") or not numbered:
            hint = next((hint for sign, hint in _HINTS[:2] if re.search(sign, lines[line - 1])), None)
            hint = hint or "Add the comma, closing ] or closing quote that is missing on or above this line."
        else:
            hint = next(hint for sign, hint in _HINTS if re.search(sign, lines[line - 1]))
        return self._at(line, f"this is not valid TOML ({cause[:1].lower()}{cause[1:80]}). {hint}")


def _holds(content: Any, path: KeyPath) -> bool:
    try:
        for step in path:
            content = content[step]
    except (LookupError, TypeError):
        return False
    return True
