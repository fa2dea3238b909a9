"""From a file as it was exported to its calendars, cut into events so that a broken one spoils no other."""

import codecs
import io
import re
import sys
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import IO

from adapters.calendars.limits import MOST_BYTES, NotACalendar, Tally

# What the libraries raise for a value that is not what its name promises.
MALFORMED = (ValueError, TypeError, KeyError, AttributeError, IndexError, OverflowError, AssertionError, OSError)

EncodingOf = Callable[[bytes], str]  # Is given a file's first bytes.

# The properties that are read. All others, such as descriptions and attachments, are dropped at once.
TIMES = ("DTSTART", "DTEND", "DURATION", "RECURRENCE-ID", "RRULE", "RDATE", "EXDATE")
FREE = {"TRANSP": "TRANSPARENT", "X-MICROSOFT-CDO-BUSYSTATUS": "FREE"}
FACTS = ("UID", "SEQUENCE", "STATUS", "SUMMARY", "LOCATION", "X-WR-CALNAME", "X-WR-TIMEZONE", "METHOD", "CLASS")
_OTHERS = ("BEGIN", "END", "EXRULE", "ORGANIZER", "ATTENDEE", "TZID", "TZOFFSETFROM", "TZOFFSETTO")
_WANTED = re.compile(rf"(?i)\n[^\S\n]*+((?:{'|'.join((*TIMES, *FREE, *FACTS, *_OTHERS))})(?![A-Z0-9-]).*)")

_CHUNK = 1024 * 1024
_LONGEST_LINE = 2_000
_LONGEST_LIST = 500_000  # Characters, of dates.
_BLANK_LINES = re.compile("\n\n+")
# RFC 5545 warns of these. The pattern begins at the line's end, since that is much quicker to search for.
_FOLD_IN_A_CHARACTER = re.compile(rb"[\r\n](?<=[\x80-\xff][\r\n])\r*\n?(?<=\n)[ \t](?=[\x80-\xff])")
_MEMBER = re.compile(r"(?!\._).*\.(ics|ical)", re.IGNORECASE)  # A Mac zips a `._` file beside each real one.
_NAME = re.compile("[A-Za-z0-9-]*")


@dataclass(slots=True)
class Source:
    """One VCALENDAR, as those of its lines that are read, unfolded."""

    header: list[str] = field(default_factory=list)
    zones: list[list[str]] = field(default_factory=list)
    events: list[list[str]] = field(default_factory=list)  # Each ends in END:VEVENT, unless it was cut off.


def sources_in(path: Path, encoding_of: EncodingOf, tally: Tally) -> tuple[list[Source], bool]:
    """Its calendars, and whether it is a zip. Raises `NotACalendar`, or `OSError` if the file cannot be opened."""
    with path.open("rb") as file:
        content = file.read(MOST_BYTES + 1)
    tally.check_size(len(content))
    zipped = content.startswith(b"PK")
    sources = _unzipped(path, content, encoding_of, tally) if zipped else []
    return sources or _read(str(path), io.BytesIO(content), encoding_of, tally), zipped


def name_of(line: str) -> str:
    found = _NAME.match(line)
    return found[0].upper() if found else ""


def _unzipped(path: Path, content: bytes, encoding_of: EncodingOf, tally: Tally) -> list[Source]:
    sources = []
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            members = [each for each in archive.infolist() if _MEMBER.fullmatch(Path(each.filename).name)]
            tally.check_size(sum(each.file_size for each in members))
            for member in (each for each in members if each.file_size):
                with archive.open(member) as file:
                    sources += _read(f"{member.filename} in {path}", file, encoding_of, tally)
    except (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError):
        raise NotACalendar(f"{path} is a zip that cannot be opened. Unpack it, and give the .ics file.") from None
    return sources


def _read(name: str, file: IO[bytes], encoding_of: EncodingOf, tally: Tally) -> list[Source]:
    # A chunk ends two bytes into a line, so that a fold is never cut from the character that it divides.
    chunks = iter(lambda: _FOLD_IN_A_CHARACTER.sub(b"", file.read(_CHUNK) + file.readline(_CHUNK) + file.read(2)), b"")
    first = next(chunks, b"")
    try:
        sources = list(_sources(_lines(codecs.iterdecode(chain([first], chunks), encoding_of(first)), tally), tally))
    except UnicodeError as error:
        before = error.object[: error.end].splitlines()[-1] if isinstance(error, UnicodeDecodeError) else first[:20]
        raise NotACalendar(
            f"{name} is not iCalendar text in the encoding that was expected, at {repr(before[-60:])[1:]}. "
            "If it was saved in another encoding, name that: --encoding cp1252 for Western Europe, "
            "--encoding gbk for China. If only this line is damaged, correct it, or export the calendar again."
        ) from None
    if not sources:
        raise NotACalendar(f"{name} holds no calendar. Export it as iCalendar (.ics), and give that file or its zip.")
    return sources


def _lines(chunks: Iterable[str], tally: Tally) -> Iterator[str]:
    """Those that are wanted. The whole text is never held: one emoji would make it take four bytes a letter."""
    unfinished = ""
    for chunk in chain(chunks, ["\n."]):
        text = unfinished + chunk.replace("\ufeff", "").replace("\r\n", "\n").replace("\r", "\n")
        text = "\n" + _BLANK_LINES.sub("\n", text).replace("\n ", "").replace("\n\t", "").lstrip("\n")
        end = max(text.rfind("\n", 0, -1), 0)  # The next chunk may go on with the last line.
        unfinished = text[end:-1][: _LONGEST_LIST + 1] + text[-1]
        tally.add(lines=text.count("\n", 0, end))
        lines = [_shortened(line.rstrip()) for line in _WANTED.findall(text, 0, end)]
        tally.add(kept=sum(map(sys.getsizeof, lines)))
        yield from lines


def _shortened(line: str) -> str:
    """The mark makes a time or a rule unreadable, so that a part of it never passes for the whole."""
    if len(line) <= _LONGEST_LINE or (len(line) <= _LONGEST_LIST and name_of(line) in ("RDATE", "EXDATE")):
        return line
    return line[:_LONGEST_LINE] + "…"


def _sources(lines: Iterable[str], tally: Tally) -> Iterator[Source]:
    source: Source | None = None
    into: list[str] = []
    inner: str | None = None  # The end of a component that is passed over, such as an alarm.
    for line in lines:
        mark = line.upper().replace(" ", "") if name_of(line) in ("BEGIN", "END") else ""
        if mark == "BEGIN:VEVENT" and source is None:  # The file has lost its first lines.
            source = Source()
        if mark.endswith("BEGIN:VCALENDAR"):  # Files that were joined may lack a line end between them.
            if source:
                yield source
            source = Source()
            into, inner = source.header, None
            tally.add(calendars=1)
        elif source is None:
            continue
        elif mark in ("BEGIN:VEVENT", "BEGIN:VTIMEZONE"):
            into, inner = [mark], None
            (source.events if mark == "BEGIN:VEVENT" else source.zones).append(into)
            tally.add(events=1)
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
