"""Reporting that an instrument does not work, asking whether one does, and closing a fault."""

from collections.abc import Sequence
from dataclasses import replace
from enum import Enum, auto

from bot.chat.grammar.details import Details, details_of
from bot.chat.grammar.doubts import clauses_of
from bot.chat.grammar.intent import Ask, Intent, Outcome, Wish, one_instrument, wish_of
from bot.chat.grammar.reading import Say, Scene
from bot.chat.grammar.tokens import Match, Rules, Senses, Token, at, has_any, values
from ledger.booking.faults import CloseFault, ListFaults, ReportFault
from ledger.core.callers import Role
from ledger.core.tools import Action
from ledger.core.values import UserText

_IDIOMS, _SYMPTOMS = Rules(), Rules()
_IN_A_HEADING = ("fault", "instrument", "near_miss", "device", "the", "a", "on", "in", "for", "aside", "to", "of")
_AROUND = ("please", "want", "me", "greeting", "symbol", "particle", "filler")
_BEFORE_A_NAME = ("the", "on", "in", "for", "aside", "break", "dash")
_HEDGES = ("condition", "wonder", "formerly", "since", "free", "but", "verifying")
_TROUBLE = ("trouble", "maybe_trouble")
_OVER = ("is", "are", "has", "have", "been", "已", "已经")
_OTHER_BUSINESS = ("book", "cancel", "move", "request", "longer", "shorter", "repeat")


class _Said(Enum):
    REPORT = auto()
    PERHAPS = auto()
    QUESTION = auto()
    NOT_NOW = auto()  # Denied, supposed, or over.


@_SYMPTOMS.rule("negation filler|statement? filler? functions")
def _does_not_work(m: Match) -> Senses | None:
    """ "The qPCR didn't work" is likely about a run, and "the HPLC won't work" about the sender's plans."""
    denial, verb = m.tokens[m.first].text.replace("'", ""), m.tokens[m.stop - 1].text
    doubtful = denial in ("didnt", "wouldnt", "couldnt", "never") or (denial, verb) == ("wont", "work")
    return {"maybe_trouble": True} if doubtful else {"trouble": True}


def _heading_ends(tokens: Sequence[Token]) -> int | None:
    """The index after the colon of `fault INS-01: ...`."""
    if not has_any(tokens, "fault"):
        return None
    colon = next((index for index, token in enumerate(tokens) if token.text == ":"), None)
    return colon + 1 if colon is not None and _is_heading(tokens[:colon]) else None


def _is_heading(tokens: Sequence[Token]) -> bool:
    """It says that there is a fault, and nothing about it."""
    return has_any(tokens, "fault") and all(
        token.has(*_IN_A_HEADING, *_AROUND, "break") and not token.has("question", "my") for token in tokens
    )


def _said(details: Details, scene: Scene) -> _Said | None:
    """What a message says of an instrument's trouble, if that is what it is about."""
    if not details.has("fault", "functions", "mended", *_TROUBLE):
        return None
    if _is_heading(details.tokens):
        return _Said.REPORT
    tokens = _SYMPTOMS.apply(details.tokens, scene)
    when, today = details.when, scene.today
    planned = when.start or when.end or when.minutes or any(day > today for day in (*when.days, *(when.stretch or ())))
    if details.has(*_OTHER_BUSINESS) or (planned and not details.has("since")) or details.has("until"):
        return None
    named = details.has("instrument", "near_miss")
    clauses = list(clauses_of(tokens))
    clause = next((each for each in clauses if has_any(each, *_TROUBLE, "fault")), None)
    if clause is None:
        asks = (
            details.has("functions", "mended") and named and _asks(tokens, tokens) and not details.has("behalf", "want")
        )
        return _Said.QUESTION if asks else None
    place = next(index for index, token in enumerate(clause) if token.has(*_TROUBLE, "fault"))
    word, earlier = clause[place], clause[:place]
    opening = next(token for token in tokens if not token.has(*_AROUND, "break") or token is word)
    named_next = next((each for each in tokens[tokens.index(word) + 1 :] if not each.has(*_BEFORE_A_NAME)), word)
    bidden = opening is word and word.has("fault") and named_next.has("instrument", "near_miss")
    if bidden and not details.has("question", "mended"):
        return _Said.REPORT  # "Fault INS-01 laser flickers".
    if _asks(clause, tokens):
        return _Said.QUESTION if named or word.has("trouble", "fault") else None
    if not named:
        return None
    past = any(day < today for day in (*when.days, *(when.stretch or ())[1:])) and not details.has("since")
    denied = has_any(earlier, "negation", "formerly", "if") or at(clause, place + 1).has("formerly")
    if past or denied or details.has("retraction") or _is_mended(tokens):
        return None if details.has("free", "want") else _Said.NOT_NOW
    return _how_sure(clause, place, clauses, details)


def _how_sure(clause: Sequence[Token], place: int, clauses: list[list[Token]], details: Details) -> _Said | None:
    word, earlier = clause[place], clause[:place]
    subject = next((index for index, token in enumerate(earlier) if token.has("instrument", "near_miss")), None)
    if subject is None:  # "There is a leak in the HPLC"; but "I'm stuck on the HPLC" and "my cells died on it".
        personal = has_any(earlier, "me", "my", "work", "counted", "other", "person")
        return None if personal and not word.has("trouble", "fault") else _Said.PERHAPS
    hedged = any(token.has(*_HEDGES) and not token.has("plainly") for token in details.tokens)
    certain = word.has("trouble", "fault", "halted")
    plain = _says_no_more(clause, subject, place) and all(map(_bears_it_out, clauses))
    return _Said.REPORT if certain and plain and not hedged else _Said.PERHAPS


def _bears_it_out(clause: Sequence[Token]) -> bool:
    """A clause that neither tells of trouble nor asks for help may turn the report: "..., best scope ever"."""
    calls_for_help = has_any(clause, "look", "help") and has_any(clause, "will", "want", "please")
    courteous = all(token.has(*_AROUND, "thanks", "plainly", "aloud") for token in clause)
    return has_any(clause, *_TROUBLE, "fault") or calls_for_help or courteous


def _says_no_more(clause: Sequence[Token], subject: int, place: int) -> bool:
    """Any other word may make it another thing's trouble ("the printer by the HPLC") or none ("smoking hot")."""

    def plain(token: Token, *kinds: str) -> bool:
        return token.has("plainly", "day", "part", "time", "particle", "symbol", "please", "thanks", *kinds)

    of_a_part = ("component", "on", "of", "in")  # "The pump on the HPLC."
    leading = of_a_part if has_any(clause[:subject], "component") else ()
    return (
        all(plain(token, "the", "my", "greeting", "aloud", *leading) for token in clause[:subject])
        and all(
            plain(token, "instrument", "device", "component", "possessive", "of")
            for token in clause[subject + 1 : place]
        )
        and all(plain(token) for token in clause[place + 1 :])
    )


def _is_mended(tokens: Sequence[Token]) -> bool:
    return any(
        token.has("mended") and not has_any(tokens[:index], "negation", "want", "will", "please")
        for index, token in enumerate(tokens)
    )


def _asks(clause: Sequence[Token], tokens: Sequence[Token]) -> bool:
    words = [token for token in clause if not token.has("greeting", "symbol", "break")]
    following = at(tokens, tokens.index(clause[-1]) + 1) if clause else at((), 0)
    inverted = at(words, 0).text in ("is", "are", "has", "isn't") and len(words) > 2
    tag = at(words, len(words) - 1).text in ("没", "没有", "不")
    return inverted or tag or following.has("question") or has_any(clause, "question", "query", "who")


def _reports(details: Details, scene: Scene) -> bool:
    return _said(details, scene) in (_Said.REPORT, _Said.PERHAPS, _Said.NOT_NOW)


def _lists(details: Details, scene: Scene) -> bool:
    if details.has("faults"):
        return not details.has(*_OTHER_BUSINESS, "close_fault")
    return _said(details, scene) is _Said.QUESTION


def _gather_report(name: str, details: Details, scene: Scene) -> tuple[Wish, Details]:
    """A description may hold any word at all, so none is left to be judged."""
    said, wish = _said(details, scene), wish_of(name, details)
    word = next((token for token in _SYMPTOMS.apply(details.words, scene) if token.has(*_TROUBLE, "fault")), None)
    doubt = UserText(word.text) if word and said is _Said.PERHAPS else None
    return wish.but(doubt=doubt, manner="none" if said is _Said.NOT_NOW else None), details_of([], scene)


def _report(wish: Wish, scene: Scene) -> Outcome:
    if wish.manner == "none":
        return Say("ask.no_fault_reported", outcome="info")
    instrument = one_instrument(wish, scene)
    return instrument if isinstance(instrument, Ask) else ReportFault(instrument=instrument.id, description=wish.note)


def _confirm_report(action: Action, scene: Scene) -> Say:
    assert isinstance(action, ReportFault)
    return Say("ask.confirm_fault", {"instrument": scene.lab.instrument(action.instrument)})


def _fault_ids(tokens: Sequence[Token]) -> list[str]:
    return [each for each in values(tokens, "id") if each.startswith("F")]


@_IDIOMS.rule("close_fault")
def _close_a_fault(m: Match) -> Senses | None:
    """Anywhere else, "close" is the lab's closing time."""
    about_a_fault = _fault_ids(m.tokens) or m.elsewhere("fault", "faults")
    return {"close_fault": True} if about_a_fault and not m.before().has("until", "to", "at") else None


@_IDIOMS.rule("in_order fine? again|now", "in_order completed")
def _works_again(m: Match) -> Senses | None:
    """ "The HPLC is working again" is "fixed"; "it isn't working again" is trouble."""
    denied = has_any(m.tokens[: m.first], "negation")
    return {"mended": True, "remark": True} if m.scene.role is Role.DESK and not denied else None


@_IDIOMS.rule("want again", "allowing past_tense")
def _is_usable_again(m: Match) -> Senses | None:
    """ "Is OK again" and 能用了, whose words elsewhere ask for a booking or allow one."""
    opening, closing = m.tokens[m.first].text, m.tokens[m.stop - 1].text
    usable = opening in ("is ok", "is okay", "is fine", "is good") or closing == "用了"
    return _works_again(m) if usable and m.elsewhere("instrument") else None


def _closes(details: Details, scene: Scene) -> bool:
    if _fault_ids(details.tokens):
        return details.has("close_fault", "mended")
    mended = scene.role is Role.DESK and details.has("mended") and not details.has("question", "query")
    if details.has("fault", "faults"):
        return details.has("close_fault") or mended
    other_business = details.has(*_OTHER_BUSINESS, "approve", "decline", "train", "untrain", "queue")
    named = details.has("instrument", "near_miss")
    return mended and named and not other_business and not _asks(details.tokens, details.tokens)


def _gather_close(details: Details, scene: Scene) -> tuple[Wish, Details]:
    ids = _fault_ids(details.words)
    wish = wish_of("close_fault", details).but(more={"fault": next(iter(ids), None)})
    later = next((token for token in details.tokens if token.has("day", "time", "will", "future")), None)
    if later and not (details.has("close_fault") and later.has("will")):
        wish = wish.but(doubt=UserText(later.text))
    elif not details.has("close_fault") and (word := _not_plainly_mended(details.tokens)):
        wish = wish.but(doubt=UserText(word.text))
    return wish, replace(details, several=details.several or len(ids) > 1)


def _not_plainly_mended(tokens: Sequence[Token]) -> Token | None:
    """The word by which it may be a wish ("get the HPLC fixed", 修复液相) or work in hand (液相在修复)."""
    place = next((index for index, token in enumerate(tokens) if token.has("mended")), None)
    if place is None:
        return None
    word, earlier = tokens[place], tokens[:place]
    subject = ("instrument", "near_miss", "device", "id", "fault", "faults", "the", "on", "of", "possessive")
    for token in earlier:
        if not (token.has(*subject, "symbol", "break", "greeting", "nod") or token.text in _OVER):
            return token
    over = word.language != "zh" or at(tokens, place + 1).has("completed") or at(earlier, place - 1).text in _OVER
    return None if over else word


def _close(wish: Wish, scene: Scene) -> Outcome:
    if fault := wish.more.get("fault"):
        return CloseFault(fault=str(fault), instrument=wish.instruments[0] if len(wish.instruments) == 1 else None)
    instrument = one_instrument(wish, scene)
    return instrument if isinstance(instrument, Ask) else CloseFault(instrument=instrument.id)


def _confirm_close(action: Action, scene: Scene) -> Say:
    assert isinstance(action, CloseFault)
    if action.fault:
        return Say("ask.confirm_close_fault", {"fault": action.fault})
    return Say("ask.confirm_close_faults", {"instrument": scene.lab.instrument(action.instrument or "")})


def _for_each_agent(role: Role) -> tuple[Intent, Intent]:
    name = f"fault_{role.value}"
    report = Intent(
        name=name,
        role=role,
        cues=("fault", "trouble"),
        claims=_reports,
        rank=5,
        free_text=_heading_ends,
        quotes=lambda tokens: not _is_heading(tokens),
        gather=lambda details, scene: _gather_report(name, details, scene),
        act=_report,
        confirm=_confirm_report,
        actions=(ReportFault,),
        interrupts=True,
    )
    listing = Intent(
        name=f"faults_{role.value}",
        role=role,
        cues=("faults",),
        claims=_lists,
        rank=5,
        gather=lambda details, scene: (Wish(intent=f"faults_{role.value}"), details_of([], scene)),
        act=lambda wish, scene: ListFaults(),
    )
    return report, listing


INTENTS = (
    *_for_each_agent(Role.PROPOSER),
    *_for_each_agent(Role.DESK),
    Intent(
        name="close_fault",
        role=Role.DESK,
        cues=("close_fault",),
        also=("id", "fault", "faults", "mended", "statement", "past_tense", "record", *_TROUBLE),
        claims=_closes,
        rank=9,
        idioms=_IDIOMS,
        gather=_gather_close,
        act=_close,
        confirm=_confirm_close,
        actions=(CloseFault,),
        interrupts=True,
    ),
)
