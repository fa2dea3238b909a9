"""A backup's format: gzipped JSON lines. A header, then batches of rows, then the SHA-256 of all that."""

import gzip
import hashlib
import json
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, Literal

from pydantic import AwareDatetime, ConfigDict

from ledger.core.errors import LedgerError
from ledger.core.values import Record

VERSION = 1

_MAGIC = b'{"format":"labquorum-backup",'
_SEAL = b'{"sha256":'


class Header(Record):
    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    format: Literal["labquorum-backup"] = "labquorum-backup"
    version: int = VERSION
    migration: str  # The schema that the rows are in.
    at: AwareDatetime
    events: int
    rows: int
    key: str | None = None  # The signing key's fingerprint.
    lab_file: bytes | None = None


class Batch(Record):
    table: str
    columns: list[str]
    rows: list[list[Any]]


class Damaged(LedgerError):
    def __init__(self, path: Path, how: str = "damaged or cut short") -> None:
        super().__init__(f"{path} is {how}, so nothing was restored. Use another copy, or an earlier backup.")


def write(file: IO[bytes], header: Header, batches: Iterable[Batch]) -> None:
    summed = hashlib.sha256()
    with gzip.GzipFile("", "wb", compresslevel=4, fileobj=file) as packed:
        for part in ([header], batches):
            for record in part:
                line = record.model_dump_json().encode() + b"\n"
                summed.update(line)
                packed.write(line)
        packed.write(_seal(summed.hexdigest()))


def is_backup(path: Path) -> bool:
    try:
        with gzip.open(path) as packed:
            return packed.read(len(_MAGIC)) == _MAGIC
    except (OSError, EOFError, zlib.error):
        return False


def check(path: Path) -> Header:
    """Read it to its end. Raises `LedgerError` unless it is a whole backup in a format that we know."""
    lines = _lines(path)
    with _reading(path):
        first = next(lines)
        if json.loads(first)["version"] > VERSION:
            raise LedgerError(f"{path} is from a newer LabQuorum. Upgrade this installation.")
        for _ in lines:
            pass
        return Header.model_validate_json(first)


def batches(path: Path) -> Iterator[Batch]:
    lines = _lines(path)
    with _reading(path):
        next(lines)
        yield from map(Batch.model_validate_json, lines)


def _lines(path: Path) -> Iterator[bytes]:
    summed = hashlib.sha256()
    with gzip.open(path) as packed:
        if not is_backup(path):
            raise LedgerError(f"{path} is not a backup, or its start is damaged. Name a file that `lq backup` made.")
        for line in packed:
            if line.startswith(_SEAL):
                if line == _seal(summed.hexdigest()) and not packed.read(1):
                    return
                break
            summed.update(line)
            yield line
    raise Damaged(path)


def _seal(digest: str) -> bytes:
    return _SEAL + f'"{digest}"}}\n'.encode()


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except (gzip.BadGzipFile, EOFError, zlib.error, ValueError, KeyError, TypeError):
        raise Damaged(path) from None
    except OSError as error:
        raise LedgerError(f"{path} cannot be read: {error.strerror}. Name a file that `lq backup` made.") from None
