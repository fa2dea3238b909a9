"""The server's configuration, starting from Mattermost's defaults."""

from adapters.sandbox.wire import Json

# Each setting's default, and whom `/config/client` shows it to: "anyone", logged-in "users", or "nobody".
_SETTINGS = {
    "ServiceSettings.SiteURL": ("", "users"),
    "ServiceSettings.AllowedUntrustedInternalConnections": ("", "nobody"),
    "ServiceSettings.DisableBotsWhenOwnerIsDeactivated": (True, "nobody"),
    "ServiceSettings.EnableBotAccountCreation": (False, "anyone"),
    "ServiceSettings.EnableIncomingWebhooks": (True, "users"),
    "ServiceSettings.EnableInsecureOutgoingConnections": (False, "nobody"),
    "ServiceSettings.EnablePostIconOverride": (False, "users"),
    "ServiceSettings.EnablePostUsernameOverride": (False, "users"),
    "ServiceSettings.EnableUserAccessTokens": (False, "users"),
    "ServiceSettings.PostEditTimeLimit": (-1, "users"),
    "TeamSettings.SiteName": ("Mattermost", "anyone"),
    "TeamSettings.EnableOpenServer": (False, "anyone"),
    "TeamSettings.EnableUserDeactivation": (False, "nobody"),
    "TeamSettings.ExperimentalViewArchivedChannels": (True, "users"),
    "FileSettings.EnableFileAttachments": (True, "users"),
    "FileSettings.MaxFileSize": (100 * 1024 * 1024, "users"),
    "GuestAccountsSettings.Enable": (False, "nobody"),
}
DEFAULTS: Json = {path: default for path, (default, _) in _SETTINGS.items()}
SHOWN_TO = {path: audience for path, (_, audience) in _SETTINGS.items()}
