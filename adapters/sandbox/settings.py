"""The server's configuration, starting from Mattermost's defaults."""

from typing import Any

from adapters.sandbox.errors import bad_body
from adapters.sandbox.wire import Fields, Json


class Settings:
    def __init__(self) -> None:
        self.sections: dict[str, Json] = {
            "ServiceSettings": {
                "SiteURL": "",
                "AllowedUntrustedInternalConnections": "",
                "DisableBotsWhenOwnerIsDeactivated": True,
                "EnableBotAccountCreation": False,
                "EnableIncomingWebhooks": True,
                "EnableInsecureOutgoingConnections": False,
                "EnablePostIconOverride": False,
                "EnablePostUsernameOverride": False,
                "EnableUserAccessTokens": False,
                "PostEditTimeLimit": -1,
            },
            "TeamSettings": {
                "SiteName": "Mattermost",
                "EnableOpenServer": False,
                "EnableUserDeactivation": False,
                "ExperimentalViewArchivedChannels": True,
            },
            "FileSettings": {"EnableFileAttachments": True, "MaxFileSize": 100 * 1024 * 1024},
            "GuestAccountsSettings": {"Enable": False},
        }

    def __getitem__(self, path: str) -> Any:
        """The value at a path such as "ServiceSettings.SiteURL"."""
        section, key = path.split(".")
        return self.sections[section][key]

    def patch(self, changes: object) -> None:
        """Apply all of the changes or, if one has the wrong type, none. Unknown keys are ignored."""
        if not isinstance(changes, dict):
            raise bad_body("config")
        given = {name: Fields(changes.get(name) or {}, "config") for name in self.sections}
        self.sections = {
            name: {key: given[name].get(key, value) for key, value in section.items()}
            for name, section in self.sections.items()
        }
