"""The `LQ_*` settings: the environment over `$LQ_HOME/.env`, checked once."""

import re
import unicodedata
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, SecretStr, ValidationError, ValidationInfo, field_validator, model_validator
from pydantic_core import ErrorDetails
from pydantic_settings import BaseSettings, EnvSettingsSource, NoDecode, PydanticBaseSettingsSource, SettingsConfigDict

from config import addresses
from config.addresses import Address
from config.env_file import PREFIX, EnvFile, save_to_env_file, variable
from config.errors import ConfigError
from config.text import as_seen

__all__ = ["Address", "Connection", "Settings", "in_env_file", "in_environment", "load_settings", "save_to_env_file"]


@dataclass(frozen=True, slots=True)
class Connection:
    """All that it takes to reach Mattermost as the two bots."""

    url: str
    ca_file: Path | None
    proposer_token: str = field(repr=False)
    desk_token: str = field(repr=False)


class Settings(BaseSettings):
    """Every setting, with absolute paths and normalised URLs. Made by `load_settings` or `Settings.isolated`."""

    model_config = SettingsConfigDict(env_prefix=PREFIX, frozen=True, hide_input_in_errors=True)

    home: Path = Path()  # First, since the paths below start from it.
    database_url: str = Field("sqlite:///labquorum.db", repr=False)
    lab_file: Path = Path("lab.toml")
    key_file: Path = Path("labquorum.key")
    backup_dir: Path = Path("backups")
    mattermost_url: str | None = None
    mattermost_ca_file: Path | None = None
    proposer_token: SecretStr | None = None
    desk_token: SecretStr | None = None
    admin_token: SecretStr | None = None
    listen: Annotated[Address, NoDecode] = Address("127.0.0.1", 8321)
    public_url: str | None = None
    verify_clicks: bool = True
    model: str | None = None
    model_url: str | None = None
    model_api_key: SecretStr | None = None
    model_reasoning_effort: str | None = None
    messages_per_minute: int = Field(30, ge=1)
    log_format: Literal["auto", "json", "console"] = "auto"
    log_level: Literal["debug", "info", "warning", "error", "critical"] = "info"

    @classmethod
    def isolated(cls, home: Path, **values: object) -> Self:
        """These values over the defaults, whatever `.env` and the environment say. Raises ConfigError."""
        return cls._checked({"home": home, **values}, {})

    def connection(self) -> Connection:
        """Raises ConfigError if a setting that it needs is missing, or cannot be right."""
        url, proposer, desk, ca_file = (
            self.mattermost_url,
            self.proposer_token,
            self.desk_token,
            self.mattermost_ca_file,
        )
        if url is None or proposer is None or desk is None:
            needed = {"mattermost_url": url, "proposer_token": proposer, "desk_token": desk}
            missing = [variable(name) for name, value in needed.items() if value is None]
            verb, them = ("is", "it") if len(missing) == 1 else ("are", "them")
            raise ConfigError(
                f"{', '.join(missing)} {verb} not set. Run `lq setup`, or add {them} to {self.home / '.env'}."
            )
        if proposer == desk:
            raise ConfigError(
                "LQ_PROPOSER_TOKEN and LQ_DESK_TOKEN are the same, but each bot needs its own. Run `lq setup`."
            )
        if ca_file is not None and not ca_file.is_file():
            raise ConfigError(
                f"LQ_MATTERMOST_CA_FILE: there is no file {ca_file}. Name your CA's PEM file, or unset it."
            )
        return Connection(url, ca_file, proposer.get_secret_value(), desk.get_secret_value())

    def secrets(self) -> list[str]:
        """The tokens, key and database password that are set, for `set_up_logging` to scrub."""
        found = [value.get_secret_value() for _, value in self if isinstance(value, SecretStr)]
        password = addresses.database_password(self.database_url)
        return [*found, password] if password else found

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        # `load_settings` merges the sources itself: one of them says where the other is, and errors name the source.
        return (init_settings,)

    @classmethod
    def _checked(cls, values: dict[str, Any], places: dict[str, str]) -> Self:
        try:
            return cls(**values)
        except ValidationError as error:
            first = error.errors()[0]
        name = str(first["loc"][0])
        raise ConfigError(f"{places.get(name, '')}{variable(name)} {_complaint(first)}")

    @model_validator(mode="before")
    @classmethod
    def _drop_blanks(cls, values: dict[str, Any]) -> dict[str, Any]:
        return _filled(values)

    @field_validator("home")
    @classmethod
    def _home(cls, value: Path) -> Path:
        return addresses.file_path(value, Path()).absolute()

    @field_validator("lab_file", "key_file", "backup_dir", "mattermost_ca_file")
    @classmethod
    def _file(cls, value: Path | None, info: ValidationInfo) -> Path | None:
        return value and addresses.file_path(value, info.data.get("home", Path()))

    @field_validator("database_url")
    @classmethod
    def _database(cls, value: str, info: ValidationInfo) -> str:
        return addresses.database_url(value, info.data.get("home", Path()))

    @field_validator("mattermost_url")
    @classmethod
    def _site(cls, value: str | None) -> str | None:
        return value and addresses.site_url(value)

    @field_validator("public_url", "model_url")
    @classmethod
    def _base_url(cls, value: str | None) -> str | None:
        return value and addresses.base_url(value)

    @field_validator("listen", mode="before")
    @classmethod
    def _listen(cls, value: object) -> object:
        return addresses.listen_address(value) if isinstance(value, str) else value

    @field_validator("proposer_token", "desk_token", "admin_token", "model_api_key")
    @classmethod
    def _token(cls, value: SecretStr | None) -> SecretStr | None:
        # An HTTP library would refuse such a header with a message that quotes it.
        if value is not None and not re.fullmatch("[!-~]+", value.get_secret_value()):
            raise ValueError("has a space or an unusual character in it. Paste the token alone.")
        return value

    @field_validator(
        "log_format", "log_level", "model_reasoning_effort", "verify_clicks", "messages_per_minute", mode="before"
    )
    @classmethod
    def _word(cls, value: object) -> object:
        if not isinstance(value, str):
            return value
        word = unicodedata.normalize("NFKC", value).lower()  # A Chinese keyboard may type full-width letters.
        return "warning" if word == "warn" else word

    @field_validator("*", mode="before")
    @classmethod
    def _one_line(cls, value: object) -> object:
        if isinstance(value, str) and re.search(r"[\x00-\x1f]", value):
            raise ValueError("has a line break or control character in it. Put a value with \\ in 'single quotes'.")
        return value


def load_settings() -> Settings:
    """Read the environment over `$LQ_HOME/.env`. Raises ConfigError for the first mistake."""
    environment = in_environment()
    home = Settings.isolated(environment.get("home", Path())).home
    file = EnvFile(Settings, home / ".env")
    places = {name: place for name, place in file.places.items() if name not in environment}
    settings = Settings._checked(file() | environment, places)
    if settings.home.resolve() != home.resolve():
        fix = "Set it in the environment."
        raise ConfigError(f"{places['home']}LQ_HOME says where .env is, so .env cannot change it. {fix}")
    return settings


def in_environment() -> dict[str, Any]:
    """The settings that the environment gives, as written, by field name. `.env` cannot override these."""
    return _filled(EnvSettingsSource(Settings)())


def in_env_file(home: Path) -> dict[str, Any]:
    """The settings that `.env` gives, as written, by field name."""
    return _filled(EnvFile(Settings, home / ".env")())


def _filled(values: dict[str, Any]) -> dict[str, Any]:
    trimmed = {name: as_seen(value).strip() if isinstance(value, str) else value for name, value in values.items()}
    return {name: value for name, value in trimmed.items() if value != ""}


def _complaint(error: ErrorDetails) -> str:
    """What is wrong, without the value: a token may have been pasted into any setting."""
    match error["type"]:
        case "value_error":
            return str(error["ctx"]["error"])
        case "literal_error":
            return f"has an unknown value. Use {error['ctx']['expected']}."
        case "bool_parsing":
            return "is neither true nor false. Use one of the two."
        case "int_parsing" | "greater_than_equal":
            return "is not a whole number from 1 up. Write it in digits, such as 30."
        case "extra_forbidden":
            return "is not a setting. Remove it."
        case _:
            return f"cannot be used. {error['msg']}."
