"""What a message shows of its intent, in its words and in its circumstances. `leaning.py` weighs each sign."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise, product

from bot.chat.grammar.details import details_from
from bot.chat.grammar.intent import Pointer
from bot.chat.grammar.message import Message
from bot.chat.grammar.periods import in_the_past
from bot.chat.grammar.pointing import pointed_at, under_way
from bot.chat.grammar.reading import Held
from bot.chat.grammar.times.when import When
from bot.chat.grammar.tokens import has_any, values

ALWAYS, FROM_A_SENTENCE = "any message", "fits "
_STEM = 4
_KINDS = (
    *("negation", "retraction", "condition", "if", "past_tense", "query", "question", "statement", "my", "third"),
    *("correction", "revise", "want", "may_i", "musing", "please", "thanks", "yes", "no", "booking", "pronoun"),
    *("remark", "aloud", "upkeep", "repeat", "range", "also", "same", "number", "possessive", "quoted", "until"),
)


def signs_of(message: Message) -> dict[str, set[int]]:
    """Each with the places of the words that give it."""
    signs, words = defaultdict[str, set[int]](set), [word for word, _ in message.places]
    for place, word in enumerate(words):
        if word != "|":
            signs[word].add(place)
        if word.isascii() and len(word) >= _STEM:
            signs[f"{word[:_STEM]}…"].add(place)
    for place, pair in enumerate(pairwise(words)):
        signs[" ".join(pair)] |= {place, place + 1}
    stems = [f"{word[:_STEM]}…" for word in words if word.isascii() and word != "|"]
    for name, fit in message.fits.items():
        signs |= {f"{FROM_A_SENTENCE}{name}.{tag}": set() for tag in fit.tags if fit.is_triggered}
    kinds = {f"§{each}" for each in message.entities if each} | {"§account" for _ in filter(None, [message.account])}
    kinds |= {f"a {kind}" for kind in _KINDS if has_any(message.tokens, kind)}
    shape = " ".join(sorted(kinds & {"§instrument", "§day", "§time", "§end", "§length", "§person", "§account"}))
    around = [message.scene.role.name, *_talk_so_far(message), *_bookings_meant(message)]
    others = (
        ALWAYS,
        *kinds,
        *around,
        *(f"{one} with {two}" for one, two in product(around, (f"only {shape}", *kinds & {"a my", "a question"}))),
        *(f"{around[0]} says {each}" for each in stems),
        f"opens {' '.join(words[1:3])}",
    )
    return {each: set() for each in others} | signs


def _talk_so_far(message: Message) -> Iterator[str]:
    scene, memory = message.scene, message.scene.memory
    asked = (memory.draft or {}).get("wish")
    if isinstance(asked, dict):
        yield f"asked about {asked.get('intent')}"
    if memory.wish:
        yield f"after {memory.wish.get('intent')}, {memory.last}"
    if memory.offer:
        yield f"offered {memory.offer.tool}"
    if any(each.to.name.raw == scene.username for each in scene.exchanges):
        yield "offered a booking"
    if not (asked or memory.wish or memory.offer):
        yield "afresh"


def _bookings_meant(message: Message) -> Iterator[str]:
    """Whether it could be about a booking that is under way, ahead or over."""
    scene, tokens = message.scene, message.tokens
    named = message.instruments
    days = [details_from([each], scene).when for each in tokens if each.has("day")]
    if not (named or days):
        return
    own = [each for each in scene.others if each.username in (scene.username, *values(tokens, "person"))]

    def fitting(held: Iterable[Held], whens: Sequence[When]) -> list[Held]:
        pointers = (Pointer(instruments=named, when=each) for each in whens or [When()])
        return [each for pointer in pointers for each in pointed_at(pointer, held, scene)]

    ahead = fitting(scene.held, days)
    over = fitting([each for each in own if each.slot.end <= scene.now], [in_the_past(each, scene) for each in days])
    for kind, found in {"under way": under_way(scene, ahead), "ahead": ahead, "over": over}.items():
        if found:
            yield f"one {kind} fits its {'instrument' * bool(named)}{'day' * bool(days)}"
    if any(each.days and max(each.days) < scene.today for each in days):
        yield "a past day"
