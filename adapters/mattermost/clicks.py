"""The button callback, and the proof that Mattermost saw this person click."""

import asyncio
import base64
from collections.abc import Awaitable, Callable

import structlog
from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response

from adapters.mattermost.errors import MattermostError
from adapters.mattermost.wire import Callback

MAX_BODY_BYTES = 64 * 1024
BODY_SECONDS = 10
TRIGGER_LASTS_MS = 5 * 60 * 1000
_CLOCK_SLACK_MS = 60 * 1000
_ID_LENGTH = 26

log = structlog.get_logger()


class TriggerChecker:
    """A trigger id is base64 of `<random>:<user id>:<millis>:<base64 signature of all before it>`.

    Newer servers sign the channel too. Nothing here relies on where after the random part a field stands.
    """

    def __init__(self, signing_key: str) -> None:
        try:
            key = serialization.load_der_public_key(base64.b64decode(signing_key))
        except (ValueError, UnsupportedAlgorithm):
            key = None
        if not isinstance(key, ec.EllipticCurvePublicKey):
            raise MattermostError(
                "Mattermost publishes no key by which clicks could be verified. Unset LQ_PUBLIC_URL to answer "
                "cards by typing, or set LQ_VERIFY_CLICKS=false to rely on the buttons' secrets alone."
            )
        self._key = key

    def nonce_of(self, click: Callback, server_now: int) -> str | None:
        """The trigger's random part, if it was signed for this user just now.

        That part is what gets spent: the rest can be respelled, since one ECDSA signature yields another.
        """
        try:
            nonce, *fields, signature = base64.b64decode(click.trigger_id, validate=True).decode().split(":")
            signed = ":".join([nonce, *fields, ""]).encode()
            self._key.verify(base64.b64decode(signature, validate=True), signed, ec.ECDSA(hashes.SHA256()))
            [millis] = (int(each) for each in fields if each.isdigit() and len(each) < _ID_LENGTH)
        except (ValueError, InvalidSignature):
            return None
        is_this_click = click.user in fields and (len(fields) == 2 or click.channel in fields)
        return nonce if is_this_click and -_CLOCK_SLACK_MS <= server_now - millis <= TRIGGER_LASTS_MS else None


def click_endpoint(on_click: Callable[[Callback], Awaitable[str]]) -> Callable[[Request], Awaitable[Response]]:
    """`on_click` returns the words that only the clicker will see."""

    async def endpoint(request: Request) -> Response:
        body = bytearray()
        try:
            async with asyncio.timeout(BODY_SECONDS):
                async for chunk in request.stream():
                    body += chunk
                    if len(body) > MAX_BODY_BYTES:
                        return _refuse(413, f"A button callback is at most {MAX_BODY_BYTES} bytes.")
            click = Callback.model_validate_json(bytes(body))
        except TimeoutError:
            return _refuse(408, f"A button callback must arrive within {BODY_SECONDS} seconds.")
        except (ValueError, ClientDisconnect):
            return _refuse(400, "This is not a Mattermost button callback.")
        return JSONResponse({"ephemeral_text": await on_click(click), "skip_slack_parsing": True})

    return endpoint


def _refuse(status: int, why: str) -> Response:
    log.warning("callback_refused", status=status)
    return JSONResponse({"error": why}, status)
