"""Liveness and configuration."""

import base64

from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

from adapters.sandbox.errors import ApiError, bad_body
from adapters.sandbox.permissions import require
from adapters.sandbox.posting import MAX_MESSAGE
from adapters.sandbox.routing import OK, Call, Routes
from adapters.sandbox.wire import NEWEST_VERSION, VERSION, Json, decode

routes = Routes()
_SHOWN_TO_ANYONE = (
    "ServiceSettings.EnableBotAccountCreation",
    "TeamSettings.EnableOpenServer",
    "TeamSettings.SiteName",
)
_SHOWN_TO_USERS = (
    "FileSettings.EnableFileAttachments",
    "FileSettings.MaxFileSize",
    "ServiceSettings.EnableIncomingWebhooks",
    "ServiceSettings.EnablePostIconOverride",
    "ServiceSettings.EnablePostUsernameOverride",
    "ServiceSettings.EnableUserAccessTokens",
    "ServiceSettings.PostEditTimeLimit",
    "ServiceSettings.SiteURL",
    "TeamSettings.ExperimentalViewArchivedChannels",
)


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
    paths = [*_SHOWN_TO_ANYONE, *(_SHOWN_TO_USERS if call.caller else ())]
    shown = {path.partition(".")[2]: call.state.settings[path] for path in paths}
    version = NEWEST_VERSION if call.state.newest else VERSION
    shown |= {"Version": version, "BuildNumber": version, "NoAccounts": not call.state.users}
    shown["AsymmetricSigningPublicKey"] = base64.b64encode(key).decode()
    if call.caller:
        shown["MaxPostSize"] = MAX_MESSAGE
    return {name: value if isinstance(value, str) else str(value).lower() for name, value in sorted(shown.items())}


@routes.add("GET /config")
def get_config(call: Call) -> Json:
    require(call.user.is_admin)
    return call.state.settings.sections


@routes.add("PUT /config/patch")
def patch_config(call: Call) -> Json:
    require(call.user.is_admin)
    call.state.settings.patch(decode(call.body))
    return call.state.settings.sections
