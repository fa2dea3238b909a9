"""Doubts about a message that would write.

A word is let pass only for a reason: it is known to be harmless, or it stands in a remark about the work ("with the
63x objective", "my cells are ready") that holds no hint of a time, a person or a condition.
"""

from collections.abc import Sequence
from functools import cached_property

from bot.chat.grammar.details import FACTS
from bot.chat.grammar.doubts.moods import not_an_order
from bot.chat.grammar.doubts.terms import HARMLESS, OF_TIME, READ, WORK, Doubt, Kind, Terms, clauses_of
from bot.chat.grammar.tokens import Token, at, has_any
from bot.chat.grammar.vocabulary import vocabulary

_TELLING = ("statement", "past_tense", "remark", "aloud", "query")


def gravest(tokens: Sequence[Token], terms: Terms) -> Doubt | None:
    """The gravest doubt about a message that would write."""
    message = _Message(tokens, terms)
    doubts = [
        Doubt(kind, token.start, _end_of_word(clause.tokens, index))
        for clause in message.clauses
        for index, token in enumerate(clause.tokens)
        if (kind := clause.judge(index)) is not None
    ]
    if not terms.chatty and not has_any(tokens, "want", "will", "please", "revise"):  # "Cancel R12?"
        doubts += [Doubt(Kind.UNSURE, token.start, token.end) for token in tokens if token.has("question")]
    opening = next((token for token in tokens if token.has("thanks", *FACTS)), None)
    if opening and opening.has("thanks") and not message.ordered and not message.first_person:
        doubts.append(Doubt(Kind.UNSURE, opening.start, opening.end))  # "Thanks, the HPLC at 2 is perfect."
    doubts += not_an_order(tokens, terms)
    return min(doubts, key=lambda doubt: doubt.kind, default=None)


def _orders(tokens: Sequence[Token], terms: Terms) -> bool:
    return any(token.has(*terms.own) and not token.has(*HARMLESS) for token in tokens)


def _end_of_word(clause: Sequence[Token], index: int) -> int:
    """Unknown characters come one to a token, but are quoted back as one word."""
    while at(clause, index + 1).has("unknown") and clause[index + 1].start == clause[index].end:
        index += 1
    return clause[index].end


class _Message:
    def __init__(self, tokens: Sequence[Token], terms: Terms) -> None:
        self.tokens, self.terms = tokens, terms
        self.clauses = [_Clause(clause, self) for clause in clauses_of(tokens) if clause]

    @cached_property
    def ordered(self) -> bool:
        return _orders(self.tokens, self.terms)

    @cached_property
    def first_person(self) -> bool:
        return any(
            each.core and any(map(_is_the_sender, each.tokens)) and has_any(each.tokens, "want", *self.terms.own)
            for each in self.clauses
        )

    @property
    def insists(self) -> bool:
        return self.terms.chatty and (self.ordered or self.first_person)

    @cached_property
    def may_skip(self) -> bool:
        """Without a day a booking is for today, so any word that is skipped might have been the day."""
        now = any(token.has("time") and token["time"].moment for token in self.tokens)
        return now or not self.terms.chatty or has_any(self.tokens, "day", "start_day", "today", "soonest")


class _Clause:
    def __init__(self, tokens: Sequence[Token], message: _Message) -> None:
        self.tokens, self.message, self.terms = tokens, message, message.terms

    @cached_property
    def core(self) -> bool:
        """Whether the request itself is made here."""
        return has_any(self.tokens, *FACTS) or _orders(self.tokens, self.terms)

    def judge(self, index: int) -> Kind | None:
        token = self.tokens[index]
        if token.has("unsure") and self.terms.chatty:
            return Kind.UNSURE
        if token.has(*self.terms.own):
            return None
        if token.has("request"):
            return Kind.SEVERAL
        if token.has(*READ):
            # An order for a past day goes on to the ledger, whose refusal says why.
            return Kind.REMARK if token.has("past_tense") and not self.message.ordered else None
        if token.has("other", "person", "possessive"):
            return self._person(index)
        if token.has(*WORK) and self.core and not self.terms.chatty and not token.has("filler", "booking"):
            return Kind.UNSURE  # "Drop my samples at the HPLC" cancels nothing.
        if token.has("all") and self.core and not self.terms.chatty:
            return Kind.SEVERAL
        if self._turns_the_sense(index):
            return Kind.UNSURE
        if token.has(*HARMLESS) or (token.has("regards") and not self.core):
            return None
        if token.has("retraction", "negation"):
            return Kind.NEGATED if self.core or token.has("retraction") else Kind.UNSURE
        if token.has("repeat"):
            return Kind.REPEAT
        if token.has("condition"):
            return Kind.UNSURE
        if token.has(*_TELLING):
            return self._telling(index)
        if token.has("unknown", "chore"):
            return self._unknown(index)
        if token.has("correction") or (token.has("wonder") and self.message.insists and not self.core):
            return None
        if token.has("hazy") and self.message.may_skip and self._is_about_the_work(index):
            return None
        if token.has(*self.terms.rivals) and not token.has(*OF_TIME):
            return Kind.SEVERAL
        return Kind.IMPOSSIBLE if token.has("impossible") else Kind.UNREAD

    def _turns_the_sense(self, index: int) -> bool:
        """Whether a word that is harmless elsewhere makes this something other than the sender's request."""
        token, before, after = (at(self.tokens, index + step) for step in (0, -1, 1))
        if token.has("verifying"):  # "Can you confirm the HPLC at 2?"
            return not self.message.ordered
        if not self.terms.chatty:
            return False
        if token.has("given_name") and before.has("behalf"):  # "For Will."
            return not after.has("unknown", *WORK, "booking", "length", "recurs")
        if token.has("trial") and self is self.message.clauses[0]:  # "Test: HPLC at 2."
            return not after.has(*WORK) and all(each.has("filler", "a") for each in self.tokens[:index])
        if token.has("in") and before.has("me") and after.has("capital"):  # "I'm in California" hints at a zone.
            return True
        if token.has("oneself"):  # "I will book it myself."
            return not before.has("behalf", "book", "want")
        if not self.core:
            return False
        if token.has("topic"):  # "Sorry about the HPLC at 2."
            return (at(self.tokens, index + 2) if after.has("the", "my") else after).has("instrument")
        if token.has("own"):  # "Want my HPLC slot?"
            return (
                not self.message.ordered and not before.has("behalf", "aside") and (after.has(*FACTS) or not after.text)
            )
        if token.has("you"):  # "You need the HPLC at 2?"
            is_asked_to = self.message.first_person or has_any(self.tokens, "me", "will", "please")
            return before.has("behalf") or (bool(after.text) and not is_asked_to)
        return token.has("me") and token.has("statement") and not self.terms.asked  # "I'm on the HPLC at 2."

    def _telling(self, index: int) -> Kind | None:
        """Words that report rather than ask."""
        token, earlier = self.tokens[index], self.tokens[:index]
        if token.has("past_tense") and not self.core and len(self.tokens) == 1:  # "(Cancelled)".
            return Kind.UNSURE
        if not self.terms.asked:
            if not self.core:
                return Kind.UNSURE if token.has("remark", "aloud") else None
            return None if token.has("past_tense") and self._is_about_the_work(index) else Kind.REMARK
        if token.has("aloud"):
            return Kind.UNSURE
        if not self.core:
            # "Confocal tomorrow 2-4, please note, is down" would need more than a please to be a request.
            return (
                Kind.UNSURE if token.has("remark") and not (self.message.first_person or self.message.ordered) else None
            )
        if token.has("past_tense"):
            return None if self._is_about_the_work(index) else Kind.REMARK
        asks_here = has_any(earlier, "want", *self.terms.own) or has_any(self.tokens, "free")
        asks_here |= self.message.ordered and has_any(self.tokens[: index + 1], "me")
        before_the_ask = (
            not has_any(earlier, *FACTS) and has_any(self.tokens[index:], "want") and has_any(earlier, *WORK)
        )
        return None if token.has("statement") and (asks_here or before_the_ask) else Kind.UNSURE

    def _person(self, index: int) -> Kind | None:
        token = self.tokens[index]
        if token.has("possessive"):
            return Kind.FOR_ANOTHER if at(self.tokens, index + 1).has("name") else Kind.UNSURE
        opener, phrase = self._phrase(index)
        if opener.has("behalf") and not token.has("behalf") and has_any(phrase, "instructing"):
            return Kind.UNSURE  # "For training a new student" may well be the sender's own time.
        if opener.has("behalf") or token.has("behalf"):
            return Kind.FOR_ANOTHER
        if token.has("filler"):  # "Thanks, mate."
            return None
        if self.core:
            return Kind.UNSURE if self.terms.asked or has_any(self.tokens, "condition") else Kind.REMARK
        if at(self.tokens, index + 1).has("uses"):
            return Kind.UNSURE
        takes_part = has_any(self.tokens, *WORK) or (
            self.message.ordered and has_any(self.tokens[:index], "chore", "aside")
        )
        passing = takes_part and not has_any(self.tokens, "pronoun", "will", "want", "statement")
        beside_me = (
            has_any(self.tokens[index:], "me") and has_any(self.tokens, *WORK) and not has_any(self.tokens, "behalf")
        )
        return None if self.message.first_person or passing or beside_me or self._is_salutation() else Kind.UNSURE

    def _unknown(self, index: int) -> Kind | None:
        token = self.tokens[index]
        if token.has("near_miss") and not has_any(self.message.tokens, "instrument"):
            return None  # It gets a question of its own.
        if self._is_salutation():
            return None
        opener, phrase = self._phrase(index)
        beside_the_point = self.message.insists or (self.terms.chatty and not self.core)
        if token.has("plain") and beside_the_point and not (opener.has("behalf") and opener.language != "en"):
            return None
        if token.has("chore") and not self.core and self.terms.chatty and has_any(self.tokens, "me"):
            return None
        if self._is_about_the_work(index) or self._is_small_talk(index):
            return None if self.message.may_skip or token.has("chore") else Kind.UNSURE
        named = token.has("capital") or opener.language != "en"
        if opener.has("behalf") and named and phrase[0] is token and not has_any(phrase, *WORK, "worklike"):
            return Kind.FOR_ANOTHER
        return Kind.UNSURE

    def _is_about_the_work(self, index: int) -> bool:
        opener, phrase = self._phrase(index)
        if self.core and not self.terms.chatty:
            return False
        if opener.has("behalf") and phrase[0].has("capital") and not phrase[0].has("worklike"):
            return False
        if opener.has("behalf", "aside"):
            if has_any([opener, *phrase], *WORK, "worklike") or _is_a_thing(phrase):
                return True
            if opener.has("behalf"):
                return False
        if self.core or self._asks_for_more(index):
            return False
        # A stranger at the head of a clause may be the one whom the time is for: "Maria will run the samples".
        known = next((each for each in self.tokens if not each.has("unknown")), self.tokens[0])
        describes = known.has(*WORK) and not known.has("aside")
        if self.tokens[0].has("unknown") and not (
            self.tokens[0].has("worklike") or describes or self.message.first_person
        ):
            return False
        return has_any(self.tokens, *WORK) or (len(self.tokens) > 1 and has_any(self.tokens, "worklike"))

    def _asks_for_more(self, index: int) -> bool:
        """ "I also need the centrifuge" names something that would be left undone."""
        before = [token for token in self.tokens[:index] if not token.has("the", "a")]
        joined = bool(before) and (before[-1].has("want") or (len(before) == 1 and before[0].has("and")))
        return joined and not has_any(self.tokens[index : index + 2], *WORK, "worklike")

    def _is_small_talk(self, index: int) -> bool:
        """Such as "what a week", beside a request that was made in so many words. "Bin that" is not."""
        if self.core or not self.terms.chatty or not self.terms.asked or self._phrase(index)[0].has("behalf"):
            return False
        if self._asks_for_more(index):
            return False
        unknown = [token for token in self.tokens if token.has("unknown")]
        if has_any(self.tokens, "me", "my") and len(self.tokens) > 2:
            return True
        plain = (
            not has_any(self.tokens, "pronoun", "device")
            and not has_any(unknown, "capital")
            and not self.tokens[0].has("unknown")
        )
        return plain and (self.message.first_person or self.message.ordered) and len(self.tokens) - len(unknown) >= 2

    def _is_salutation(self) -> bool:
        """A name after "hi" at the start, or after "thanks" at the end."""
        clauses = self.message.clauses
        if self.core or len(self.tokens) > 3:
            return False
        if self is clauses[0]:
            addressed = len(self.tokens) == 1 and self.tokens[0].has("title") and len(clauses) > 1
            return self.tokens[0].has("greeting") or (addressed and clauses[1].tokens[0].has("please"))
        signed = all(each.has("capital", "thanks", "regards") for each in self.tokens)
        return self is clauses[-1] and signed and has_any([self.tokens[0], clauses[-2].tokens[-1]], "thanks", "regards")

    def _phrase(self, index: int) -> tuple[Token, Sequence[Token]]:
        """The word that opens the phrase around that index ("for", "with"), and the words that it governs."""
        ends = ("aside", "behalf", *FACTS, *self.terms.own)
        first = next((each for each in range(index - 1, -1, -1) if self.tokens[each].has(*ends)), -1)
        stop = next((each for each in range(index + 1, len(self.tokens)) if self.tokens[each].has(*ends)), None)
        return at(self.tokens, first), self.tokens[first + 1 : stop]


def _is_the_sender(token: Token) -> bool:
    """ "I", also where it is part of a phrase such as "can I"."""
    words = vocabulary().phrases
    return token.has("me") or (
        token.has("want") and any((word,) in words and "me" in words[word,].senses for word in token.text.split())
    )


def _is_a_thing(phrase: Sequence[Token]) -> bool:
    """A name takes no article, so "for the renewal" is for nobody. The last word's article is the next phrase's."""
    article = any(token.has("my", "the", "a") and token.language == "en" for token in phrase[:-1][:2])
    return article and not has_any(phrase, "near_miss", "capital")
