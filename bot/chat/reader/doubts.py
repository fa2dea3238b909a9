"""How far the words that a reading leaves over keep it from being an order."""

from collections.abc import Iterator, Sequence
from itertools import pairwise, takewhile

from bot.chat.grammar.intent import Doubt, Wish
from bot.chat.grammar.leaning import CERTAIN, leaning_of, pull_of
from bot.chat.grammar.message import HARMLESS, entity_of, is_of_substance
from bot.chat.grammar.said import OF_TIME, Said
from bot.chat.grammar.times.clocks import clock_of
from bot.chat.grammar.tokens import Token, at, has_any

_OF_THE_WORK = ("work", "worklike", "counted", "label", "label_word")
_A_SENTENCE = 4  # Tokens from which a clause says something of its own, and is no mere afterthought.
_SAID_WITH_A_NO = (
    "fault",
    "outage",
    "neighbour",
    "turn_down",
    "no_show",
    "correct_use",
    "report_use",
    "limit",
    "grant",
)
_NEVER_TALK = ("unsure", "retraction", "condition", "quoted", "musing", "may_i", "correction")
_NO_WORD_TO_SPARE = ("book", "cancel", "done")
_TELLS = 0.15
_FACTS = ("day", "time", "instrument", "request")


def doubt_of(said: Said, core: Sequence[Token], wish: Wish) -> Doubt:
    is_sure = wish.has("sure")
    spare = [*["third"] * bool(wish.people), *["every"] * (wish.intent == "series")]
    words = (each for each in core if not each.has(*spare) and not (is_sure and _is_talk(said, each)))
    doubts = [*(_of_a_word(said, each) for each in words), *_of_remarks(said, wish, is_sure)]
    corrects = len(wish.ids) > 1 and has_any(core, "correction")
    ids = [each for each in core if each.has("request", "id")]
    strays = [each for each in ids if each.start < said.start and not said.is_beside_the_verb(each)]
    corrects |= bool(strays) and any(map(said.is_beside_the_verb, ids))  # "OK R8, and reject R7".
    is_asked_about = (
        wish.intent == "fault" and not said.is_marked and said.is_a_question and not (is_sure and "report" in wish.tags)
    )
    is_asked_about &= not (
        _is_certain(said)
        and not has_any(said.message.tokens[:2], "auxiliary", "query")
        and not has_any(said.clause_of(at(said.message.tokens, 0)), "question")
    )
    is_plain = (
        (is_sure and not at(said.message.tokens, 0).has("thanks"))
        or "outright" in wish.tags
        or said.fit.intent != "book"
    )
    opening = at(said.message.tokens, 0)
    only_comments = not is_plain and (opening.has("thanks") or (opening.has("may_i") and not said.fit.is_cued))
    if (
        only_comments
        or corrects
        or is_asked_about
        or (wish.has("doubtful") and not (wish.intent == "fault" and _is_certain(said)))
        or (said.message.is_cut and not said.is_explained)
    ):
        doubts.append(Doubt.UNSURE)
    if wish.has("but"):  # What is left after an exception was not named.
        doubts.append(Doubt.SLIGHT)
    # "Cancel R12?" may ask only whether that is allowed, and "could you cancel R12?" does not.
    if has_any(core, "question") and not (wish.has("polite") or has_any(core, "please")):
        doubts.append(Doubt.SLIGHT)
    return max(doubts, default=Doubt.NONE)


def _is_certain(said: Said) -> bool:
    """With neither a verb nor an instrument, the odds come from the question that is open, and say little."""
    is_whole = said.fit.is_cued or "instrument" in said.message.entities
    return is_whole and leaning_of(said.message).to(said.fit.intent, CERTAIN)


def _is_talk(said: Said, token: Token) -> bool:
    """Where the intent is sure, only a word that could change what is asked for, or take it back, casts doubt."""
    message = said.message
    earlier = [each for each in message.tokens if each.end <= token.start]
    after = next((each for each in message.tokens if each.start >= token.end), token)
    if (token.has("not") and after.has("number", *_FACTS)) or (token.has("number") and has_any(earlier[-1:], "not")):
        return said.fit.intent in ("move", "correct_use")  # "At 10 rather than 9".
    if token.has("unknown") and after.has("book") and said.clause_of(token)[:1] == [token]:
        return False  # It may be someone who is told to.
    is_certain = _is_certain(said)
    if token.has("capital") or (has_any(earlier[-2:], "behalf") and not has_any(earlier[-2:], "me", "my")):
        return not said.is_beside_the_verb(token) or said.fit.intent != "book"  # It may be another person.
    if is_certain and token.has("before", "after", "shift", "unit") and has_any(said.core, "range", "length"):
        return not after.has("number", *_FACTS) and not has_any(earlier[-1:], "number")  # "Before it, Friday 9-10".
    if token.has(*_NEVER_TALK, *OF_TIME) or entity_of(token, message.scene):
        return False
    if token.has("negation") and all(each.has(*HARMLESS, "negation") for each in said.clause_of(token)):
        return False  # It has nothing else to deny.
    if token.has("negation") and said.fit.intent not in _SAID_WITH_A_NO:
        later = [each for each in said.core if each.start >= said.clause_of(token)[-1].end]
        is_a_reason = len(said.clause_of(token)) >= _A_SENTENCE and any(
            said.covers(each) and each.has("order") for each in later
        )
        return (is_a_reason or not said.is_beside_the_verb(token)) and not after.has("order", "book", *_FACTS)
    is_apart = not said.is_beside_the_verb(token) and len(said.clause_of(token)) >= _A_SENTENCE
    if token.has("negation") and said.covers(after):  # "It is not broken".
        return False
    if is_certain and not token.has("negation", "remark", "other"):
        return True
    is_strict = said.fit.intent in _NO_WORD_TO_SPARE or token.has("negation")
    return is_apart or (not token.has("remark") and pull_of(message, token) > (_TELLS if is_strict else -_TELLS))


def _of_a_word(said: Said, token: Token) -> Doubt:
    """Without a verb such as "book", far less is let pass."""
    cued, beside = said.fit.is_cued, said.is_beside_the_verb(token)
    if token.has("unsure"):
        return Doubt.UNSURE
    if said.covers(token) or (said.takes(token) and not token.has("vague")) or token.has("near_miss"):
        return Doubt.NONE
    if token.has("negation", "retraction") and not token.has("filler"):
        return _of_a_denial(said, token)
    if token.has("no") and token.start > said.start:  # "… 9-10. No thanks".
        return Doubt.UNSURE
    if token.has("musing", "may_i"):
        if not beside or ("polite" in said.fit.tags and said.is_a_question):
            return Doubt.NONE
        return Doubt.UNSURE if token.has("musing") and not token.has("want") else Doubt.SLIGHT
    if token.has("condition", "if") and not token.has("filler", "want"):
        return Doubt.UNSURE if beside or token.has("if") or len(said.clause_of(token)) < _A_SENTENCE else Doubt.NONE
    if token.has("statement") and not (cued or token.has("want")):
        return Doubt.UNSURE
    if token.has(*HARMLESS):
        return Doubt.NONE
    if token.has("quoted", "past_tense", "other", "person", "remark", "aloud"):
        is_news = not said.fit.tags.isdisjoint(("news", "off", "implied"))
        is_news |= said.fit.intent == "fault" and token.has("remark", "aloud", "other")
        is_the_object = cued and token.has("third", "past_tense") and (token.start > said.start or not beside)
        return Doubt.NONE if is_news or is_the_object else Doubt.UNSURE if cued else Doubt.DENIED
    if token.has("query", "instrument", "request"):
        return Doubt.UNSURE
    if token.has(*OF_TIME) or entity_of(token, said.message.scene):
        return _of_time(said, token)
    return _of_substance(said, token) if is_of_substance(token) else Doubt.NONE


def _of_a_denial(said: Said, token: Token) -> Doubt:
    before = (each for each in said.message.tokens if each.start < token.start)
    is_first = all(each.has(*HARMLESS, "negation", "correction") for each in before)
    is_first &= token.has("correction") or (token.has("no") and not token.has("not"))
    if said.is_beside_the_verb(token) and not (is_first and token.has("correction") and "fix" in said.fit.tags):
        # "Not coming after all, give up my slot" and "no cancel that" deny something other than the order.
        later = [each for each in said.core if each.start > token.start]
        opening = [
            two
            for one, two in pairwise([token, *later])
            if one.has("break") or (one.has("no") and one.has("correction"))
        ]
        orders = has_any(opening, "order", "want", "dismissal")
        return Doubt.UNSURE if orders and said.fit.intent == "cancel" else Doubt.DENIED
    if is_first or (token.start < said.start and len(said.clause_of(token)) >= _A_SENTENCE):
        return Doubt.NONE
    return Doubt.DENIED if token.has("retraction") else Doubt.UNSURE


def _of_time(said: Said, token: Token) -> Doubt:
    """A word of time that the grammar left over. Some only accompany one that it has read: "both days"."""
    if said.takes_figures and not token.has("day", "until"):
        return Doubt.NONE
    after = next((each for each in said.message.tokens if each.start >= token.end), token)
    counts = token.has("number") and not token.text.isdigit() and not after.has("break", "to", "dash")
    counts |= token.senses.get("number", 0) > 31 and clock_of(token) is None and has_any(said.core, "range")
    counts |= token.has("ordinal") and not token.has("dated") and not after.has("break", "day", "on")
    accompanies = (
        token.has("end_of", "slash", "ahead")
        or token.senses.get("unit") in ("day", "week")
        or token.has("both")
        or counts
    )
    if (accompanies and has_any(said.core, "day")) or (token.has("repeat") and "series" in said.fit.tags):
        return Doubt.NONE
    if counts and token.language == "zh" and said.fit.is_cued:
        return Doubt.NONE
    return Doubt.UNSURE if said.takes_time or token.has("day", "until") else Doubt.SLIGHT


def _of_substance(said: Said, token: Token) -> Doubt:
    """Words about the work are let pass. Others may be another person, or the real verb: "I need help with …"."""
    clause = said.clause_of(token)
    if said.fit.intent != "book":
        is_weak = not said.fit.is_cued or said.fit.tags - {"bare"} <= {"revise", "fix"}
        return Doubt.UNSURE if is_weak else Doubt.SLIGHT if _precedes_the_verb(said, token) else Doubt.NONE
    if token.has(*_OF_THE_WORK):
        return Doubt.SLIGHT
    if token.start < said.start and not has_any(clause, "me", "my"):
        return Doubt.SLIGHT if has_any(clause, *_OF_THE_WORK) and not token.has("capital") else Doubt.UNSURE
    is_about_work = has_any(clause, *_OF_THE_WORK) and said.fit.is_cued
    return Doubt.SLIGHT if is_about_work or "outright" in said.fit.tags else Doubt.UNSURE


def _precedes_the_verb(said: Said, token: Token) -> bool:
    """ "Lena says cancel R3"."""
    return token.start < said.start and said.is_beside_the_verb(token)


def _is_for_another(tail: Sequence[Token]) -> bool:
    """ "For Maria" and "for our visitor", but not "for Maria's paper"."""
    words = [each for each in tail if is_of_substance(each)]
    is_someone = bool(words) and (
        words[-1].has("other") or all(each.has("capital") for each in words) or len(tail) == 2
    )
    return is_someone and tail[0].has("behalf") and not has_any(tail, "possessive", "aside", "upkeep", *_OF_THE_WORK)


def _names_another_thing(tail: Sequence[Token], before: Sequence[Token]) -> bool:
    """ "The HPLC column", and "the HPLC and the plate reader"."""
    if not has_any(before[-1:], "instrument"):
        return False
    is_a_part = tail[0].has("work", "counted") and tail[0].language == "en" and not tail[0].has("use")
    return is_a_part or (tail[0].has("and") and at(tail, 1).has("the"))


def _of_remarks(said: Said, wish: Wish, is_sure: bool) -> Iterator[Doubt]:
    is_certain = _is_certain(said)
    for run in () if said.is_marked else (*said.tails, *said.remarks):
        words, before = said.tokens_at(run), said.message.tokens[: run[0]]
        follows = bool(said.core) and words[0].start > said.start
        if follows and has_any(words, "retraction"):
            yield Doubt.UNSURE if any(map(is_of_substance, words)) else Doubt.DENIED
        if _qualifies(said, words, follows) or _asks_for_more(said, words, wish):
            yield Doubt.UNSURE
        is_apart = is_sure and len(words) >= _A_SENTENCE and run not in said.tails
        if not (is_apart or said.fit.is_cued or has_any(said.core, "please")) and _only_tells(words, follows):
            yield Doubt.UNSURE
        asks_first = not follows and has_any(words[:2], "query")  # "OK what's the earliest I can get it".
        if said.fit.intent == "book" and (asks_first or _is_for_another(words)):
            yield Doubt.UNSURE
        if said.fit.intent in ("book", "done") and _names_another_thing(words, before):
            yield Doubt.UNSURE
        if run in said.tails and not (is_certain or (is_sure and said.fit.intent != "book") or said.is_opened(run)):
            yield from _of_a_bare_tail(words, before, said.fit.is_cued)


def _qualifies(said: Said, words: Sequence[Token], follows: bool) -> bool:
    """ "But don't book it yet", "if Ana agrees", "or maybe Tuesday"."""
    own = takewhile(lambda each: not is_of_substance(each), words)  # "The transfection didn't take" denies no order.
    denies = any(one.has("negation") and two.has("book", "cancel", "order") for one, two in pairwise(own))
    depends = any(each.has("if", *["condition"] * said.is_explained) and not each.has("filler") for each in words)
    corrects = words[0].has("correction", "or") and not words[0].has("filler", "negation")
    return denies or depends or (follows and corrects and has_any(words, *_FACTS))


def _asks_for_more(said: Said, words: Sequence[Token], wish: Wish) -> bool:
    """What looks like a reason may be a second order."""
    if said.is_explained:
        return next((each for each in words if not each.has("break", "correction")), words[0]).has("order")
    asks = (has_any(words, "may_i", "asks") or words[0].has("order")) and has_any(words, "time", "request")
    asks |= words[0].has("and") and at(words, 1).has("order", "book") and has_any(words, *_FACTS, "person")
    return asks or (wish.intent == "undo" and has_any(words, "want", "revise") and has_any(words, *_FACTS))


def _only_tells(words: Sequence[Token], follows: bool) -> bool:
    """Beside a bare "HPLC Monday 2-4", such a remark may make it news, or another person's."""
    is_close = follows or len(words) < _A_SENTENCE or has_any(words, "instrument", "aloud")
    return (
        (has_any(words, "remark", "aloud") and is_close)
        or (not follows and has_any(words, "person"))
        or (has_any(words, "past_tense") and len(words) <= 2)
    )


def _of_a_bare_tail(words: Sequence[Token], before: Sequence[Token], cued: bool) -> Iterator[Doubt]:
    """Words at the end that no comma and no "for" sets apart."""
    if not (cued or has_any(words, *_OF_THE_WORK)):
        yield Doubt.UNSURE
    if has_any(before[-1:], "instrument"):  # "The confocal seminar".
        yield Doubt.SLIGHT if cued or words[0].has("use") else Doubt.UNSURE
    if not cued and has_any(words, "statement", "past_tense", "negation", "other"):
        yield Doubt.DENIED if has_any(words, "past_tense", "negation") else Doubt.UNSURE
