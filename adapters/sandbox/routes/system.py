"""Liveness and configuration."""

import base64

from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

from adapters.sandbox.errors import ApiError, bad_body, require
from adapters.sandbox.posting import MAX_MESSAGE
from adapters.sandbox.routing import OK, Call, Routes
from adapters.sandbox.settings import SHOWN_TO
from adapters.sandbox.wire import NEWEST_VERSION, VERSION, Fields, Json, decode

routes = Routes()


@routes.add("GET /system/ping", public=True)
def ping(call: Call) -> Json:
    return dict.fromkeys(("AndroidLatestVersion", "AndroidMinVersion", "IosLatestVersion", "IosMinVersion"), "") | OK


@routes.add("GET /config/client", public=True)
def client_config(call: Call) -> Json:
    if not call.query("format"):
        raise ApiError(501, "api.config.client.old_format.app_error", "Only format=old is supported.")
    if call.query("format") != "old":
        raise bad_body("format")
    key = call.state.signing_key.public_key().public_bytes(Encoding.DER, PublicFormat.SubjectPublicKeyInfo)
    audiences = ("anyone", "users") if call.caller else ("anyone",)
    shown = {path.partition(".")[2]: call.state.settings[path] for path in SHOWN_TO if SHOWN_TO[path] in audiences}
    version = NEWEST_VERSION if call.state.newest else VERSION
    shown |= {"Version": version, "BuildNumber": version, "NoAccounts": not call.state.users}
    shown["AsymmetricSigningPublicKey"] = base64.b64encode(key).decode()
    if call.caller:
        shown["MaxPostSize"] = MAX_MESSAGE
    return {name: value if isinstance(value, str) else str(value).lower() for name, value in sorted(shown.items())}


@routes.add("GET /config")
def get_config(call: Call) -> Json:
    require(call.user.is_admin)
    sections: Json = {}
    for path, value in call.state.settings.items():
        section, key = path.split(".")
        sections.setdefault(section, {})[key] = value
    return sections


@routes.add("PUT /config/patch")
def patch_config(call: Call) -> Json:
    """Apply all of the changes or, if one has the wrong type, none. Unknown keys are ignored."""
    require(call.user.is_admin)
    if not isinstance(changes := decode(call.body), dict):
        raise bad_body("config")
    patched = {}
    for path, value in call.state.settings.items():
        section, key = path.split(".")
        patched[path] = Fields(changes.get(section) or {}, "config").get(key, value)
    call.state.settings = patched
    return get_config(call)
