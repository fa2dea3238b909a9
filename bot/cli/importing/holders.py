"""Whose an event is, by the operator's list of titles and e-mail addresses."""

import asyncio
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from adapters.calendars.reading import Occurrence
from adapters.spreadsheets.reading import Row, Unreadable, content_of, workbook_of
from adapters.spreadsheets.words import Kind, heading_key, kind_of
from bot.cli.importing.placing import folded
from bot.mattermost.lookups import match_usernames
from bot.operating.people import Matches, match_on_roster
from config.decoding import decode_by_guess
from config.errors import ConfigError
from config.settings import Settings
from ledger.core.errors import Fixable
from ledger.core.store import Ledger
from ledger.core.values import Holder, UserText
from ledger.people.roster.names import known_as

_MEMBER_HEADINGS = ("username", "user name", "user", "member", "holder", "mattermost", "用户名", "用户", "成员")
_KEY_HEADINGS = re.compile(
    "(title|eventtitle|event|summary|subject|name|email|emailaddress|mail|address|or|标题|邮箱|姓名|或)+"
)
_NAME_OR_ADDRESS = re.compile(r"[a-z0-9._-]+|[A-Za-z0-9._+-]*@[A-Za-z0-9._-]+")
_SHAPE = "Give each row a title or an e-mail address, then a username."


class Holders:
    def __init__(self, members: Mapping[str, Holder | None]) -> None:
        """By title or address. None stands for a username that could not be resolved."""
        self._members = members
        self._patterns = [key for key in members if "*" in key]

    def of(self, occurrence: Occurrence) -> Holder | None:
        """The first of these that is listed decides, and only if it points to one member."""
        title = folded(occurrence.title.raw)
        fitting = (key for key in self._patterns if _fits(title, key))
        for keys in ([title], fitting, occurrence.organizers, occurrence.attendees):
            if found := {self._members[key] for key in keys if key in self._members}:
                return found.pop() if len(found) == 1 else None
        return None


def read_holders(
    path: Path, occurrences: Sequence[Occurrence], settings: Settings, ledger: Ledger, warn: Callable[[str], None]
) -> Holders:
    titles = {folded(title) for title in {each.title.raw for each in occurrences}}
    written = titles.union(*((*each.organizers, *each.attendees) for each in occurrences))
    all_titles = " ".join(titles)

    def is_expected(cell: str) -> bool:
        text = folded(cell).strip("* ")
        return bool(text) and (text in _MEMBER_HEADINGS or bool(_NAME_OR_ADDRESS.fullmatch(cell)) or text in all_titles)

    try:
        book = workbook_of(content_of(path), decode_by_guess, is_expected)
    except Unreadable as error:
        raise ConfigError(f"{path}: {error}") from None
    keys_by_row, usernames = _usernames_in(path, next(filter(None, book.sheets.values()), []), written)
    if not usernames:
        raise ConfigError(f"{path}: lists no holder. {_SHAPE}{book.remark}")
    for number, keys in keys_by_row.items():
        if not any(key in written or ("*" in key and any(_fits(title, key) for title in titles)) for key in keys):
            warn(f'{path}, row {number}: "{keys[0][:60]}" matches no event.{book.remark}')
    matches = _resolve(sorted(set(usernames.values())), settings, ledger, warn)
    for why in matches.others.values():
        warn(f"{path}: {why} Their events stay under their titles until you import again.")
    members = {name: Holder(user=user, name=UserText(name)) for name, user in matches.members.items()}
    return Holders({key: members.get(name) for key, name in usernames.items()})


def _fits(title: str, pattern: str) -> bool:
    return fnmatchcase(title, pattern.replace("[", "[[]").replace("?", "[?]"))


def _usernames_in(path: Path, rows: Iterable[Row], written: set[str]) -> tuple[dict[int, list[str]], dict[str, str]]:
    """Each row's titles and addresses, and the username for each of those."""
    table = [(row.number, [folded(cell) for cell in row.cells]) for row in rows if not row.struck]
    start, column = _heading(table)
    headings = table[start - 1][1] if start else []
    filled = sorted({index for _, cells in table[start:] for index, cell in enumerate(cells) if cell} - {column})
    others = {index: "".join(headings[index : index + 1]) for index in filled}
    wanted = [index for index in others if not start or _KEY_HEADINGS.fullmatch(heading_key(others[index]))]
    wanted = wanted or filled[:1]
    for index, heading in others.items():
        if index not in wanted and kind_of(heading) is not Kind.HARMLESS:
            raise ConfigError(
                f'{path}: column {index + 1} ("{heading}") may limit its rows, but a holder gets all that fits. '
                "Head it `title` or `e-mail` if it is one. If not, delete it, and the rows that do not apply."
            )
    keys_by_row: dict[int, list[str]] = {}
    usernames: dict[str, str] = {}
    for line, cells in table[start:]:
        name = "".join(cells[column : column + 1]).removeprefix("@")
        keys = [cell.removeprefix("mailto:") for index, cell in enumerate(cells) if cell and index in wanted]
        if (start or usernames) and not (name or written.intersection(keys)):
            raise ConfigError(
                f"{path}, row {line}: it has no username and matches no event, so it may limit the rows below. "
                "Delete it, and any rows that it rules out."
            )
        for key in keys if name else ():
            keys_by_row[line] = keys
            if usernames.setdefault(key, name) != name:
                raise ConfigError(f'{path}, row {line}: "{key}" is listed for @{usernames[key]} too. Keep one of them.')
    return keys_by_row, usernames


def _heading(table: list[tuple[int, list[str]]]) -> tuple[int, int]:
    """Where the rows begin, and which column has the usernames. With no heading it is the last."""
    for index, (_, cells) in enumerate(table):
        for heading in _MEMBER_HEADINGS:
            if heading in cells and sum(map(bool, cells)) > 1:
                return index + 1, cells.index(heading)
    return 0, max((index for _, cells in table for index, cell in enumerate(cells) if cell), default=0)


def _resolve(names: Sequence[str], settings: Settings, ledger: Ledger, warn: Callable[[str], None]) -> Matches:
    with ledger.read() as tx:
        keeps_own_roster = tx.pi is not None and not tx.setup.has_chat
        known = {name: user for name in names if (user := known_as(tx, name))}
    if keeps_own_roster:
        return match_on_roster(settings, ledger, names)
    if settings.mattermost_url and settings.proposer_token and settings.desk_token:
        try:
            return asyncio.run(match_usernames(settings, ledger, names, lambda done, total: None))
        except Fixable as error:
            warn(f"Mattermost could not be asked, so only people whom the ledger knows are found: {error}")
    unknown = "has not written to the bot yet, and there is no Mattermost to ask."
    return Matches(known, {name: f"@{name} {unknown}" for name in names if name not in known})
