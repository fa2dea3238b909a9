"""What the hub can tell from a text alone: a secret, whether two are the same, a match for a search."""

import re
import unicodedata

from ledger.core.values import UserText

_SECRETS = re.compile(
    r"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY|PuTTY-User-Key-File-\d|AGE-SECRET-KEY-1[0-9A-Z]{20}"
    r"|(?<![A-Za-z0-9])(?:"
    r"lqa_[0-9a-f]{48}"
    r"|gh[pousr]_[A-Za-z0-9]{30}|github_pat_\w{30}|glpat-[\w-]{20}"
    r"|sk-(?:ant|proj|svcacct|admin)-(?=[\w-]{0,60}[A-Z0-9])[\w-]{20}|sk-(?:or-v1-)?[A-Za-z0-9]{32}"
    r"|[sr]k_(?:live|test)_[A-Za-z0-9]{16}|(?:AKIA|ASIA)[A-Z0-9]{16}(?![A-Za-z0-9])|AIza[\w-]{35}|ya29\.[\w-]{30}"
    r"|xox[abeprs]-\d[A-Za-z0-9-]{10}|hf_[A-Za-z0-9]{30}|npm_[A-Za-z0-9]{36}|pypi-AgE[\w-]{30}"
    r"|xapp-\d-[A-Za-z0-9-]{20}|gsk_[A-Za-z0-9]{40}|xai-[A-Za-z0-9]{40}|dckr_pat_[\w-]{20}|GOCSPX-[\w-]{20}"
    r"|glrt-[\w-]{20}|do[opr]_v1_[0-9a-f]{64}|SG\.[\w-]{22}\.[\w-]{43}|\d{8,10}:AA[\w-]{33}"
    r"|eyJ[\w-]{8,500}\.eyJ[\w-]{8,}\.[\w-]{8}"
    r"|(?i:bearer)\s+(?=[\w.~+/-]{0,60}\d)[\w.~+/-]{24}"
    # A Mattermost token looks like any of its ids, so only its label gives it away.
    r"|(?:TOKEN|MMAUTHTOKEN)\s*[=:]\s*[\"']?[a-z0-9]{26}(?![A-Za-z0-9])"
    r")",
    re.ASCII,
)
_BLANKS = re.compile("[\u034f\u115f\u1160\u2800\u3164\uffa0\ufe00-\ufe0e\U000e0100-\U000e01ef]")
HAN = "\u3400-\u9fff"
_TERM = re.compile(rf"([{HAN}]+)|([^\W_{HAN}]+)")
_ENDING = re.compile(r"(?<=[a-z]{3})(?:ing|ed|es|e|s)$")
_LITTLE_WORDS = frozenset({"a", "an", "the", "of", "to", "in", "on", "for", "is", "do", "we", "how", "what", "and"})


def holds_secret(value: object) -> bool:
    """Looks through every text in a tree of lists and dictionaries."""
    if isinstance(value, dict | list):
        return any(map(holds_secret, value.values() if isinstance(value, dict) else value))
    return isinstance(value, str) and _SECRETS.search(_visible(value)) is not None


def is_blank(text: UserText) -> bool:
    return not _visible(text.raw).strip()


def is_unseen(character: str) -> bool:
    """It shows as nothing, as a mere space, or by moving other text about."""
    return character not in " \n\t\u3000" and (
        unicodedata.category(character)[0] in "CZ" or bool(_BLANKS.match(character))
    )


def essence(text: UserText) -> str:
    """What is left without case, spacing and punctuation."""
    return re.sub(r"[\W_]", "", folded(text.raw)) or text.raw.strip()


def terms(text: str) -> set[str]:
    """Its words without their endings. Chinese has no spaces, so its terms are pairs of characters."""
    found = set[str]()
    for han, word in _TERM.findall(folded(text)):
        if han:
            found.update(han[at : at + 2] for at in range(max(1, len(han) - 1)))
        elif word not in _LITTLE_WORDS:
            found.add(_ENDING.sub("", word))
    return found


def matches(wanted: set[str], text: str) -> set[str]:
    """Those of a query's terms that the text has. One that is not ASCII may be a part of a longer word."""
    own, plain = terms(text), folded(text)
    return {term for term in wanted if term in own or (not term.isascii() and term in plain)}


def _visible(text: str) -> str:
    normal = unicodedata.normalize("NFKC", text)
    if normal.replace("\n", "").isprintable():  # Most are, and this is much quicker.
        return normal
    return "".join(each for each in normal if unicodedata.category(each) != "Cf")


def folded(text: str) -> str:
    return _visible(text).casefold()
