"""The `LQ_*` settings: the environment over `$LQ_HOME/.env`, checked once."""

import re
import unicodedata
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, SecretStr, ValidationError, ValidationInfo, field_validator
from pydantic_core import ErrorDetails
from pydantic_settings import BaseSettings, EnvSettingsSource, NoDecode, PydanticBaseSettingsSource, SettingsConfigDict

from config import addresses
from config.addresses import Address
from config.env_file import PREFIX, read_env_file, save_to_env_file, variable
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


def _from_home(path: Path, info: ValidationInfo) -> Path:
    return addresses.file_path(path, info.data.get("home", Path())).absolute()


def _database(url: str, info: ValidationInfo) -> str:
    return addresses.database_url(url, info.data.get("home", Path()))


def _address(value: object) -> object:
    return addresses.listen_address(value) if isinstance(value, str) else value


def _token(value: SecretStr) -> SecretStr:
    # An HTTP library would refuse such a header with a message that quotes it.
    if not re.fullmatch("[!-~]+", value.get_secret_value()):
        raise ValueError("has a space or an unusual character in it. Paste the token alone.")
    return value


def _word(value: object) -> object:
    if not isinstance(value, str):
        return value
    word = unicodedata.normalize("NFKC", value).lower()  # A Chinese keyboard may type full-width letters.
    return "warning" if word == "warn" else word


File = Annotated[Path, AfterValidator(_from_home)]
Token = Annotated[SecretStr, AfterValidator(_token)]
BaseUrl = Annotated[str, AfterValidator(addresses.base_url)]
_WORD = BeforeValidator(_word)


class Settings(BaseSettings):
    """Every setting, with absolute paths and normalised URLs. Made by `load_settings` or `Settings.isolated`."""

    model_config = SettingsConfigDict(env_prefix=PREFIX, frozen=True, hide_input_in_errors=True)

    home: File = Path()  # First, since the paths below start from it.
    database_url: Annotated[str, AfterValidator(_database)] = Field("sqlite:///labquorum.db", repr=False)
    lab_file: File = Path("lab.toml")
    key_file: File = Path("labquorum.key")
    backup_dir: File = Path("backups")
    mattermost_url: Annotated[str, AfterValidator(addresses.site_url)] | None = None
    mattermost_ca_file: File | None = None
    proposer_token: Token | None = None
    desk_token: Token | None = None
    admin_token: Token | None = None
    listen: Annotated[Address, NoDecode, BeforeValidator(_address)] = Address("127.0.0.1", 8321)
    tls_cert_file: File | None = None
    tls_key_file: File | None = None
    public_url: BaseUrl | None = None
    verify_clicks: Annotated[bool, _WORD] = True
    model: str | None = None
    model_url: BaseUrl | None = None
    model_api_key: Token | None = None
    model_reasoning_effort: Annotated[str | None, _WORD] = None
    messages_per_minute: Annotated[int, _WORD] = Field(30, ge=1)
    log_format: Annotated[Literal["auto", "json", "console"], _WORD] = "auto"
    log_level: Annotated[Literal["debug", "info", "warning", "error", "critical"], _WORD] = "info"

    @classmethod
    def isolated(cls, home: Path, **values: object) -> Self:
        """These values over the defaults, whatever `.env` and the environment say. Raises ConfigError."""
        return cls._checked({"home": home, **values}, {})

    @property
    def names_mattermost(self) -> bool:
        return bool(self.mattermost_url or self.proposer_token or self.desk_token)

    def local_url(self, port: int | None = None) -> str:
        """Where the listener is reached from its own machine."""
        host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(self.listen.host, self.listen.host)
        return f"{'https' if self.tls_cert_file else 'http'}://{Address(host, port or self.listen.port)}"

    def connection(self) -> Connection:
        """Raises ConfigError if a setting that it needs is missing, or cannot be right."""
        url, ca_file = self.mattermost_url, self.mattermost_ca_file
        proposer, desk = self.proposer_token, self.desk_token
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
    def settings_customise_sources(cls, *_: Any, **sources: Any) -> tuple[PydanticBaseSettingsSource, ...]:
        # `load_settings` merges the sources itself: one of them says where the other is, and errors name the source.
        return (sources["init_settings"],)

    @classmethod
    def _checked(cls, values: dict[str, Any], places: dict[str, str]) -> Self:
        try:
            return cls(**_filled(values))
        except ValidationError as error:
            first = error.errors()[0]
        name = str(first["loc"][0])
        raise ConfigError(f"{places.get(name, '')}{variable(name)} {_complaint(first)}")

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
    in_file, places = read_env_file(home / ".env", Settings.model_fields)
    places = {name: place for name, place in places.items() if name not in environment}
    settings = Settings._checked(in_file | environment, places)
    if settings.home.resolve() != home.resolve():
        fix = "Set it in the environment."
        raise ConfigError(f"{places['home']}LQ_HOME says where .env is, so .env cannot change it. {fix}")
    return settings


def in_environment() -> dict[str, Any]:
    """The settings that the environment gives, as written, by field name. `.env` cannot override these."""
    return _filled(EnvSettingsSource(Settings)())


def in_env_file(home: Path) -> dict[str, Any]:
    """The settings that `.env` gives, as written, by field name."""
    return _filled(read_env_file(home / ".env", Settings.model_fields)[0])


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
