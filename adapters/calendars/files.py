"""From a file as it was exported to its calendars, cut into events so that a broken one spoils no other."""

import io
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

# What the libraries raise for a value that is not what its name promises.
MALFORMED = (ValueError, TypeError, KeyError, AttributeError, IndexError, OverflowError, AssertionError, OSError)

Decode = Callable[[bytes], str]  # Raises UnicodeDecodeError.

_MOST_BYTES = 200 * 1024 * 1024
_FOLD = re.compile(r"(?<![\r\n])[\r\n]+[ \t]")
_FOLD_IN_A_CHARACTER = re.compile(rb"(?<=[\x80-\xff])\r*\n[ \t](?=[\x80-\xff])")  # RFC 5545 warns of these.
_LINE_END = re.compile("[\r\n]+")
_MEMBER = re.compile(r"(?!\._).*\.(ics|ical)", re.IGNORECASE)  # A Mac zips a `._` file beside each real one.
_NAME = re.compile("[A-Za-z0-9-]*")


class NotACalendar(Exception):
    """The message is one line that names the fix."""


@dataclass(slots=True)
class Source:
    """One VCALENDAR, as unfolded lines."""

    header: list[str] = field(default_factory=list)
    zones: list[list[str]] = field(default_factory=list)
    events: list[list[str]] = field(default_factory=list)  # Each ends in END:VEVENT, unless it was cut off.


def sources_in(path: Path, decode: Decode) -> tuple[list[Source], bool]:
    """Its calendars, and whether it is a zip. Raises `NotACalendar`, or `OSError` if the file cannot be opened."""
    with path.open("rb") as file:
        content = file.read(_MOST_BYTES + 1)
    _check_size(path, len(content))
    zipped = content.startswith(b"PK")
    files = _unzipped(path, content) if zipped else []
    return [source for name, each in files or [(str(path), content)] for source in _read(name, each, decode)], zipped


def name_of(line: str) -> str:
    found = _NAME.match(line)
    return found[0].upper() if found else ""


def _check_size(path: Path, size: int) -> None:
    if size > _MOST_BYTES:
        raise NotACalendar(f"{path} is larger than the limit of 200 MB. Export fewer calendars, or fewer years.")


def _unzipped(path: Path, content: bytes) -> list[tuple[str, bytes]]:
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            members = [each for each in archive.infolist() if _MEMBER.fullmatch(Path(each.filename).name)]
            _check_size(path, sum(each.file_size for each in members))
            return [(f"{each.filename} in {path}", archive.read(each)) for each in members if each.file_size]
    except (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError):
        raise NotACalendar(f"{path} is a zip that cannot be opened. Unpack it, and give the .ics file.") from None


def _read(name: str, content: bytes, decode: Decode) -> list[Source]:
    try:
        text = decode(_FOLD_IN_A_CHARACTER.sub(b"", content))
    except UnicodeDecodeError as error:
        before = error.object[: error.end].splitlines()[-1][-60:]
        raise NotACalendar(
            f"{name} is not iCalendar text in the encoding that was expected, at {repr(before)[1:]}. "
            "If it was saved in another encoding, name that: --encoding cp1252 for Western Europe, "
            "--encoding gbk for China. If only this line is damaged, correct it, or export the calendar again."
        ) from None
    sources = list(_cut(_FOLD.sub("", text)))
    if not sources:
        raise NotACalendar(f"{name} holds no calendar. Export it as iCalendar (.ics), and give that file or its zip.")
    return sources


def _cut(text: str) -> Iterator[Source]:
    source: Source | None = None
    into: list[str] = []
    inner: str | None = None  # The end of a component that is passed over, such as an alarm.
    for written in _LINE_END.split(text.replace("\ufeff", "")):
        line = written.strip()
        mark = line.upper().replace(" ", "") if name_of(line) in ("BEGIN", "END") else ""
        if mark == "BEGIN:VEVENT" and source is None:  # The file has lost its first lines.
            source = Source()
        if mark.endswith("BEGIN:VCALENDAR"):  # Files that were joined may lack a line end between them.
            if source:
                yield source
            source = Source()
            into, inner = source.header, None
        elif source is None or not line:
            continue
        elif mark in ("BEGIN:VEVENT", "BEGIN:VTIMEZONE"):
            into, inner = [mark], None
            (source.events if mark == "BEGIN:VEVENT" else source.zones).append(into)
        elif mark in ("END:VEVENT", "END:VTIMEZONE"):
            into.append(mark)
            into, inner = source.header, None
        elif inner:
            inner = None if mark == inner else inner
        elif mark.startswith("BEGIN:") and mark not in ("BEGIN:STANDARD", "BEGIN:DAYLIGHT"):
            inner = mark.replace("BEGIN", "END", 1)
        else:
            into.append(line)
    if source:
        yield source
