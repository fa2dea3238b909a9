"""A message as one intent reads it: the core that asks for something, and the remarks around it.

A remark is a clause, or the tail of one, that is about something else: "running 24 samples", "my cells are ready". It
becomes the purpose or the reason, numbers and all. Only where the core lacks something may a remark supply it.
"""

from collections import Counter
from collections.abc import Collection, Sequence
from functools import cached_property
from itertools import filterfalse, pairwise

from bot.chat.grammar.message import COURTESY, HARMLESS, LEADS_IN, Fit, Found, Message, is_of_substance
from bot.chat.grammar.reasons import SECOND_THOUGHTS, is_a_terse_reason, reason_at
from bot.chat.grammar.tokens import Token, at, has_any
from ledger.core.callers import Role
from ledger.core.values import UserText

# Entities that answer the same question.
_SLOTS = {"end": "time", "now": "time", "more": "length", "span": "length"}
QUALIFIERS = ("zone", "soonest", "whole", "overnight", "any")
OF_TIME = (
    *("vague", "impossible", "unit", "number", "ordinal", "until", "before", "after", "shift", "week_shift", "month"),
    *("either", "clock", "fraction", "next_day", "figures", "between", "repeat", "oclock", "end_of", "rough", "or"),
)
_WHOLE_OR_NOT = ("negation", "retraction", "condition", "past_tense", "query", "remark")
_CUE = 0.1  # Of two that account for as much, the one with a verb is meant.
_POLITE = 0.25  # "I would like" says little about what is wanted.

_A_TAG_QUESTION = 3  # The tokens of "could you?"
# Tags that count wherever they are found.
_CAUTIOUS = ("doubtful", "another", "repeats", "but", "charges", "starts_later", "starts_earlier")


def _within(message: Message, fit: Fit, reason: int | None) -> Fit:
    """Less what was found in a reason or a remark: the "all" of "all my cells died" widens nothing."""
    spoken = message.tokens_in(fit.places)
    verbs = message.tokens_in(place for each in fit.found if each.sentence.triggers for place in each.places)
    main = max(message.clauses, key=lambda each: len(verbs.intersection(each)), default=[])

    def counts(found: Found) -> bool:
        if (first := min(message.tokens_in(found.places), default=None)) is None:
            return found.sentence.triggers or reason is None
        if reason is not None and first >= reason:
            return False
        if found.sentence.tag in _CAUTIOUS or (found.sentence.triggers and first in main):
            return True
        clause = next(each for each in message.clauses if first in each)
        if found.sentence.tag == "polite" and verbs and first > max(main) and len(clause) > _A_TAG_QUESTION:
            return False  # "…, I need it myself".
        others = [each for each in clause if each not in spoken and is_of_substance(message.tokens[each])]
        others = [each for each in others if not message.tokens[each].has("third")]
        if first in main and verbs:
            return not any(max(verbs.intersection(main)) < each < first for each in others)
        has_words = any(not message.entities[each] for each in message.tokens_in(found.places))
        is_a_part = found.sentence.triggers and len(found.sentence.patterns) > 1 and has_words
        return is_a_part or not (others and fit.is_cued)

    return Fit(fit.intent, list(filter(counts, fit.found)))


def _stands_for_people(message: Message, group: int) -> bool:
    """Unlike in "the Weber lab visit", and in anything that a member says."""
    rest = (each for each in message.tokens[group + 1 :] if not each.has("team", "possessive"))
    after = next(rest, message.tokens[group])
    is_a_label = is_of_substance(after) and not after.has("group", "past_tense", "instrument", "person", "subordinates")
    return message.scene.role is Role.DESK and not is_a_label


class Said:
    def __init__(self, message: Message, fit: Fit, takes: Collection[str], *, explains: bool = False) -> None:
        self.message, self._tokens, self._explains = message, message.tokens, explains
        # Whether the reason is set off by a colon or "because", which leaves no doubt that it is one.
        reason, self.is_marked = reason_at(message, fit, takes) if explains else (None, False)
        self.fit = fit = _within(message, fit, reason)
        slots = (
            "members"
            if each == "group" and "members" in takes and _stands_for_people(message, place)
            else _SLOTS.get(each or "", each)
            for place, each in enumerate(message.entities)
        )
        self._slots = [each if each in takes else None for each in slots]
        self._points = "request" in takes and explains
        self.takes_time, self.takes_figures = "time" in takes, "figure" in takes
        covered = Counter(index for place in fit.places if (index := message.places[place][1]) is not None)
        sizes = Counter(index for _, index in message.places)
        # The "need" of "don't need" does not account for it.
        self._covered = {
            each for each in covered if covered[each] == sizes[each] or not self._tokens[each].has(*_WHOLE_OR_NOT)
        }
        self._anchors = set(covered) if fit.is_cued else self._richest_clause()
        self._core: set[int] = set()
        self.tails: list[list[int]] = []
        self.remarks: list[list[int]] = []
        self.is_explained = reason is not None
        self.reason_runs_on = not self.is_marked and reason not in (None, *(each[0] for each in message.clauses))
        if reason is None:
            self._divide()
        else:
            self._core, self.remarks = set(range(reason)), [list(range(reason, len(self._tokens)))]

    def _richest_clause(self) -> set[int]:
        """With no verb to go by, the request is where most of its entities are, and begins with the first."""

        def found(clause: list[int]) -> list[int]:
            return [index for index in clause if self._slots[index] or self._tokens[index].has("near_miss")]

        def worth(clause: list[int]) -> tuple[int, bool]:
            return len(found(clause)), any(self._tokens[each].has("instrument") for each in clause)

        return set(found(max(self.message.clauses, key=worth, default=[]))[:1])

    def _is_aside(self, index: int) -> bool:
        token = self._tokens[index]
        is_a_stranger = token.has("person", "quoted") and not self._slots[index]
        is_read = index in self._anchors or index in self._covered or self._slots[index] == "members"
        return not is_read and (is_of_substance(token) or is_a_stranger)

    def _divide(self) -> None:
        for clause in self.message.clauses:
            if self._is_to_pass_on(clause):
                self.remarks.append(clause)
                continue
            last = max(self._anchors.intersection(clause), default=-1)
            cut = next((each for each in clause if each > last and self._is_aside(each)), None)
            if cut is None:
                (self.remarks.append if last < 0 and self._is_talk(clause) else self._core.update)(clause)
                continue
            while cut - 1 > last and cut - 1 in clause and not self._is_a_fact(cut - 1):
                cut -= 1
            head, tail = [each for each in clause if each < cut], [each for each in clause if each >= cut]
            is_enough = has_any(self.tokens_at(head), "length") and self._tokens[cut].has("statement", "filler")
            stands_apart = is_enough or self.is_opened(tail) or self._tokens[cut].has("conjunction")
            adds = {self._slots[each] for each in head} - self._beside_the_verb - {None}
            kind = self._slots[head[0]] if head else None
            is_listed = kind == "day" or (kind == "instrument" and has_any(self.tokens_at(head), "and"))
            lists_on = is_listed and at(self._tokens, head[0] - 2).has(kind or "")
            if last >= 0 or lists_on or (adds and stands_apart and not (self._is_talk(head) or self._is_why(clause))):
                self._core.update(head)
                self.tails.append(tail)
            else:
                self.remarks.append(clause)
        self.tails = [rest for tail in self.tails for rest in self._resumed(tail)]

    @cached_property
    def _beside_the_verb(self) -> set[str | None]:
        slots = {self._slots[each] for one in self.message.clauses if self._anchors.intersection(one) for each in one}
        return slots | {"part"} if "time" in slots else slots

    def _is_talk(self, clause: list[int]) -> bool:
        """ "I have my own" and "don't mind when" are remarks, though the grammar knows each of their words."""
        words = [each for each in self.tokens_at(clause) if not each.has(*COURTESY)]
        denies = any(
            one.has("not") and two.has("day", "time", "instrument", "the", "on") for one, two in pairwise(words)
        )
        may_explain = self._explains and not at(self._tokens, clause[0] - 1).has("thanks")
        if may_explain and is_a_terse_reason(words, self.message) and not any(self._slots[each] for each in clause):
            return True
        is_of_themselves = len(words) > 2 and words[0].has("me") and not has_any(words, *SECOND_THOUGHTS)
        if may_explain and is_of_themselves and self._follows_an_approvers_verb(clause):
            return True  # "Decline Wei's, I need the HPLC myself".
        if len(words) < 3 or denies or has_any(words, "or", "revise") or words[0].has("until", "also"):
            return False
        if self._is_an_earlier_sentence(clause) and has_any(words, "statement", "subject", "past_tense"):
            return True
        slots, given = {self._slots[each] for each in clause} - {None}, self._beside_the_verb
        is_a_sentence = has_any(words, "statement", "negation", "query", "possessive", "my", "subject", "past_tense")
        if slots <= given and slots:
            return is_a_sentence or (clause[0] < min(self._anchors) and len(words) > 3)
        is_about_absence = has_any(words, "negation") and has_any(words, "subject", "me") and self.fit.is_cued
        return is_a_sentence and (slots <= {"day"} or is_about_absence) and not has_any(words, "correction")

    def _follows_an_approvers_verb(self, clause: list[int]) -> bool:
        is_after = self.fit.is_cued and clause[0] > max(self._anchors, default=clause[0])
        return is_after and self.message.scene.role is Role.DESK

    def _is_why(self, clause: list[int]) -> bool:
        """Once an approver has said whose request is meant, a later clause is the reason, with any day in it."""
        is_named = not self._beside_the_verb.isdisjoint(("person", "request"))
        return self._points and is_named and self._follows_an_approvers_verb(clause)

    def _is_to_pass_on(self, clause: list[int]) -> bool:
        """ "…, and tell her to try Tuesday 2-4"."""
        relay = self.message.tokens_in(self.message.fit_of("relay").places)
        is_later = self._points and clause[0] > min(self._anchors, default=clause[0])
        return is_later and not relay.isdisjoint(clause[:2]) and has_any(self.tokens_at(clause), "day", "time")

    def _is_an_earlier_sentence(self, clause: list[int]) -> bool:
        between = self._tokens[clause[-1] : min(self._anchors, default=0)]
        return self.fit.is_cued and any(each.text in ".!" for each in between)

    def _is_a_fact(self, index: int) -> bool:
        token = self._tokens[index]
        if at(self._tokens, index - 1).has("my", "the") and is_of_substance(at(self._tokens, index + 1)):
            return bool(self._slots[index])  # "My weekly QC".
        return bool(self._slots[index]) or (token.has(*QUALIFIERS, *OF_TIME, "near_miss") and not token.has("aside"))

    def _resumed(self, tail: list[int]) -> list[list[int]]:
        """In "the HPLC for my standards on Monday", the request goes on after the purpose."""
        lacking = self.lacking()
        found = (each for each in tail if self._slots[each] in lacking or self._repeats(each))
        start = next(filterfalse(self._is_who_gains, found), None)
        if start is None or (self._slots[start] == "length" and has_any(self.tokens_at(tail), "elapsed")):
            return [tail]
        while start - 1 in tail and not self._is_aside(start - 1):
            start -= 1
        stop = next((each for each in tail if each > start and self._is_aside(each)), tail[-1] + 1)
        while stop <= tail[-1] and not self._is_a_fact(stop - 1) and stop - 1 > start:
            stop -= 1
        self._core.update(range(start, stop))
        before, after = [each for each in tail if each < start], [each for each in tail if each >= stop]
        return [each for each in (before, *(self._resumed(after) if after else ())) if each]

    def _is_who_gains(self, index: int) -> bool:
        """ "To make room for Sam" describes no request of Sam's."""
        return self._slots[index] == "person" and self._points and at(self._tokens, index - 1).has("for", "behalf")

    def _repeats(self, index: int) -> bool:
        token, after = self._tokens[index], at(self._tokens, index + 1)
        return self.takes_time and token.has("repeat") and not is_of_substance(after)

    def lacking(self) -> set[str]:
        have = {self._slots[index] for index in self._core}
        if any(self._tokens[index].has("range") and not self._tokens[index]["time"].window for index in self._core):
            have |= {"length", "part"}
        elif "time" in have:
            have.add("part")
        return {each for each in self._slots if each and each not in have} - {"members"}

    def is_opened(self, tail: Sequence[int]) -> bool:
        """Whether a word such as "for" or "to" says that a purpose follows."""
        first = next((place for place, each in enumerate(tail) if self._is_aside(each)), len(tail))
        return has_any(self.tokens_at(tail[: first + 1]), "aside", "behalf", "for", "because")

    def tokens_at(self, indexes: Sequence[int]) -> list[Token]:
        return [self._tokens[each] for each in indexes]

    @cached_property
    def core(self) -> list[Token]:
        """Less the entities to which a sentence gave a name, and those that it spares."""
        return self.tokens_at(sorted(self._core - set(self.fit.named.values()) - self.spared))

    @cached_property
    def spared(self) -> set[int]:
        """The entities in a sentence under `but`."""
        places = (place for each in self.fit.found if each.sentence.tag == "but" for place in each.places)
        entities = self.message.entities
        found = {each for each in self.message.tokens_in(places) if entities[each]}
        kinds = {entities[each] for each in found}
        kinds |= {"person", "group"} if kinds & {"person", "group"} else set()
        for index in range(max(found, default=len(entities)) + 1, len(entities)):  # A list goes on past a comma.
            if entities[index] in kinds and not at(self._tokens, index + 1).has("unknown", "order"):
                found.add(index)
            elif not self._tokens[index].has("break", "and", "the", "my", "team", "possessive"):
                break
        return found

    @property
    def words(self) -> list[Token]:
        """The core before the grammar joined its words."""
        return [word for word in self.message.words if any(each.start <= word.start < each.end for each in self.core)]

    def named(self, name: str) -> Token:
        return at(self._tokens, self.fit.named.get(name, -1))

    def borrowed(self) -> list[Token]:
        """What the remarks have of what the core lacks. The time that some work took is never the booking's."""
        lacking = self.lacking()
        plain = (
            each for each in self.remarks if not self.is_explained and not has_any(self.tokens_at(each), "elapsed")
        )
        return [
            token
            for remark in plain
            for index in remark
            if self._slots[index] in lacking and not (token := self._tokens[index]).has("past_tense")
        ]

    def covers(self, token: Token) -> bool:
        return any(each.start <= token.start and token.end <= each.end for each in self.tokens_at([*self._covered]))

    def takes(self, token: Token) -> bool:
        if self.takes_time and token.has("day", "time", "length", "part", *QUALIFIERS):
            return True
        return any(self._slots[index] and self._tokens[index].start == token.start for index in self._core)

    def stands_for_people(self, token: Token) -> bool:
        return any(
            slot == "members" and it.start == token.start for slot, it in zip(self._slots, self._tokens, strict=True)
        )

    def is_beside_the_verb(self, token: Token) -> bool:
        anchored = (self.tokens_at(each) for each in self.message.clauses if not self._anchors.isdisjoint(each))
        return any(each[0].start <= token.start < each[-1].end for each in anchored)

    @property
    def start(self) -> int:
        """Where in the message its first word of note stands."""
        return at(self._tokens, min(self._anchors, default=0)).start

    @property
    def is_a_question(self) -> bool:
        """Whether the clause with the verb asks something, with or without its mark."""
        clauses = [self.tokens_at(each) for each in self.message.clauses if self._anchors.intersection(each)]
        words = [[each for each in clause if not each.has(*COURTESY) or each.has("question")] for clause in clauses]
        return any(has_any(each[:1], "auxiliary", "query") or has_any(each, "question") for each in words)

    def clause_of(self, token: Token) -> list[Token]:
        clauses = map(self.tokens_at, self.message.clauses)
        return next((each for each in clauses if each[0].start <= token.start < each[-1].end), [])

    @property
    def opens_the_message(self) -> bool:
        return all(self._tokens[each].has(*HARMLESS) for each in range(min(self._anchors, default=0)))

    @cached_property
    def score(self) -> float:
        """How much of the message it accounts for, in words. Two Chinese characters count as one."""
        spoken = [self.message.places[place] for place in self.fit.places if self.fit.is_cued]
        words = sum(
            (_POLITE if self._tokens[index].has("want", "me") else 1) * (1 if word.isascii() else 0.5)
            for word, index in spoken
            if index in self._core and not word.startswith("§")
        )
        entities: float = sum(
            bool(self._slots[each] or (each in self._covered and self.message.entities[each])) for each in self._core
        )
        entities += 0.5 * len(self.borrowed()) * self.fit.is_cued
        return words + entities + _CUE * self.fit.is_cued + (len(self.remarks[0]) if self.is_explained else 0)

    def _names_the_request(self, tail: list[int]) -> bool:
        """The "sort" of "Priya's sort", and the "run" of "Wei's centrifuge run"."""
        words = [each for each in self.tokens_at(tail) if not each.has(*COURTESY)]
        is_a_noun = self._points and len(words) == 1 and has_any(self._tokens[: tail[0]][-3:], "possessive", "my")
        return is_a_noun or self._tokens[tail[0]].has("possessive")

    def _is_about_the_talk(self, run: list[int]) -> bool:
        """ "No, not a manager. Decline it" gives no reason, and "I am trained now" no purpose."""
        if self.fit.intent == "book" and self.message.tokens_in(self.message.fit_of("no_purpose").places) & set(run):
            return True
        words = self.tokens_at(run)
        objects = self._tokens[0].has("no", "correction") and run[0] < max(self._anchors, default=0)
        return objects and has_any(words, "negation") and not has_any(words, "person", "third")

    @property
    def note(self) -> UserText | None:
        """The remarks as they were typed, or what followed `purpose:`."""
        text, spans = self.message.text, list[list[int]]()
        tails = filterfalse(self._names_the_request, self.tails)
        for run in sorted(filterfalse(self._is_about_the_talk, [*tails, *self.remarks])):
            if spans and all(self._tokens[each].has(*LEADS_IN) for each in range(spans[-1][-1] + 1, run[0])):
                spans[-1] = [*spans[-1], *run]
            else:
                spans.append(run)
        parts = []
        for run in spans:
            first = self.message.opening_of(run)
            last = next(
                (each for each in run[::-1] if not self._tokens[each].has("break", "please", "thanks", "dash")), None
            )
            if first is not None and last is not None and first <= last:
                runs_on = run[-1] == len(self._tokens) - 1 and (self.is_explained or self.message.is_cut)
                start = self._tokens[first].start
                parts.append(text[start : None if runs_on else self._tokens[last].end].strip())
        noted = "; ".join(filter(None, parts))
        remarks = UserText(noted) if noted else None
        return remarks or self.message.purpose if self.is_explained else self.message.purpose or remarks
