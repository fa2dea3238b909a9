"""One message, read by the grammar: as a yes or no, as an answer, or as a new wish."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cache, lru_cache

from pydantic import JsonValue

from bot.chat.feature_list import INTENTS
from bot.chat.grammar.details import Details, details_of
from bot.chat.grammar.doubts import HARMLESS, Doubt, Kind, Terms, about_a_question, gravest
from bot.chat.grammar.drafts import (
    as_answer,
    awaiting,
    chosen,
    continued,
    says_something,
    starts_afresh,
    tool_name,
)
from bot.chat.grammar.intent import Ask, Draft, Intent, Wish, outcome_of, wish_of
from bot.chat.grammar.lexer import LONGEST, cut_purpose, language_of, language_shown, lex
from bot.chat.grammar.purposes import PURPOSES
from bot.chat.grammar.reading import QUOTED_BACK, Confirmed, Memory, Say, Scene
from bot.chat.grammar.tokens import Rules, Token, at, has_any, kinds_in
from ledger.core.callers import Role
from ledger.core.tools import Action
from ledger.core.values import UserText

BY_NAME = {intent.name: intent for intent in INTENTS}
CUES = frozenset(kind for intent in INTENTS for kind in intent.cues)
_WRITING_CUES = frozenset(kind for intent in INTENTS if intent.confirm for kind in intent.cues)
_IDIOMS = Rules(PURPOSES, *(intent.idioms for intent in INTENTS if intent.idioms))
_FREE_TEXTS = tuple(dict.fromkeys(intent.free_text for intent in INTENTS if intent.free_text))
_AROUND_A_YES = ("please", "thanks", "break", "symbol", "particle", "pronoun", "the", "of", "booking", "want", "me")
_MOST_TOKENS = 300
_A_MOMENT = 15  # Minutes.

Answer = tuple[Action | Confirmed | Say | None, Memory]


class Turn:
    def __init__(self, text: str, scene: Scene) -> None:
        self.scene = scene
        self.text, self.note = cut_purpose(text) if scene.role != Role.DESK else (text, None)
        words = lex(self.text, scene)
        self.language = language_of(text, scene) if scene.role is Role.DESK else language_shown(words, scene)
        self.tokens = _without_address(words)
        self.too_long = len(self.text) > LONGEST
        self._cut_free_text()
        self.too_long |= len(self.tokens) > _MOST_TOKENS
        self.draft = Draft.of(scene)
        if self.draft and not self._is_ours(BY_NAME.get(self.draft.wish.intent)):
            self.draft = None
        self.settled = Memory(request=scene.memory.request)

    def answer(self) -> Answer:
        if self.too_long:
            return self._aside(Say("ask.too_long"))
        self.tokens = _IDIOMS.apply(self.tokens, self.scene)
        details = details_of(self.tokens, self.scene)
        intent = _claimant(details, self.scene)
        meaning, memory = self._yes_or_no() or self._continuation(intent, details) or self._fresh(intent, details)
        unanswered = isinstance(meaning, Say) and memory.draft == self.scene.memory.draft
        if self.draft and unanswered and not (intent and intent.role is None):
            memory = memory.model_copy(update={"draft": self._after_an_objection(self.draft, details)})
        return meaning, memory

    def _after_an_objection(self, draft: Draft, details: Details) -> dict[str, JsonValue] | None:
        """What was said in place of an answer must not be forgotten when the answer comes."""
        doubt = self._doubt(BY_NAME[draft.wish.intent], details, asked=True, also=("revise", "number"))
        if doubt and doubt.kind in (Kind.NEGATED, Kind.FOR_ANOTHER):
            return None
        if doubt:
            word = self._quoted(doubt) if doubt.end else UserText(self.text[:QUOTED_BACK])
            choices = tuple(each.but(doubt=word) for each in draft.choices)
            draft = draft.model_copy(update={"wish": draft.wish.but(doubt=word), "choices": choices})
        return draft.model_dump(mode="json", exclude_defaults=True)

    def _quoted(self, doubt: Doubt) -> UserText:
        return UserText(self.text[doubt.start : doubt.end][:QUOTED_BACK])

    def _cut_free_text(self) -> None:
        for begins in _FREE_TEXTS:
            if (index := begins(self.tokens)) is not None:
                rest = self.text[self.tokens[index].start :].strip() if index < len(self.tokens) else ""
                self.tokens, self.note, self.too_long = self.tokens[:index], UserText(rest) if rest else None, False
                return

    def _is_ours(self, intent: Intent | None) -> bool:
        return intent is not None and intent.role in (None, self.scene.role)

    def _yes_or_no(self) -> Answer | None:
        offer, intent = self.scene.memory.offer, offered(self.scene)
        if not (offer or self.draft) or self.note:
            return None
        cues = intent.cues if intent else ()
        ordered = any(token.has(*cues) and not token.has(*HARMLESS) for token in self.tokens)
        kinds = kinds_in(self.tokens)
        if (
            offer
            and (ordered or "yes" in kinds)
            and all(token.has("yes", *cues, *_AROUND_A_YES) for token in self.tokens)
        ):
            # "OK, thanks" may only acknowledge the refusal that came with the offer.
            firm = (
                ordered or "please" in kinds or any(token.has("yes") and not token.has("nod") for token in self.tokens)
            )
            if "question" not in kinds and (firm or "thanks" not in kinds):
                return Confirmed(offer), self.settled
            return None if self.scene.overheard else Say("ask.yes_or_no"), self.scene.memory
        # "Cancel all" and "cancel the booking" answer a question; "cancel" alone drops it.
        picks = self.draft and self.draft.choices and "cancel" in kinds and kinds & {"all_dates", "choice"}
        if self._only("no", "negation", "retraction", "dismissal") and not picks:
            return Say("ask.dropped", outcome="info"), self.settled
        return None

    def _only(self, *kinds: str) -> bool:
        """Whether the message has a word of those kinds, and nothing else that matters."""
        return has_any(self.tokens, *kinds) and all(each.has(*HARMLESS, *kinds) for each in self.tokens)

    def _continuation(self, claimed: Intent | None, details: Details) -> Answer | None:
        draft = self.draft or self._offer_as_draft()
        if draft is None:
            return None
        intent = BY_NAME[draft.wish.intent]
        if picked := chosen(draft, self.tokens):
            return self._act(intent, picked)
        if starts_afresh(draft, claimed, details):
            return None
        tokens = _without_leading_no(self.tokens)
        if intent.resume and (resumed := intent.resume(draft, tokens, self.scene)):
            wish, details = resumed
            intent = BY_NAME[wish.intent]
            doubt = self._doubt(intent, details, asked=not self.scene.overheard, also=("revise",))
            return self._weighed(intent, wish, doubt)
        details = as_answer(draft.about, tokens, self.scene)
        doubt = self._doubt(intent, details, asked=not self.scene.overheard, also=("revise",))
        if not says_something(details) and not self.note:
            if self.scene.overheard or claimed or (doubt and doubt.kind < Kind.UNREAD):
                return None
            outcome, memory = self._act(intent, draft.wish) if self.draft else self._fresh(None, details)
            return replace(outcome, unread=bool(doubt)) if isinstance(outcome, Say) else outcome, memory
        if doubt is None and (details.when.minutes or _A_MOMENT) < _A_MOMENT:  # "Give me 5 min."
            doubt = Doubt(Kind.UNSURE, details.tokens[0].start, details.tokens[-1].end)
        return self._weighed(intent, continued(draft, details, self.scene), doubt)

    def _offer_as_draft(self) -> Draft | None:
        offer, intent = self.scene.memory.offer, offered(self.scene)
        if not (offer and intent and intent.recall and self._is_ours(intent)):
            return None
        try:
            return Draft(wish=intent.recall(offer, self.scene), about="offer")
        except ValueError:  # The offer was stored by another version.
            return None

    def _fresh(self, intent: Intent | None, details: Details) -> Answer:
        if self.scene.overheard and not (intent and self._is_ours(intent) and self._is_meant_for_us(intent, details)):
            return None, self.scene.memory
        # At the desk, a sentence that merely names an instrument is no booking that went to the wrong bot.
        hinted = intent and intent.rank < 0 and not self._is_ours(intent)
        if intent is None or (hinted and not _gives_a_time_or_asks(details)):
            if details.has("negation", "retraction", "aloud", "remark", "past_tense", "quoted") or self._only("yes"):
                return self._aside(self._nothing_done())
            return self._aside(Say("ask.unread_desk" if self.scene.role == Role.DESK else "ask.unread", unread=True))
        if not self._is_ours(intent):
            key = "router.for_desk" if intent.role == Role.DESK else "router.for_proposer"
            return self._aside(Say(key, outcome="refused", code="wrong_agent"))
        wish, details = (
            intent.gather(details, self.scene) if intent.gather else (wish_of(intent.name, details), details)
        )
        if intent.quotes and intent.quotes(self.tokens):
            wish = wish.but(note=UserText(without_bots(self.text, self.scene)))
        return self._weighed(
            intent, wish, self._doubt(intent, details, asked=details.has("want", "please", *intent.cues))
        )

    def _is_meant_for_us(self, intent: Intent, details: Details) -> bool:
        """Whoever meets our question or offer with a new request is still talking to us.

        If it names the bot and is yet overheard, the question is another thread's, and must be left standing.
        """
        in_so_many_words = bool(intent.confirm and details.instruments) and details.has("want", *intent.cues)
        return intent.overhears or (self.scene.memory.awaits_answer and in_so_many_words and not details.has("bot"))

    def _doubt(self, intent: Intent, details: Details, *, asked: bool, also: tuple[str, ...] = ()) -> Doubt | None:
        if intent.role is None:
            return None
        own = (*intent.cues, *intent.also, *also)
        if intent.confirm:
            doubt = gravest(details.tokens, Terms(own, CUES, asked, intent.chatty))
        elif self.scene.overheard:
            doubt = gravest(details.tokens, Terms(own, CUES, asked, chatty=True))
        else:
            doubt = about_a_question(details.tokens, Terms(own, _WRITING_CUES, asked, chatty=True))
        # With two times in it, a "no" is more likely a correction that was not followed than a refusal.
        if details.several and (doubt is None or doubt.kind > Kind.SEVERAL or doubt.kind == Kind.NEGATED):
            return Doubt(Kind.SEVERAL)
        return doubt

    def _weighed(self, intent: Intent, wish: Wish, doubt: Doubt | None) -> Answer:
        wish = wish.but(note=self.note) if self.note else wish
        if doubt is None:
            return self._act(intent, wish)
        word = self._quoted(doubt)
        if doubt.kind == Kind.UNSURE and not self.scene.overheard:
            return self._act(intent, wish.but(doubt=word))
        says = {
            Kind.FOR_ANOTHER: Say("ask.own_name_only", outcome="refused", code="not_owner"),
            Kind.REPEAT: Say("ask.no_repeats", {"word": word}),
            Kind.SEVERAL: Say("ask.one_at_a_time"),
            Kind.IMPOSSIBLE: Say("ask.no_such_date", {"word": word}),
            Kind.UNREAD: Say("ask.unread_word", {"word": word}, unread=True),
        }
        return self._aside(says.get(doubt.kind, self._nothing_done()))

    def _nothing_done(self) -> Say:
        return Say("ask.nothing_decided" if self.scene.role == Role.DESK else "ask.nothing_requested", outcome="info")

    def _aside(self, say: Say) -> Answer:
        """An answer that changes nothing. An open question stays open; an offer lapses, as "yes" is now unclear."""
        if self.scene.overheard:
            return None, self.scene.memory
        return say, self.scene.memory.model_copy(update={"offer": None})

    def _act(self, intent: Intent, wish: Wish) -> Answer:
        outcome = outcome_of(intent.act, wish, self.scene)
        if isinstance(outcome, Ask):
            unread = wish.doubt is not None and (outcome.about in ("time", "length") or not outcome.choices)
            return replace(outcome.say, unread=unread), awaiting(outcome, self.scene)
        if isinstance(outcome, Say):
            return outcome, self.scene.memory if intent.role is None else self.settled
        if wish.doubt and intent.confirm:
            say = intent.confirm(outcome, self.scene)
            say = replace(say, fields={**say.fields, "word": wish.doubt})
            return say, awaiting(Ask(say, "offer", offer=outcome), self.scene)
        request = getattr(outcome, "request", self.settled.request)
        waiting = self.scene.role != Role.DESK or any(each.request == request for each in self.scene.held)
        viewed = wish.model_dump(mode="json", exclude_defaults=True) if intent.name == "availability" else None
        return outcome, Memory(request=request if waiting else None, viewed=viewed)


def _claimant(details: Details, scene: Scene) -> Intent | None:
    for intent in _claimants(scene.role):
        if intent.claims(details, scene) if intent.claims else details.has(*intent.cues):
            return intent
    return None


def _gives_a_time_or_asks(details: Details) -> bool:
    return details.has("book", "want", "repeat") or bool(details.when.said.keys() - {"moment"})


def _without_leading_no(tokens: list[Token]) -> list[Token]:
    """In "no, 4pm" the no is to the question; in "no 4pm" it may be to the time."""
    index = next((index for index, token in enumerate(tokens) if not token.has("symbol")), 0)
    return tokens[index + 2 :] if at(tokens, index).has("no") and at(tokens, index + 1).has("break") else tokens


def _without_address(tokens: Sequence[Token]) -> list[Token]:
    index = next((index for index, token in enumerate(tokens) if not token.has("greeting", "break")), 0)
    if not at(tokens, index).has("mention") or (index > 0 and not at(tokens, index + 1).has("break")):
        return list(tokens)
    address = tokens[index].meaning({"filler": True, "symbol": True, "address": tokens[index]["mention"]})
    return [*tokens[:index], address, *tokens[index + 1 :]]


def offered(scene: Scene) -> Intent | None:
    offer = scene.memory.offer
    return next((each for each in INTENTS if offer and offer.tool in map(tool_name, each.actions)), None)


@cache
def _claimants(role: Role) -> tuple[Intent, ...]:
    """The first of these that claims a message takes it."""
    able = (intent for intent in INTENTS if intent.claims or intent.cues)
    return tuple(sorted(able, key=lambda each: (each.rank < 0, each.role not in (None, role), -each.rank)))


def without_bots(text: str, scene: Scene) -> str:
    return _address(scene.bots).sub("", text).strip()


@lru_cache(maxsize=8)
def _address(bots: tuple[str, ...]) -> re.Pattern[str]:
    addressed = "|".join(rf"[@＠]{re.escape(name)}(?![\w.-])" for name in bots)
    return re.compile(rf"(?i)\A(?:[\s,:，：]|{addressed})+" if addressed else r"\A\s+")
