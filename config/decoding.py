"""The one place where the bytes of a file or a pipe become text."""

import io
import json


def decode(content: bytes, encoding: str | None = None, errors: str = "strict") -> str:
    """Unicode, unless another encoding is named. Raises UnicodeDecodeError if the bytes are not in it."""
    return content.decode(encoding or unicode_form(content), errors)


def unicode_form(start: bytes) -> str:
    """UTF-8, UTF-16 or UTF-32, as the first four bytes show."""
    return json.detect_encoding(start)


def decode_lines(stream: io.TextIOWrapper) -> None:
    """Has a pipe or a terminal read as Unicode, line by line as it arrives. Only a line feed ends a line."""
    piped = stream.buffer
    start = piped.peek(4) if isinstance(piped, io.BufferedReader) and not piped.isatty() else b""
    stream.reconfigure(encoding=unicode_form(start), errors="replace", newline="\n")


def decode_by_guess(content: bytes) -> tuple[str, str]:
    """The text, and the encoding that was assumed. Raises UnicodeError if the bytes are no text.

    The guess can be wrong, so the text may be matched but never stored.
    """
    import chardet

    encoding = chardet.detect(content, max_bytes=len(content) + 1)["encoding"]
    if encoding is None:
        raise UnicodeError("not text")
    return decode(content, encoding), encoding
