"""A message in tokens and clauses, and which sentences it holds."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, product

from bot.chat.grammar.accounts import without_account
from bot.chat.grammar.details import parse
from bot.chat.grammar.folding import LONGEST, cut_purpose
from bot.chat.grammar.language import language_shown
from bot.chat.grammar.lexer import lex
from bot.chat.grammar.reading import Scene
from bot.chat.grammar.sentences import Sentence, intents_by_run, respellings, sentences_for, skipped, spelt
from bot.chat.grammar.tokens import Token, at, has_any, values
from bot.chat.grammar.vocabulary import atoms_of
from ledger.core.values import InstrumentId

_MOST_WORDS, _LONGEST_RUN = 300, 5
_IDS = {"G": "grant", "F": "fault", "X": "outage", "W": "wait"}
_OF_SUBSTANCE = ("unknown", "work", "counted", "label_word", "remark", "past_tense", "other", "landmark", "elapsed")
COURTESY = ("thanks", "please", "greeting", "symbol", "break", "particle", "skip")
LEADS_IN = ("because", "break", "dash", "symbol", "conjunction", "for", "joint", "please")
HARMLESS = (
    *COURTESY,
    *("filler", "device", "me", "my", "pronoun", "aside", "behalf", "conjunction", "also", "joint", "the", "a", "at"),
    *("in", "on", "for", "of", "to", "from", "and", "dash", "start_mark", "all", "more", "want", "booking", "yes"),
    *("fine", "regards", "same", "possessive", "everything"),
)


def entity_of(token: Token, scene: Scene) -> str | None:
    """Its name in a sentence, such as `{day}`."""
    if token.has("time"):
        said = token["time"].said
        return "now" if said == {"moment": scene.this_minute} else "end" if said.keys() == {"end"} else "time"
    if token.has("length"):
        return "span" if token.has("days") else "more" if token.has("extra") else "length"
    if token.has("id"):
        return _IDS.get(token["id"][0])
    return next(
        (kind for kind in ("instrument", "request", "person", "group", "day", "part", "quoted") if token.has(kind)),
        None,
    )


def is_of_substance(token: Token) -> bool:
    """A word that is about something, and that the grammar has not read."""
    is_read = token.has("day", "time", "length", "instrument", "near_miss") or (
        token.has("id") and token["id"][0] in _IDS
    )
    return token.has(*_OF_SUBSTANCE) and not is_read and not token.has("filler", "want", "thanks", "book")


@dataclass(frozen=True, slots=True)
class Found:
    """Where one sentence fits."""

    sentence: Sentence
    places: frozenset[int]  # In the line.
    named: Mapping[str, int]  # The tokens to which it gave a name, as in {length:most}.


class Fit:
    """What the sentences of one intent make of a message."""

    def __init__(self, intent: str, found: Sequence[Found] = ()) -> None:
        self.intent, self.found = intent, found
        sentences = [each.sentence for each in found]
        self.is_triggered = any(each.triggers for each in sentences)
        self.is_cued = any(each.triggers and each.is_cued for each in sentences)
        self.tags = {each.tag for each in sentences if each.triggers or each.tag != "say"}
        self.places = {place for each in found for place in each.places}
        self.named = {name: index for each in reversed(found) for name, index in each.named.items()}

    def without(self, tag: str) -> "Fit":
        return Fit(self.intent, [each for each in self.found if each.sentence.tag != tag])


class Message:
    def __init__(self, text: str, scene: Scene) -> None:
        self.scene, self.whole, self._parts = scene, text, dict[str, Message]()
        blanked, self.account = without_account(text, scene.lab)
        read, self.purpose = cut_purpose(blanked)
        self.text, words = text[: len(read)], lex(read, scene)
        self.language = language_shown(words, scene)
        self.words, self.is_cut = words[:_MOST_WORDS], len(words) > _MOST_WORDS or len(self.text) > LONGEST
        self.tokens = parse(self.words, scene)
        self.entities = [entity_of(token, scene) for token in self.tokens]
        self.clauses = _clauses(self.tokens)
        # Each place in the line holds a word of a token, or else ends a clause.
        self.places: list[tuple[str, int | None]] = [("|", None)]
        for clause in self.clauses:
            if spelt_out := [(word, index) for index in clause for word in self._words_of(index, clause)]:
                self.places += [*spelt_out, ("|", None)]

    def part(self, start: int, end: int | None = None) -> "Message":
        """That stretch of its text as a message of its own. Each is parsed once."""
        if (text := self.text[start:end]) not in self._parts:
            self._parts[text] = Message(text, self.scene)
        return self._parts[text]

    def _words_of(self, index: int, clause: Sequence[int]) -> list[str]:
        token = self.tokens[index]
        if entity := self.entities[index]:
            return [f"§{entity}"]
        opens = all(self.tokens[each].has("joint", "conjunction", "symbol") for each in clause if each <= index)
        if opens or token.has("skip", "break", "symbol", "greeting") or (token.has("thanks") and not token.has("no")):
            return []
        words = [spelt(each) for each in atoms_of(token.text) if each not in skipped()]
        return [respellings().get(each, each) for each in words] if token.has("unknown", "vague") else words

    @cached_property
    def _pieces(self) -> list[str]:
        return [word if index is None else f"‹{word}›" for word, index in self.places]

    def resemblances(self) -> dict[str, float]:
        """Where no sentence fits: how much of each intent's words it has, in any order. Rare words count most."""
        weights, known = defaultdict[str, dict[int, float]](dict), intents_by_run()
        for first, size in product(range(len(self.places)), range(1, _LONGEST_RUN + 1)):
            intents = known.get("".join(self._pieces[first : first + size]), ())
            for intent, place in product(intents, range(first, first + size)):
                word, index = self.places[place]
                weight = (1 if word.isascii() else 0.5 if size > 1 else 0.2) / len(intents)
                weight *= 0.2 if self.tokens[index or 0].has(*HARMLESS, "statement", "query", "negation") else 1
                weights[intent][place] = max(weight, weights[intent].get(place, 0))
        return {intent: sum(each.values()) for intent, each in weights.items()}

    @cached_property
    def fits(self) -> dict[str, Fit]:
        """By intent, also those of which only an addition was found."""
        line, words = "".join(self._pieces), frozenset(word for word, _ in self.places)
        place_at = {offset: place for place, offset in enumerate(accumulate(map(len, self._pieces), initial=0))}
        found = defaultdict[str, list[Found]](list)
        for sentence in sentences_for(words):
            each = [self._found(sentence, match, place_at) for match in sentence.found_in(line)]
            if any(not self._is_inside_a_word(one.places) for one in each):
                found[sentence.intent] += each
        return {intent: Fit(intent, each) for intent, each in found.items()}

    def fit_of(self, intent: str) -> Fit:
        return self.fits.get(intent) or Fit(intent)

    def _found(self, sentence: Sentence, match: re.Match[str], place_at: Mapping[int, int]) -> Found:
        places, named = set(range(place_at[match.start()], place_at[match.end()])), dict[str, int]()
        for group in (name for name, text in match.groupdict().items() if text):
            inside = range(place_at[match.start(group)], place_at[match.end(group)])
            if name := group.rpartition("_")[0]:
                named.setdefault(name, self.places[inside[0]][1] or 0)
            else:
                places -= set(inside)
        spoken = (place for place in places if self.places[place][1] is not None and sentence.is_cued)
        return Found(sentence, frozenset(spoken), named)

    def _is_inside_a_word(self, places: frozenset[int]) -> bool:
        """The 续 of 连续 asks for nothing."""
        if not places or self.places[min(places)][0].isascii():
            return False
        return self.places[min(places) - 1][1] == self.places[max(places)][1]

    @property
    def instruments(self) -> tuple[InstrumentId, ...]:
        """All that it names, in any clause."""
        return tuple(each for some in values(self.tokens, "instrument") for each in some)

    @property
    def opens_with_yes(self) -> bool:
        """An "ok" does not count."""
        return has_any(self.words[:1], "yes") and not has_any(self.words[:1], "nod")

    def tokens_in(self, places: Iterable[int]) -> set[int]:
        return {index for place in places if (index := self.places[place][1]) is not None}

    def after(self, intent: str, tag: str) -> int | None:
        """The first token after the place where a sentence under that tag first ends."""
        found = self.fit_of(intent).found
        ends = (max(self.tokens_in(each.places)) for each in found if each.sentence.tag == tag and each.places)
        return min((each + 1 for each in ends), default=None)

    def opening_of(self, indexes: Iterable[int]) -> int | None:
        """Where a reason begins among those tokens: after "because", "please tell him that" and the like."""
        relay = self.tokens_in(self.fit_of("relay").places)
        return next((each for each in indexes if each not in relay and not self.tokens[each].has(*LEADS_IN)), None)

    def says_only(self, *kinds: str) -> bool:
        """Whether it has a word of those kinds, and nothing else that matters."""
        return has_any(self.words, *kinds) and all(each.has(*HARMLESS, *kinds) for each in self.words)


def _clauses(tokens: Sequence[Token]) -> list[list[int]]:
    """A mark ends its clause, and a word such as "because" begins the next."""
    clauses: list[list[int]] = [[]]
    for index, token in enumerate(tokens):
        before, after = at(tokens, index - 1), at(tokens, index + 1)
        joins = token.has("joint") and (after.has("me", "order", "also", "asks") or not token.text.isascii())
        asks = token.has("asks") and any(is_of_substance(tokens[each]) for each in clauses[-1])
        asks = asks and not tokens[clauses[-1][0]].has("query")
        if (
            (token.has("conjunction") and not after.has("day", "month") and not before.has("everything"))
            or joins
            or _runs_on(token, [tokens[each] for each in clauses[-1]])
            or (asks and after.text and not after.has("break"))
        ):
            clauses.append([])
        clauses[-1].append(index)
        pauses = (
            token.has("symbol", "dash") and token.text != "'" and (before.end < token.start or token.end < after.start)
        )
        ends_a_sentence = token.has("time") and token.text[-2:-1].isdigit() and token.text.endswith(".")  # "To 12.30."
        if token.has("break") or ends_a_sentence or (pauses and not token.has("bot", "and", "at")):
            clauses.append([])
    return [each for each in clauses if each]


def _runs_on(token: Token, clause: Sequence[Token]) -> bool:
    """People leave marks out: "cancel R3 he is away"."""
    words = [each for each in clause if not each.has(*COURTESY, "conjunction")]
    if len(words) < 2 or not token.has("subject") or words[0].has("query"):
        return False
    return not words[-1].has(
        "subordinates", "if", "query", "condition", "want", "may_i", "after", "before", "until", "not"
    )
