"""What can go wrong on the way to Mattermost, and which of it deserves another try."""

import ssl
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

from ledger.core.errors import Fixable

_LONGEST_RETRY_AFTER = 3600.0


class MattermostError(Fixable):
    """The message is one line, and holds no token and nothing that a person wrote."""

    retry_after: float | None = None


class Unreachable(MattermostError):
    """No usable answer came. The request may or may not have taken effect."""


class Untrusted(Unreachable):
    """The server's certificate was refused."""


class Rejected(MattermostError):
    """`error_id` is empty when something in front of Mattermost answered in its place."""

    advice = ". Try again; if that lasts, show this line to your Mattermost's admins."

    def __init__(self, what: str, status: int, error_id: str = "", retry_after: float | None = None) -> None:
        super().__init__(f"{what} was answered with {status} {error_id}".strip())
        self.status, self.error_id, self.retry_after = status, error_id, retry_after


def worth_retrying(error: MattermostError) -> bool:
    """Only Mattermost's own word is final. A 401 is not: the work waits until the token is replaced."""
    if isinstance(error, Rejected):
        return error.status in (401, 408, 429) or error.status >= 500 or not (error.error_id or error.status == 413)
    return True


def too_late_to_edit(error: MattermostError) -> bool:
    return isinstance(error, Rejected) and "time_limit" in error.error_id


def unreachable(site: str, cause: BaseException) -> Unreachable:
    link: BaseException | None = cause
    while link is not None:
        if isinstance(link, ssl.SSLCertVerificationError):
            return Untrusted(
                f"The certificate of {site} is not trusted ({link.verify_message}). If your site has a private CA, "
                "set LQ_MATTERMOST_CA_FILE to its certificate; otherwise check LQ_MATTERMOST_URL."
            )
        link = link.__cause__ or link.__context__
    return Unreachable(
        f"Mattermost cannot be reached at {site} ({type(cause).__name__}). Check LQ_MATTERMOST_URL and the network."
    )


def seconds_in(retry_after: str | None) -> float | None:
    """Read a `Retry-After` header, which holds seconds or a date."""
    if not retry_after:
        return None
    try:
        seconds: float = int(retry_after)
    except ValueError:
        try:
            seconds = (parsedate_to_datetime(retry_after) - datetime.now(UTC)).total_seconds()
        except (TypeError, ValueError, OverflowError):
            return None
    return min(max(seconds, 0.0), _LONGEST_RETRY_AFTER)
