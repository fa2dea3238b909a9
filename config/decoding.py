"""The one place where the bytes of a file or a pipe become text."""

import json

# What Excel saves in the West, China, Taiwan, Japan and Korea. More candidates spoil the guess for short files.
_CODE_PAGES = ("cp1252", "gb18030", "big5hkscs", "cp932", "cp949")
_UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be")


def decode(content: bytes, encoding: str | None = None, errors: str = "strict") -> str:
    """Unicode, unless another encoding is named. Raises UnicodeDecodeError if the bytes are not in it."""
    return content.decode(encoding or unicode_form(content), errors)


def unicode_form(start: bytes) -> str:
    """UTF-8, UTF-16 or UTF-32, as the first four bytes show."""
    return json.detect_encoding(start)


def decode_by_guess(content: bytes) -> tuple[str, str]:
    """The text, and the encoding that was assumed. That can be wrong, so the text may be matched but never stored."""
    import chardet

    found = chardet.detect(content, max_bytes=len(content) + 1, include_encodings=(*_UNICODE, *_CODE_PAGES))
    encoding = found["encoding"] or "utf-8"  # It names none for what looks binary.
    return decode(content, encoding), encoding
