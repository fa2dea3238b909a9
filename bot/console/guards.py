"""What keeps a session to its own browser: where it may travel, its cookie, and the key in each form."""

import hmac
import re
import secrets
from collections.abc import Sequence
from urllib.parse import parse_qsl, urlsplit

from starlette.datastructures import ImmutableMultiDict
from starlette.requests import Request
from starlette.responses import Response

from config.addresses import is_loopback
from ledger.audit.signing import SigningKey
from ledger.core.values import storable

LARGEST_FORM = 200_000
A_YEAR = 365 * 86_400  # The ledger says when a session is over.
_BROWSERS = {
    "Edg": "Edge",
    "OPR/": "Opera",
    "Firefox/|FxiOS": "Firefox",
    "Chrome/|CriOS": "Chrome",
    "Safari/": "Safari",
}
_SYSTEMS = {
    "iPhone": "iPhone",
    "iPad": "iPad",
    "Android": "Android",
    "Windows": "Windows",
    "Macintosh": "macOS",
    "CrOS": "ChromeOS",
    "Linux": "Linux",
}

Fields = ImmutableMultiDict[str, str]


class Guards:
    def __init__(self, public_url: str | None, key: SigningKey, framed_by: Sequence[str] = ()) -> None:
        public, lab_id = urlsplit(public_url or ""), key.derive(b"cookie").hex()[:8]
        self._public_url, ancestors = public_url, " ".join(framed_by) or "'none'"
        self._public = f"https://{public.netloc.lower().removesuffix(':443')}" if public.scheme == "https" else None
        # Cookies ignore ports, so two labs on one machine need two names.
        self.session_cookie, self.code_cookie = f"lq_{lab_id}", f"lq_{lab_id}_code"
        self.headers = {
            "Content-Security-Policy": (
                "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
                f"base-uri 'none'; form-action 'self'; frame-ancestors {ancestors}"
            ),
            "Cache-Control": "no-store",
            "Referrer-Policy": "same-origin",
            "X-Content-Type-Options": "nosniff",
            "X-Robots-Tag": "noindex",
        }

    def origin(self, request: Request) -> str | None:
        """The browser's own, if a session may travel that way. Whoever forges these headers exposes only their own."""
        headers = request.headers
        host = headers.get("host", "").lower()
        if self._public and self._public in (f"https://{host}", headers.get("origin")):
            return self._public
        if "https" in (request.scope["scheme"], headers.get("x-forwarded-proto")):
            return f"https://{host}"
        return f"http://{host}" if is_loopback(re.sub(r"^\[|\]?(:\d*)?$", "", host)) else None

    def base_url(self, request: Request) -> str | None:
        """For a link that is to be passed on."""
        return self._public_url if self._public else self.origin(request)

    def is_from_here(self, request: Request) -> bool:
        origin, site = request.headers.get("origin"), request.headers.get("sec-fetch-site")
        return origin in (None, self.origin(request)) and site in (None, "same-origin", "none")

    def set_cookie(self, request: Request, response: Response, name: str, secret: str) -> None:
        """With no path, it holds for the folder of `sign-in`, also behind a proxy's sub-path."""
        is_https = (self.origin(request) or "").startswith("https:")
        age = A_YEAR if secret else 0
        response.set_cookie(name, secret, age, path=None, secure=is_https, httponly=True, samesite="lax")


def form_key(session_secret: str, nonce: str | None = None) -> str:
    """Only that session's pages can have one. It also tells one sending of a form from the next."""
    nonce = nonce or secrets.token_hex(12)
    return f"{nonce}.{hmac.new(session_secret.encode(), nonce.encode(), 'sha256').hexdigest()[:32]}"


def is_form_key(session_secret: str, given: str) -> bool:
    return hmac.compare_digest(form_key(session_secret, given.partition(".")[0]).encode(), given.encode())


async def fields_of(request: Request) -> Fields | None:
    """None if it is too large."""
    body = b""
    async for part in request.stream():
        if len(body := body + part) > LARGEST_FORM:
            return None
    pairs = parse_qsl(body.decode(errors="replace"), keep_blank_values=True)
    return Fields([(name, storable(value.replace("\r\n", "\n"))) for name, value in pairs])


def browser_of(request: Request) -> str:
    """In our own words, since anyone can send any header."""
    agent = request.headers.get("user-agent", "")[:500]
    browser, system = (
        next((name for sign, name in known.items() if re.search(sign, agent)), "?") for known in (_BROWSERS, _SYSTEMS)
    )
    return f"{browser} / {system}"


def address_of(request: Request) -> str:
    return re.sub(r"[^0-9a-fA-F.:]", "", request.client.host if request.client else "")[:45]
