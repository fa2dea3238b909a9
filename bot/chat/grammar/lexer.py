"""From a message to tokens. Every character that is not white space ends up in one."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import Any

from bot.chat.grammar.folding import LONGEST, fold, folded_in_place
from bot.chat.grammar.instruments import Names
from bot.chat.grammar.people import GroupNames, groups_named, people_named
from bot.chat.grammar.reading import Scene
from bot.chat.grammar.sentences import known_words
from bot.chat.grammar.spelling import senses_of_unknown
from bot.chat.grammar.times.when import Clock
from bot.chat.grammar.tokens import Senses, Token, at
from bot.chat.grammar.vocabulary import ATOM, atoms_of, vocabulary
from ledger.core.callers import Role
from ledger.core.derived import derived
from ledger.core.lab import Group, Instrument, Language

_QUOTE = re.compile(
    r"(?P<block>```.*?(?:```|\Z)|^~~~.*?(?:^~~~|\Z)|^ {0,3}>[^\n]*|~~[^~\n]+~~)"
    r"|`[^`]+`|\"[^\"]+\"|“[^“”]+”|「[^「」]+」|『[^『』]+』|«[^«»]+»|(?<!\w)'[^'\n]+ [^'\n]+'(?!\w)",
    re.DOTALL | re.MULTILINE,
)
_QUOTE_MARK = re.compile("[`~>\"“「『«']")
_DIGITS = re.compile("[0-9]+")
_ABBREVIATED = ("month", "weekday", "unit", "filler_dot")
_NUMBERED = re.compile(r"-[0-9]+(?![0-9a-z:/点时-]|\.[0-9]| ?(?:[ap]m|to|till?|until)\b)")
_USERNAME, _ID = re.compile("[a-z][a-z0-9._-]*[a-z0-9]"), re.compile("[a-z][0-9]+")
_NO_MEANING = {
    "gap",
    "before_a_name",
    "after_a_name",
    "idiom",
    "subordinates",
    "upkeep",
    "use",
    "order",
    "team",
    "sequel",
}  # A word with only these is still unknown.
_AFTER_AN_ARTICLE = ("filler", "unit", "couple", "rough", "fraction")
_Atom = re.Match[str]


def lex(text: str, scene: Scene | None) -> list[Token]:
    """The tokens of the first LONGEST characters. Without a scene, no instrument or person is known."""
    folded, origins = folded_in_place(text[:LONGEST])
    lexer = _Lexer(text, folded, origins, scene)
    tokens: list[Token] = []
    done = 0
    for quote in _QUOTE.finditer(folded) if _QUOTE_MARK.search(folded) else ():
        tokens += lexer.tokens(done, quote.start())
        inside = [] if quote["block"] else lexer.tokens(quote.start() + 1, quote.end() - 1)
        if inside and all(token.has("instrument", "request", "id", "dash") for token in inside):
            tokens += inside  # Marks around a mere name quote nobody.
        else:
            senses = {"quoted": True, "break": True} if quote["block"] else {"quoted": True}
            tokens.append(lexer.token(quote.start(), quote.end(), senses))
        done = quote.end()
    tokens += lexer.tokens(done, len(folded))
    return [token for index, token in enumerate(tokens) if token.text != "." or not _abbreviates(tokens, index, text)]


def _numbered(senses: Senses) -> Senses:
    close = senses.get("instrument", senses.get("near_miss"))
    return {"unknown": True, "label": True, **({"near_miss": close} if close else {})}


def _abbreviates(tokens: list[Token], index: int, text: str) -> bool:
    before, after = at(tokens, index - 1), at(tokens, index + 1)
    if (
        after.language == "en"
        and text[after.start].isupper()
        and not (after.has("month", "weekday") or before.has("filler_dot"))
    ):
        return False  # "Until 29 Jan. Also …".
    if before.has("number") and after.has("month"):
        return True
    if before.has("meridiem", "ordinal_suffix"):
        return "." in before.text
    if before.text.removesuffix("s") in ("hour", "day", "week", "month"):
        return False
    return before.language == "en" and before.has(*_ABBREVIATED) and len(before.text) <= 5 and not after.has("want")


@derived
def _names(instruments: tuple[Instrument, ...]) -> Names:
    named = ((one.id, name) for one in instruments for name in (one.id, one.name, *one.aliases, one.pool) if name)
    return Names.of(tuple((instrument, fold(name)) for instrument, name in named))


@derived
def _groups(groups: tuple[Group, ...]) -> Callable[[tuple[str, ...]], GroupNames]:
    return groups_named([(fold(each.name), each) for each in groups])


class _Lexer:
    def __init__(self, text: str, folded: str, origins: Sequence[int], scene: Scene | None) -> None:
        self._text, self._folded, self._origins, self._scene = text, folded, origins, scene
        self._words = vocabulary()
        instruments, groups, people = (scene.lab.instruments, scene.lab.groups, scene.people) if scene else ((), (), ())
        self._names, self._people = _names(instruments), people_named(people)
        self._groups, self._longest_group = _groups(groups)(people)

    def token(self, start: int, end: int, senses: Senses, language: Language | None = None) -> Token:
        return Token(self._folded[start:end], self._origins[start], self._origins[end - 1] + 1, senses, language)

    def tokens(self, start: int, end: int) -> list[Token]:
        atoms = list(ATOM.finditer(self._folded, start, end))
        texts = tuple(atom[0] for atom in atoms)
        tokens: list[Token] = []
        index = 0
        while index < len(atoms):
            known = None if self._is_an_id(atoms[index : index + 2]) else self._phrase(atoms, texts, index)
            count, senses, language = self._numbered_name(atoms, index, known) or known or self._other(atoms, index)
            first, last = atoms[index].start(), atoms[index + count - 1].end()
            if texts[index].endswith("'s") and count == 1 and (texts[index],) not in self._words.phrases:
                tokens += [*self._owner(first, last - 2), self.token(last - 2, last, {"possessive": True})]
            elif ("instrument" in senses or "unknown" in senses) and self._is_numbered(
                atoms[index + count - 1 : index + count + 2]
            ):
                count += 2
                tokens.append(self.token(first, atoms[index + count - 1].end(), _numbered(senses)))
            else:
                capital = "namesake" in senses and self._text[self._origins[first]].isupper()
                tokens.append(self.token(first, last, {**senses, "capital": True} if capital else senses, language))
            index += count
        return list(_split_days(tokens))

    def _owner(self, start: int, end: int) -> list[Token]:
        """Before "'s", a member's name that is also a word is the member, unless it is a time or an instrument."""
        words, person = self.tokens(start, end), self._person(self._folded[start:end])
        is_else = any(each.has("instrument", "group", "month", "weekday", "relative_day", "person") for each in words)
        return [self.token(start, end, person)] if person and not is_else else words

    def _numbered_name(
        self, atoms: list[_Atom], index: int, known: tuple[int, Senses, Language | None] | None
    ) -> tuple[int, Senses, None] | None:
        """A username with digits, such as `user12` or `j2.smith`, may begin with a word. Instruments and ids win."""
        if atoms[index].lastgroup != "word" or (known and "instrument" in known[1]):
            return None
        name = _USERNAME.match(self._folded, atoms[index].start())
        if not (name and name[0] in self._people and _DIGITS.search(name[0])) or _ID.fullmatch(name[0]):
            return None
        count = sum(each.end() <= name.end() for each in atoms[index:])
        return (
            (count, {"person": self._people[name[0]]}, None) if atoms[index + count - 1].end() == name.end() else None
        )

    def _is_an_id(self, atoms: list[_Atom]) -> bool:
        """X1 is one, and so is U1, but a member's "x3" is three times."""
        if (
            len(atoms) < 2
            or atoms[0][0] not in ("x", "u")
            or atoms[1].lastgroup != "digits"
            or atoms[0].end() < atoms[1].start()
        ):
            return False
        return self._typed(atoms[0]) != "x" or (self._scene is not None and self._scene.role is Role.DESK)

    def _is_numbered(self, atoms: list[_Atom]) -> bool:
        """The 2 of "HPLC-2" is part of a name, and no time."""
        tail = _NUMBERED.match(self._folded, atoms[0].end()) if atoms[0][0].isascii() else None
        return tail is not None and atoms[-1].end() == tail.end()

    def _phrase(
        self, atoms: list[_Atom], texts: tuple[str, ...], index: int
    ) -> tuple[int, Senses, Language | None] | None:
        pair = texts[index : index + 2]
        lists = (self._words.longest, self._names.longest, self._longest_group)
        longest = max(len(pair), *(each.get(pair, 1) for each in lists))
        before, word = atoms[index - 1], self._words.phrases.get(texts[index : index + 1])
        if word and "meridiem" in word.senses and before[0][-1].isdigit() and before.end() == atoms[index].start():
            longest = 1 if pair[1:] != (".",) else longest  # "From 9am I want" has no "am I".
        for count in range(min(longest, len(texts) - index), 0, -1):
            phrase = texts[index : index + count]
            if (named := self._names.senses(phrase)) and not self._ends_in_an_article(atoms, index + count - 1):
                return count, named, None
            if group := self._groups.get(phrase):
                return count, {"group": group, "unknown": True}, None
            if (entry := self._words.phrases.get(phrase)) and "numeral" not in entry.senses:
                senses: Senses = (
                    {**entry.senses, "unknown": True} if entry.senses.keys() <= _NO_MEANING else entry.senses
                )
                if count == 1:
                    senses = self._namesake(atoms[index], senses) or self._with_nickname(phrase[0], senses)
                return count, senses, entry.language if phrase[0][0].isalpha() else None
        return None

    def _ends_in_an_article(self, atoms: list[_Atom], index: int) -> bool:
        """ "The glovebox a bit later" is not "Glovebox A"."""
        word, following = atoms[index], atoms[index + 1][0] if index + 1 < len(atoms) else ""
        own, next_one = self._words.phrases.get((word[0],)), self._words.phrases.get((following,))
        is_an_article = own is not None and "a" in own.senses and self._typed(word).islower()
        return is_an_article and next_one is not None and not next_one.senses.keys().isdisjoint(_AFTER_AN_ARTICLE)

    def _typed(self, atom: _Atom) -> str:
        return self._text[self._origins[atom.start()] : self._origins[atom.end() - 1] + 1]

    def _with_nickname(self, word: str, senses: Senses) -> Senses:
        may_be_one = (
            word.isascii() and not senses.keys().isdisjoint(("device", "work", "unknown")) and "pronoun" not in senses
        )
        return {**senses, "nickname": meant} if may_be_one and (meant := self._names.nicknamed(word)) else senses

    def _namesake(self, atom: _Atom, senses: Senses) -> Senses | None:
        """A member whose name is also a word, as Will's and Tom's are."""
        is_capital = self._typed(atom).istitle() and atom.start() > 0
        is_a_username = senses.keys() == {"work"} and self._people.get(atom[0]) == atom[0]
        return (
            self._person(atom[0])
            if is_capital or is_a_username or self._stands_as_a_name(atom) or "namesake" in senses
            else None
        )

    def _stands_as_a_name(self, atom: _Atom) -> bool:
        """ "Will is trained", "train will" and "may's"."""
        if atom[0] not in self._people:
            return False
        before, after = self._folded[: atom.start()].split()[-1:], self._folded[atom.end() :].split()[:1]
        if not self._folded[max(atom.start() - 1, 0)].isascii() and not (after and after[0][0].isdigit()):
            return True  # Chinese has its own words for "June" and "will".
        joint, other, *_ = (*(each[0] for each in islice(ATOM.finditer(self._folded, atom.end()), 2)), "", "")
        if (
            not before
            and (joint == "," or (joint,) in self._words.of_kind("and"))
            and other.lstrip("@") in self._people
        ):
            return True  # "Jun and Omar".
        return tuple(before) in self._words.of_kind("before_a_name") or any(
            atoms_of(each) in self._words.of_kind("after_a_name") for each in after
        )

    def _other(self, atoms: list[_Atom], index: int) -> tuple[int, Senses, Language | None]:
        atom = atoms[index]
        following = atoms[index + 1] if index + 1 < len(atoms) else None
        if atom.lastgroup == "han":
            return self._han(atoms, index)
        if atom.lastgroup != "word":
            return 1, self._symbol(atom), None
        if following and following.lastgroup == "digits":
            if atom[0] == "r" and re.fullmatch("[1-9][0-9]{0,11}", following[0]):  # An R01 is a grant.
                return 2, {"request": f"R{int(following[0])}"}, None
            if following.start() == atom.end():  # A label such as HEK293, or a username.
                label: Senses = {"unknown": True, "label": True}
                if len(atom[0]) == 1 and len(following[0]) <= 12 and following[0].isascii():
                    label = {**label, "id": f"{atom[0].upper()}{int(following[0])}"}  # Or a grant's id, such as G1.
                return 2, self._person(atom[0] + following[0]) or label, None
        if count := self._full_name(atoms, index):
            return count, self._person(self._folded[atom.start() : atoms[index + count - 1].end()]) or {}, None
        misspelt = None if atom[0] in known_words() else self._names.misspelt(atom[0])
        senses = self._person(atom[0]) or misspelt or senses_of_unknown(atom[0])
        senses = self._with_nickname(atom[0], senses)
        return 1, {**senses, "capital": True} if self._typed(atom).istitle() else senses, None

    def _full_name(self, atoms: list[_Atom], index: int) -> int:
        """The atoms of "priya.nair" or "Priya Nair"."""
        runs = (count for count in (3, 2) if index + count <= len(atoms))
        return next(
            (n for n in runs if self._person(self._folded[atoms[index].start() : atoms[index + n - 1].end()])), 0
        )

    def _person(self, word: str) -> Senses | None:
        """By username; or by a part of it, such as a first name, where only one member fits."""
        if self._scene is None:
            return None
        if word in map(str.casefold, self._scene.bots):
            return {"filler": True, "symbol": True}
        names = self._people
        name = names.get(word) or (names.get(word[:-1]) if word.endswith("s") and len(word) > 3 else None)
        return {"person": name} if name else None

    def _han(self, atoms: list[_Atom], index: int) -> tuple[int, Senses, Language | None]:
        texts = tuple(atom[0] for atom in atoms[index : index + 12])
        digits: list[int] = []
        for offset, text in enumerate(texts):
            entry = self._words.phrases.get((text,))
            if not entry or "numeral" not in entry.senses or (offset and self._is_idiom(texts, offset)):
                break
            digits.append(entry.senses["numeral"])
        if not digits:
            return 1, {"unknown": True}, "zh"
        number = _numeral(digits)
        senses = {"vague": True} if number is None else {"number": number, "spelled": True}
        return len(digits), senses, self._words.phrases[texts[0],].language

    def _is_idiom(self, texts: tuple[str, ...], offset: int) -> bool:
        found = (self._words.phrases.get(texts[offset : offset + count]) for count in (2, 3))
        return any(each and "filler" in each.senses for each in found)

    def _symbol(self, atom: _Atom) -> Senses:
        text = atom[0]
        numbers = [int(each[:9]) for each in _DIGITS.findall(text)]
        match atom.lastgroup:
            case "iso":
                return {"iso": tuple(numbers)}
            case "figures":
                return _figures(text, numbers)
            case "colon":
                clock = Clock.written(numbers[0], numbers[1], padded=text.index(":") == 2)
                return {"clock": clock, "colon": tuple(numbers[:2])} if clock else {"vague": True}
            case "digits":
                return {"number": numbers[0]} | (
                    {"model": self._names.models[text]} if text in self._names.models else {}
                )
            case "mention":
                return self._mention(text[1:], opens=atom.start() == 0)
            case "link":
                return {"work": True}
        if text in ",;.!?\n()[]:|【】":
            return {"break": True, "question": True} if text == "?" else {"break": True}
        return {"vague": True} if text.isnumeric() or text in "<>" else {"filler": True, "symbol": True}

    def _mention(self, name: str, *, opens: bool) -> Senses:
        is_addressed = opens and self._scene and self._scene.role is Role.PROPOSER and not self._person(name)
        if self._scene and (
            (is_addressed and not self._scene.overheard) or name in map(str.casefold, self._scene.bots)
        ):
            return {"filler": True, "symbol": True, "bot": True}
        return {**(self._person(name) or {"person": name}), "mention": name}


def _figures(text: str, numbers: list[int]) -> Senses:
    """`11/19` is a date. `10.30` may be a date or a time, and `1.5` a date or a number: the grammar decides."""
    senses: dict[str, Any] = {"figures": tuple(numbers)}
    if "." in text and len(numbers) == 2:
        whole, fraction = text.split(".")[:2]
        senses["decimal"] = float(f"{whole}.{fraction}")
        clock = Clock.written(numbers[0], numbers[1], padded=len(whole) == 2)
        if clock and len(fraction) == 2 and numbers[1] % 5 == 0:
            senses["dotted"] = clock
    return senses


def _numeral(digits: list[int]) -> int | None:
    """The value of a Chinese numeral below 200; None for a run such as 两三, "two or three"."""
    match digits:
        case [one] | [0, one]:
            return one
        case [10, units] if units < 10:
            return 10 + units
        case [tens, 10] if tens < 10:
            return tens * 10
        case [tens, 10, units] if tens < 10 and units < 10:
            return tens * 10 + units
        case [1, 100]:
            return 100
        case [1, 100, tens, 10] if tens < 10:
            return 100 + tens * 10
    return None


def _split_days(tokens: list[Token]) -> Iterator[Token]:
    """A word such as "tonight" is a day and a part of it."""
    for token in tokens:
        if "relative_day" in token.senses and "part" in token.senses:
            yield token.meaning({"relative_day": token["relative_day"]})
            yield token.meaning({"part": token["part"]})
        else:
            yield token
