"""Changing a lab file as a person would: only the keys that change, and with its comments left in."""

import re
from collections.abc import Callable
from copy import deepcopy
from importlib import resources
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from config.errors import ConfigError
from config.lab_file import SYNONYMS, lab_in
from config.text import as_seen, rewrite
from config.toml_file import TomlFile
from ledger.core.lab import Lab

Content = dict[str, Any]


def blank_text() -> str:
    """The lab file of a lab that nobody has described yet."""
    return resources.files("config").joinpath("blank.toml").read_text(encoding="utf-8")


def is_blank(lab: Lab) -> bool:
    blank = lab_in("blank.toml", blank_text())
    return (lab.name, lab.timezone, lab.pi) == (blank.name, blank.timezone, blank.pi)


def edit_lab_file(path: Path, change: Callable[[Content], object], accept: Callable[[Lab, Lab], object]) -> None:
    """`accept` gets the lab before and after, and may raise to leave the file as it is. Raises `ConfigError`."""

    def edited(text: str) -> str:
        old, file = lab_in(str(path), text), TomlFile(str(path), text, SYNONYMS)
        change(content := deepcopy(file.content))
        wanted = _checked(content)
        try:
            document = tomlkit.parse(as_seen(text if text.endswith("\n") else text + "\n"))
            _carry_over(file, document, file.content, content)
            is_right = lab_in(str(path), text := document.as_string()) == wanted
        except (ConfigError, TOMLKitError):
            is_right = False
        if not is_right:
            raise ConfigError(f"{path} cannot be updated safely. Edit it by hand, and run `lq init`.")
        accept(old, wanted)
        return text

    try:
        rewrite(path, edited)
    except OSError as error:
        raise ConfigError(f"{path} cannot be written ({error.strerror}). Edit it by hand, and run `lq init`.") from None


def _checked(content: Content) -> Lab:
    """Whoever made the change has not seen the file, so no line is named."""
    try:
        return lab_in("", tomlkit.dumps(content))
    except ConfigError as error:
        said = re.sub(r"^(, line \d+)?: ", "", str(error))
        raise ConfigError(re.sub(r"the instrument on line \d+", "another instrument", said)) from None


def _carry_over(file: TomlFile, table: Any, before: Content, after: Content) -> None:
    spelt = {file.key_for(written): written for written in table}
    for key in before.keys() - after.keys():
        del table[spelt[key]]
    for key, new in after.items():
        old, written = before.get(key), spelt.get(key, key)
        if old == new:
            continue
        if isinstance(old, dict) and isinstance(new, dict):
            _carry_over(file, table[written], old, new)
        elif not (old and new and isinstance(old, list) and isinstance(old[0], dict)):
            table[written] = new
        elif len(new) < len(old):
            del table[written][next(at for at, each in enumerate(old) if new[at : at + 1] != [each])]
        else:
            for entry, one, other in zip(table[written], old, new, strict=False):
                _carry_over(file, entry, one, other)
            for each in new[len(old) :]:
                table[written].append(each)
