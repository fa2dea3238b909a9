"""Signed statements of the chain's head. Kept elsewhere, they catch a truncated or rewritten ledger."""

import base64
import hashlib
import hmac
import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from ledger.core.errors import LedgerError

_LINE = re.compile(r"lq1:([0-9]{1,18}):([0-9a-f]{64})(?::([0-9]{1,18}))?:[A-Za-z0-9_-]{86}")


@dataclass(frozen=True, slots=True)
class Checkpoint:
    line: str
    seq: int
    hash: str
    era: int  # When the ledger was last restored, in milliseconds, or 0. It tells a restore's gap from what followed.

    @classmethod
    def parse(cls, line: str) -> Self | None:
        found = _LINE.fullmatch(line)
        return cls(line, int(found[1]), found[2], int(found[3] or 0)) if found else None


class SigningKey:
    def __init__(self, private: Ed25519PrivateKey) -> None:
        self._private = private

    @classmethod
    def generate(cls) -> Self:
        return cls(Ed25519PrivateKey.generate())

    @classmethod
    def load(cls, path: Path) -> Self:
        try:
            private = serialization.load_pem_private_key(path.read_bytes(), password=None)
        except FileNotFoundError:
            raise LedgerError(
                f"There is no signing key at {path}. Put your copy back there, or set LQ_KEY_FILE; "
                "if it is lost, `lq init` makes a new one."
            ) from None
        except OSError as error:
            raise LedgerError(f"The signing key {path} cannot be read: {error.strerror}. Check LQ_KEY_FILE.") from None
        except (ValueError, TypeError, UnsupportedAlgorithm):
            private = None
        if not isinstance(private, Ed25519PrivateKey):
            raise LedgerError(f"{path} is not a LabQuorum signing key. Put your copy back, or check LQ_KEY_FILE.")
        return cls(private)

    def derive(self, purpose: bytes) -> bytes:
        """A secret for one purpose, which tells nothing of the key."""
        return hmac.digest(self._private.private_bytes_raw(), purpose, "sha256")

    def save(self, path: Path) -> None:
        """Write it for its owner's eyes only. Never overwrites."""
        pem = self._private.private_bytes(
            serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
        )
        path.parent.mkdir(parents=True, exist_ok=True)
        with os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
            file.write(pem)
            file.flush()
            os.fsync(file.fileno())

    @property
    def fingerprint(self) -> str:
        """Tells keys apart, and gives nothing away."""
        return hashlib.sha256(self._private.public_key().public_bytes_raw()).hexdigest()[:16]

    def checkpoint(self, seq: int, head_hash: str, era: int = 0) -> str:
        """One line: `lq1:<event number>:<its hash>[:<era>]:<signature of all before this colon>`."""
        claim = f"lq1:{seq}:{head_hash}" + (f":{era}" if era else "")
        return f"{claim}:{base64.urlsafe_b64encode(self._private.sign(claim.encode())).decode().rstrip('=')}"

    def signed(self, checkpoint: Checkpoint) -> bool:
        # Ed25519 signs alike each time. Comparing the text also catches a change in base64's spare bits.
        return hmac.compare_digest(self.checkpoint(checkpoint.seq, checkpoint.hash, checkpoint.era), checkpoint.line)
