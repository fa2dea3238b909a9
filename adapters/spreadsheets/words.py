"""What the headings and marks of a lab's list mean, in English, Chinese, French and German."""

import re
import unicodedata
from enum import Enum, auto
from functools import lru_cache


class Kind(Enum):
    """What a column says about its row."""

    EXPIRES = auto()  # A last day, or a length of time.
    BEGINS = auto()  # The day of the training.
    DONE = auto()  # Yes, or the day of the training.
    ALLOWS = auto()  # Yes or no.
    FORBIDS = auto()  # Anything but no.
    MARK = auto()  # Under an instrument's name: yes, or a last day.
    HARMLESS = auto()  # Such as a full name or an e-mail address.


@lru_cache(maxsize=4096)
def key(text: str) -> str:
    """Its letters and digits, with no case or accents."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKD", text).casefold())


def heading_key(cell: str) -> str:
    """Of the whole heading, since a bracket may hold its meaning. Only a date's format is left out."""
    return key(re.sub(r"(?i)\((dd|mm|yy|jj|aa|tt|[-/. ])+\)", "", cell)) or cell


def _keys(listed: str) -> tuple[str, ...]:
    return tuple(map(heading_key, listed.split(", ")))


# Where a file has two columns of one kind, the word that is listed first wins.
USERNAME = _keys(
    "username, mattermost username, mattermost user, mattermost name, mattermost, login, handle, account, 用户名, "
    "用戶名, 账号, 帳號, benutzername, nom d'utilisateur, identifiant, user, user id, utilisateur, benutzer, member, "
    "trainee, person, student, who, 用户, 成员, 人员, name, nom, 姓名"
)
INSTRUMENT = _keys(
    "instrument id, equipment id, 仪器编号, 设备编号, instrument, instrument name, equipment, equipment name, device, "
    "machine, tool, resource, 仪器, 仪器名称, 儀器, 设备, 设备名称, 設備, gerät, équipement, appareil"
)

_DONE = (
    "trained, certified, qualified, completed, complete, passed, signed off, sign off, checked out, approved, "
    "authorized, authorised, inducted, attended, 已培训, 通过, 合格, 完成, 已授权, formé, formée, habilité, "
    "geschult, eingewiesen"
)
_HEADINGS = {
    Kind.EXPIRES: "expires, expires on, expiry, expiry date, expiry date (optional), expiration, expiration date, "
    "end date, until, valid until, valid to, valid through, access until, trained until, training expires, "
    "renewal due, valid for, valid for (months), valid for (years), validity, validity (months), validity (years), "
    "有效期, 有效期至, 到期日, 到期日期, 截止日期, expire, date d'expiration, valable jusqu'au, gültig bis, "
    "ablaufdatum",
    Kind.BEGINS: "trained on, training date, date trained, date of training, completed on, completion date, "
    "valid from, start date, 培训日期, 培训时间, date de formation, formé le, schulungsdatum, geschult am",
    Kind.DONE: f"{_DONE}, trained (y/n), trained (yes/no), passed (y/n), training completed, 是否通过, 是否培训",
    Kind.ALLOWS: "status, training status, active, access, access level, allowed, result, 状态, 培训状态, "
    "statut, actif",
    Kind.FORBIDS: "revoked, revoked on, suspended, expired, inactive, restrictions, supervision required, "
    "撤销, 暂停, 已过期, révoqué, suspendu, gesperrt",
    Kind.HARMLESS: "name, full name, first name, last name, surname, e-mail, e-mail address, phone, telephone, "
    "#, no., id, staff no, staff id, student id, instrument name, equipment name, timestamp, last updated, "
    "姓名, 邮箱, 电话, 序号, 学号, 工号, 仪器名称, 设备名称, nom, prénom, courriel, vorname, nachname",
}
_KINDS = {heading: kind for kind, listed in _HEADINGS.items() for heading in _keys(listed)}

TICKS = frozenset("✓✔√☑✅")
_YES = {
    *TICKS,
    *"+●•○",
    *_keys(
        f"{_DONE}, yes, y, x, true, 1, ok, done, pass, active, valid, current, enabled, allowed, granted, full, "
        "full access, independent, unsupervised, user, superuser, advanced, expert, trainer, 是, 有效, 正常, 已通过, "
        "已完成, 独立, oui, vrai, actif, ja, wahr, aktiv"
    ),
}
_DASHES = {"", *"-–—/"}
_NO = {
    *_DASHES,
    *"×✗✘❌☐",
    *_keys("no, n, false, 0, none, n/a, not trained, untrained, 否, 无, 未培训, non, faux, nein, falsch"),
}
_NEVER = {
    *_DASHES,
    *_keys("never, none, no, n/a, no expiry, permanent, indefinite, unlimited, null, 无, 永久, 长期, 长期有效, jamais"),
}
_HARMLESS_SHEET = re.compile(
    r"(sheet|feuil|feuille|tabelle|工作表|trainings?|trained|users|current|active|培训|培训记录)?\d*"
)
_WITHHELD = re.compile(
    r"(?i)\b(no|not|revoked|suspended|expired|lapsed|banned|removed|inactive|former|alumn\w+|pending|a?waiting|"
    r"waitlist|failed|untrained|supervised|révoqués?|suspendus?|gesperrt)\b(?!\.)|撤销|暂停|过期|禁止|离职|离校|毕业|未|待"
)


def kind_of(heading: str) -> Kind | None:
    """None unless it is listed exactly, since one more word can turn a heading's meaning round."""
    return _KINDS.get(heading_key(heading))


def is_yes(cell: str) -> bool:
    return _mark(cell) in _YES


def is_no(cell: str) -> bool:
    """An empty cell is too."""
    return _mark(cell) in _NO


def is_never(cell: str) -> bool:
    return _mark(cell) in _NEVER


def is_harmless_sheet(name: str) -> bool:
    return bool(_HARMLESS_SHEET.fullmatch(key(name)))


def withholds(title: str) -> bool:
    """Whether a list's title says that its trainings have ended, or are yet to come."""
    return bool(_WITHHELD.search(title))


def _mark(cell: str) -> str:
    """Not `yes?`, `(x)` or `yes*`, nor what Excel shows for an error or in too narrow a column: `#N/A`, `#####`."""
    return cell if set(cell) & set("#?*(") or cell[-1:].isdigit() else key(cell) or cell[:1]
