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
    NOTE = auto()
    ABOUT = auto()  # Such as a department or an e-mail address.
    EDITED = auto()  # When the row was written.


@lru_cache(maxsize=4096)
def key(text: str) -> str:
    """Its letters and digits, with no case or accents."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKD", text).casefold())


def heading_key(cell: str) -> str:
    return key(re.sub(r"\(.*?\)", "", cell))


def _keys(listed: str) -> tuple[str, ...]:
    return tuple(map(key, listed.split(",")))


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
_DATE = "date, day, on, at, 日期, 时间, 日, le, am, datum"
_TRAINING = "training, certification, certificate, induction, approval, 培训, 考核, 授权, formation, schulung"
_ANY = f"{_TRAINING}, user, member, instrument, equipment, is, of, the, last, y/n, yes/no, 是否, 已, 用户, de, d"
_PEOPLE = "trainer, instructor, supervisor, advisor, adviser, pi, manager, leader, 培训人, 导师, 负责人, formateur"

# A heading is of the first kind for which it has one of the first words, and no words but those, the second and _ANY.
_KINDS = (
    (
        Kind.FORBIDS,
        "revoked, revocation, suspended, suspension, expired, lapsed, banned, blocked, inactive, disabled, removed, "
        "withdrawn, left, restricted, restriction, restrictions, limitations, conditions, supervised, supervision, "
        "撤销, 暂停, 禁用, 是否过期, 已过期, 限制, 离职, révoqué, suspendu, gesperrt",
        f"{_DATE}, access, only, needs, requires, required, under, lab",
    ),
    (
        Kind.EXPIRES,
        "expires, expiry, expiration, expire, until, till, through, thru, end, ends, renewal, renew, due, valid to, "
        "valid for, validity, months valid, valid months, 有效期, 到期, 过期, 失效, 截止, bis, ablauf, gültigkeit, "
        "jusqu'au, validité, échéance",
        f"{_DATE}, {_DONE}, valid, active, access, by, after, next, refresher, period, in, days, weeks, months, "
        "years, 至, 限, gültig, valable, durée, fin",
    ),
    (Kind.DONE, _DONE, ""),
    (
        Kind.ALLOWS,
        "status, state, active, enabled, valid, current, access, allowed, permission, permitted, level, result, "
        "independent, unsupervised, can book, may book, 状态, 有效, 权限, 结果, 级别, statut, actif, aktiv",
        "account, lab, booking, use",
    ),
    (Kind.EDITED, "created, updated, modified, edited, added, timestamp, 登记, 更新", _DATE),
    (Kind.BEGINS, f"{_DATE}, from, since, start, starts, issued, completion, 开始", f"{_DONE}, valid, first, issue"),
    (Kind.DONE, _TRAINING, ""),
    (
        Kind.NOTE,
        "note, comment, remark, description, 备注, 備註, 说明, commentaire, remarque, bemerkung",
        "s, en",
    ),
    (
        Kind.ABOUT,
        f"{_PEOPLE}, name, surname, initials, email, mail, phone, telephone, tel, mobile, extension, contact, "
        "address, id, no, nr, number, index, row, code, badge, orcid, department, dept, group, team, lab, laboratory, "
        "division, faculty, school, institute, institution, affiliation, organization, organisation, company, project, "
        "grant, cost center, cost centre, role, position, title, room, office, building, location, site, model, by, "
        "序号, 学号, 工号, 编号, 邮箱, 电话, 手机, 部门, 单位, 学院, 院系, 课题组, 实验室, 项目, 职称, 身份, "
        "房间, 型号, prénom, courriel, équipe, laboratoire, département, vorname, nachname, abteilung, gruppe, raum, "
        + ", ".join((*USERNAME, *INSTRUMENT)),
        f"{_DONE}, first, full, given, family, display, staff, employee, research, job, serial, entered, recorded",
    ),
)


def _either(listed: str) -> str:
    return f"(?:{'|'.join(sorted(set(_keys(listed)) - {''}))})"


def _heading_with(needed: str, allowed: str) -> re.Pattern[str]:
    others = _either(f"{needed}, {allowed}, {_ANY}")
    return re.compile(f"{others}*{_either(needed)}{others}*")


_HEADINGS = [(kind, _heading_with(needed, allowed)) for kind, needed, allowed in _KINDS]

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
_WITHHELD = (
    r"\b(revoked|suspended|expired|lapsed|banned|blocked|withdrawn|removed|inactive|former|alumn\w+|pending|failed|"
    r"denied|untrained|not (yet )?(trained|certified|passed)|in training|supervised|révoqués?|suspendus?|gesperrt)\b|"
    "已?(撤销|暂停|过期|禁用|禁止|离职|离校|毕业|未通过|不合格|未培训|待培训)"
)
_LIMITED = (
    r"\b(not|\w+n['’]t|cannot|never|no (longer|access|use|booking|training)\w*|only|until|till|expir\w+|valid|"
    r"supervision|accompanied|restrict\w+|limited|must|needs?|requires?|required|re-?train\w*|refresher|left|hold|"
    r"cancel\w+|incomplete|probation\w*|provisional|temporary|awaiting|scheduled|pas|seulement|jusqu|nicht|nur|bis)\b|"
    "不|未|仅|只|须|需|限|陪同|到期|有效期|取消"
)


def kind_of(heading: str) -> Kind | None:
    """None unless each of its words is known, since one more word can turn a heading's meaning round."""
    plain = "no" if heading in ("#", "№") else heading_key(heading).rstrip("0123456789")
    kind = next((kind for kind, words in _HEADINGS if len(plain) < 50 and words.fullmatch(plain)), None)
    qualified = kind in (Kind.DONE, Kind.ALLOWS) and any(map(may_limit, re.findall(r"\((.*?)\)", heading)))
    return None if qualified else kind


def is_yes(cell: str) -> bool:
    return _mark(cell) in _YES


def is_no(cell: str) -> bool:
    """An empty cell is too."""
    return _mark(cell) in _NO


def is_never(cell: str) -> bool:
    return _mark(cell) in _NEVER


def withholds(text: str) -> re.Match[str] | None:
    """Where it says that a training has ended, or is yet to come."""
    return re.search(_WITHHELD, text.casefold())


def may_limit(note: str) -> bool:
    return bool(withholds(note) or re.search(_LIMITED, note.casefold()) or key(note) in ("no", "否", "non", "nein"))


def _mark(cell: str) -> str:
    """Not `yes?`, `(x)` or `yes*`, nor what Excel shows for an error or in too narrow a column: `#N/A`, `#####`."""
    return cell if set(cell) & set("#?*(") or cell[-1:].isdigit() else key(cell) or cell[:1]
