"""URLs and addresses as people paste them. A ValueError says what is wrong, and never quotes a possible password."""

import ipaddress
import re
from pathlib import Path
from typing import NamedTuple
from urllib.parse import SplitResult, urlsplit

from sqlalchemy.engine import make_url
from sqlalchemy.exc import ArgumentError

from ledger.people.projects import NAME

_HOST_NAME = re.compile(r"[\w-]{1,63}(\.[\w-]{1,63})*\.?")
_POST_ID = "[a-z0-9]{26}"
# The pages of a Mattermost site. Whatever stands before one is the site's sub-path.
_PAGE = re.compile(
    rf"""(
        /[^/]+/(channels|messages)/[^/]+(/{_POST_ID})?
      | /[^/]+/(pl|threads)/[^/]+
      | /[^/]+/(threads|drafts|integrations(/.*)?)
      | /(api/v4|admin_console|login)(/.*)?
      | /(landing|select_team|signup_user_complete)
    )$""",
    re.VERBOSE | re.IGNORECASE,
)


class Address(NamedTuple):
    """Where to listen. An IPv6 host has no brackets; `str()` gives the form that fits in a URL."""

    host: str
    port: int

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"


class ChannelLink(NamedTuple):
    site: str
    team: str
    channel: str


def listen_address(text: str) -> Address:
    """Read `host:port` or `[IPv6]:port`. A port alone is on loopback."""
    found = re.fullmatch(r"(?:(?:\[(?P<ipv6>.+)\]|(?P<host>[^:]+))\s*:\s*)?(?P<port>[0-9]{1,5})", text)
    if found:
        host = (found["ipv6"] or found["host"] or "127.0.0.1").strip().lower()
        if _is_host(host) and int(found["port"]) <= 65535:
            return Address(host, int(found["port"]))
    raise ValueError("is not a host and a port up to 65535. Write it like 127.0.0.1:8321 or [::1]:8321.")


def base_url(text: str) -> str:
    """An http or https URL that paths can be added to."""
    parts = _web_url(text)
    if parts.query or parts.fragment:
        raise ValueError("has a part after ? or #, so no path can be added to it. Remove that part.")
    return f"{parts.scheme}://{parts.netloc}{parts.path}"


def site_url(text: str) -> str:
    """The Mattermost site that a link leads into, with no slash at its end."""
    parts = _web_url(text)
    return f"{parts.scheme}://{parts.netloc}{_PAGE.sub('', parts.path)}"


def channel_link(text: str) -> ChannelLink:
    """The site, team and channel that a channel's address names."""
    parts = _web_url(text)
    found = re.search(rf"/([\w-]+)/channels/([\w-]+)(/{_POST_ID})?$", parts.path.lower(), re.ASCII)
    if found is None:
        raise ValueError("is not a channel's address, which ends in /TEAM/channels/CHANNEL. Copy it from a browser.")
    return ChannelLink(site_url(text), found[1], found[2])


def channel_named(text: str) -> tuple[str | None, str]:
    """Its team, if a link names one, and its name."""
    if "/" in text:
        link = channel_link(text)
        return link.team, link.channel
    name = text.strip().lstrip("~#").lower()
    if not re.fullmatch(r"[a-z0-9_-]{1,64}", name):
        raise ValueError("is not a channel's name as in its URL, such as town-square. You can paste that URL instead.")
    return None, name


def plain_name(text: str) -> str:
    """Of an agent or a project."""
    name = text.strip().removeprefix("@").lower()
    if not re.fullmatch(NAME, name):
        raise ValueError("cannot be a name. Use up to 32 of a-z 0-9 - _, with a letter first, such as codex.")
    return name


def post_id(text: str) -> str:
    """The id in a post's link, or the id alone."""
    found = re.search(
        rf"(?:^|/(?:pl|threads|posts|(?:channels|messages)/[^/]+)/)({_POST_ID})/?(?:[?#].*)?$", _bare(text)
    )
    if found is None:
        raise ValueError('is not a link to a post, which ends in /pl/ID. Choose "Copy Link" in the post\'s menu.')
    return found[1]


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.rstrip(".").rpartition(".")[2] == "localhost"


def database_url(text: str, home: Path) -> str:
    """The URL as SQLAlchemy takes it, with our PostgreSQL driver or an absolute SQLite path."""
    forms = "Write sqlite:///labquorum.db or postgresql://USER:PASSWORD@HOST/DATABASE."
    try:
        url = make_url(text)
    except (ArgumentError, ValueError):
        raise ValueError(f"is not a database URL. {forms}") from None
    kind = url.drivername.lower()
    if kind in ("postgres", "postgresql", "postgresql+psycopg"):
        # Otherwise the password's tail is taken for the host or database, and printed in connection errors.
        if "@" in f"{url.host}{url.database}":
            raise ValueError("has an @ too many. In a password, write @ as %40 and / as %2F.")
        url = url.set(drivername="postgresql+psycopg")
    elif kind != "sqlite":
        raise ValueError(f"names a kind of database or a driver that is not supported. {forms}")
    elif url.host or url.username or url.port or url.database in (None, "", ":memory:"):
        raise ValueError("names no file. Write sqlite:///labquorum.db, or sqlite:////full/path.db with four slashes.")
    else:
        url = url.set(drivername=kind, database=str(file_path(str(url.database), home)))
    return url.render_as_string(hide_password=False)


def database_password(url: str) -> str | None:
    parts = make_url(url)
    return parts.password or next(iter(parts.normalized_query.get("password", ())), None)


def file_path(path: str | Path, start: Path) -> Path:
    """An absolute path: `~` is the user's folder, and a relative path begins at `start`."""
    try:
        return start / Path(path).expanduser()
    except RuntimeError:
        raise ValueError("starts with a ~ that names no user's folder. Write the full path.") from None


def _bare(link: str) -> str:
    return link.strip().removeprefix("<").removesuffix(">").strip()


def _web_url(text: str) -> SplitResult:
    text = _bare(text)
    if not re.match("https?://", text, re.IGNORECASE):
        raise ValueError("does not start with https:// or http://. Copy the whole address, as a browser has it.")
    if re.search(r"\s", text):
        raise ValueError("has a space in it. Give the address alone.")
    try:
        parts = urlsplit(text)
        usable = _is_host(parts.hostname or "") and parts.port != 0 and not parts.netloc.endswith(":")
    except ValueError:
        usable = False
    if not usable:
        raise ValueError("has no usable host and port. Write it like https://example.org or http://example.org:8065.")
    if "@" in parts.netloc:
        raise ValueError("has a user name or password in it. Remove everything between // and @.")
    return parts._replace(netloc=parts.netloc.lower(), path=re.sub("/+", "/", parts.path).rstrip("/"))


def _is_host(host: str) -> bool:
    try:
        ipaddress.ip_address(host)
    except ValueError:
        return bool(_HOST_NAME.fullmatch(host)) and not host.replace(".", "").isdigit()
    return True
