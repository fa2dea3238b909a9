"""Text files as people save them, and names as people mistype them."""

import codecs
import difflib
import os
import re
import stat
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path

from config.decoding import decode, unicode_form
from config.errors import ConfigError

MAX_FILE_BYTES = 1024 * 1024
CURLY_QUOTES = "“”„‘’‚«»"
UNDECODED = re.compile("[\udc80-\udcff]")
LINE_END = re.compile("\r*\n|\r")

# What comes along, unseen, when text is pasted from a web page, a chat or a word processor.
_UNSEEN = str.maketrans(dict.fromkeys("\u00a0\u2009\u202f\u3000", " ") | dict.fromkeys("\ufeff\u200b\u2060", ""))


def read_text(path: Path) -> str | None:
    """A UTF-8 or UTF-16 file's text, with plain line feeds; None if there is no such file.

    Bytes that are not UTF-8 come back as `UNDECODED` characters, for the caller to judge.
    """
    try:
        with path.open("rb") as file:
            content = file.read(MAX_FILE_BYTES + 1)
    except FileNotFoundError:
        return None
    except OSError as error:
        raise ConfigError(f"{path}: cannot be read ({error.strerror}). Make it a file that you may read.") from None
    if len(content) > MAX_FILE_BYTES:
        raise ConfigError(f"{path}: is larger than the limit of 1 MB. Check that it is the right file, or shorten it.")
    try:
        text = decode(content, errors="surrogateescape")
    except UnicodeDecodeError:
        raise ConfigError(f"{path}: is not text in one encoding. Save it as plain text in UTF-8.") from None
    text = LINE_END.sub("\n", text)
    if "\0" in text:
        line = line_at(text, text.index("\0"))
        raise ConfigError(f"{path}, line {line}: is not text in one encoding. Save the file as plain text in UTF-8.")
    return text


def rewrite(path: Path, change: Callable[[str], str], mode: int | None = None) -> None:
    """Replace a file in one step, keeping its encoding and line ends. `change` gets the text that `read_text` gives.

    Raises OSError if it cannot be written, and ConfigError if it cannot be read.
    """
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    old = None if read_text(path) is None else path.stat()
    content = path.read_bytes() if old else b""
    encoding = unicode_form(content).removesuffix("-sig")
    if encoding in ("utf-16", "utf-32"):  # These codecs would write this computer's byte order, not the file's.
        encoding += "-le" if content.startswith(codecs.BOM_LE) else "-be"
    text = decode(content, encoding, "surrogateescape")
    mark = "\ufeff" if text.startswith("\ufeff") else ""
    end = found[0] if (found := LINE_END.search(text)) else "\n"
    text = mark + change(LINE_END.sub("\n", text.removeprefix(mark))).replace("\n", end)
    content = text.encode(encoding, "surrogateescape")
    descriptor, name = tempfile.mkstemp(dir=path.parent, prefix=f"{path.name}.")  # Made with mode 0600.
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        Path(name).chmod(mode or stat.S_IMODE(old.st_mode if old else 0o600))
        if old and os.name == "posix" and os.geteuid() == 0:  # After `sudo lq …`, the service must still read it.
            os.chown(name, old.st_uid, old.st_gid)
        Path(name).replace(path)
    finally:
        Path(name).unlink(missing_ok=True)


def line_at(text: str, offset: int) -> int:
    return text.count("\n", 0, offset) + 1


def as_seen(text: str) -> str:
    """The text as it looks in an editor: special spaces become plain, and those of no width go."""
    return text.translate(_UNSEEN)


def nearest(word: str, known: Iterable[str], likeness: float = 0.0) -> str | None:
    """The known word most like this one, if it is at least that alike (0 to 1)."""
    return next(iter(difflib.get_close_matches(word[:100], list(known), n=1, cutoff=likeness)), None)


def mistyped(written: str, known: Iterable[str]) -> str | None:
    """The known key of which this is a slip of the fingers. One with another word in it means something else."""

    def alike(word: str, meant: str) -> bool:
        is_close = sorted(word) == sorted(meant) or difflib.SequenceMatcher(None, word, meant).ratio() > 0.72
        return is_close and word[:1] == meant[:1]

    def fits(key: str) -> bool:
        words, meant = written[:100].replace("-", "_").split("_"), key.split("_")
        return all(map(alike, words, meant)) if len(words) == len(meant) else "".join(words) == "".join(meant)

    return nearest(written, filter(fits, known))


def quoted(text: str) -> str:
    """A value short enough to quote in a message."""
    return f'"{text}"' if len(text) <= 60 else f'"{text[:57]}..."'
