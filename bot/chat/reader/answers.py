"""Whether a message answers a draft's question, and the wish that comes of it."""

from collections.abc import Sequence

from bot.chat.grammar.details import details_from, parse
from bot.chat.grammar.intent import Doubt, Draft, Pointer, Question, Wish
from bot.chat.grammar.message import Message
from bot.chat.grammar.pointing import pointed_at
from bot.chat.grammar.reading import Say, Scene
from bot.chat.grammar.said import OF_TIME, Said
from bot.chat.grammar.times.clocks import clock_of
from bot.chat.grammar.times.days import day_of_month
from bot.chat.grammar.times.repeats import Repeat
from bot.chat.grammar.times.when import SHIFTS, When
from bot.chat.grammar.tokens import Senses, Token, at, has_any
from bot.chat.reader.choices import SHOWS_THE_TARGET, SMALL_TALK, all_of, picked_by, says_all
from bot.chat.reader.drafts import continued
from bot.chat.reader.steps import BY_NAME, Step, is_for
from bot.chat.reader.wishes import wish_from
from ledger.core.lab import DAY_MINUTES
from ledger.core.values import UserText

_OPPOSITES = ({"longer", "shorter"}, {"earlier", "later"})
_SHORTEST_BARE_LENGTH = 15  # "90" is minutes, but "2" may as well be hours, or two o'clock.


def says_yes(message: Message, best: Sequence[Step], draft: Draft | None) -> bool | None:
    """None for a mere "ok, thanks", which may only acknowledge the refusal that came with the offer."""
    words, draft = message.words, draft if draft and draft.about == "offer" else None  # Not an older question's.
    repeats_the_verb = any(each.is_cued and draft and each.wish.intent == draft.wish.intent for each in best)
    repeats_the_verb &= bool(message.scene.memory.more_offers) or not says_all(message)  # "Both" is more than the one.
    if repeats_the_verb and not any(message.entities) and best[0].wish.doubt is Doubt.NONE and not best[0].wish.note:
        return True
    is_free_again = draft and draft.wish.intent == "book" and not message.scene.memory.refused
    if (
        is_free_again
        and "back" in message.fit_of("book").tags
        and not (any(message.entities) or has_any(words, "negation"))
    ):
        return True
    if not message.says_only("yes") or has_any(words, "everything"):
        return False
    is_firm = has_any(words, "please") or any(each.has("yes") and not each.has("nod") for each in words)
    return True if not has_any(words, "question") and (is_firm or not has_any(words, "thanks")) else None


def says_no(message: Message) -> bool:
    opening = at(message.words, 0)
    if opening.has("no") and opening.has("thanks") and not has_any(message.tokens, "time", "order", "want", "revise"):
        return True  # Whatever reason follows.
    return (
        message.says_only("no", "negation", "retraction", "dismissal", "correction")
        and has_any(message.words, "no", "negation", "retraction", "dismissal")
        and not has_any(message.words, "everything", "booking")
        and not message.opens_with_yes  # "Yes, but not …".
    )


def answer(draft: Draft, message: Message, best: Sequence[Step]) -> Step | None:
    scene, wish = message.scene, draft.wish
    if (picked := picked_by(draft, message)) is not None:
        picked = picked.but(account=message.account or picked.account)
        return Step.of(
            picked.but(doubt=Doubt.NONE).tagged("shown") if draft.about in SHOWS_THE_TARGET else picked, scene
        )
    if (every := all_of(draft, message)) is not None:
        return Step.of(every, scene)
    if wish.intent == "answer" and draft.about != "meaning":
        orders = (each for each in best if each.actions or any(message.entities))
        is_an_order = any(_stands_alone(each, scene) for each in orders) or message.says_only("thanks", "greeting")
        is_an_order |= "request" in message.entities  # About a booking, however poorly it was read.
        return None if is_an_order else Step.of(wish.but(note=UserText(message.whole.strip())), scene)
    if draft.about in ("reason", "late_reason"):
        stands_alone = any(_stands_alone(each, scene) for each in best) and not has_any(message.words[:1], "because")
        hesitates = has_any(message.words[:1], "correction", "retraction") and has_any(message.words[1:3], "negation")
        is_an_order = stands_alone or hesitates or message.says_only("yes", "thanks")  # "Wait, don't".
        return None if is_an_order else Step.of(wish.but(note=_as_reason(message)), scene)
    if draft.about == "meaning":
        return None
    intent = BY_NAME[wish.intent]
    if wish.intent == "cancel" and draft.about == "offer" and message.fit_of("move").tags & {"earlier", "later"}:
        return None  # A cancellation is not put off by an hour, so this is about another booking.
    if best and _is_whole(best[0], draft) and not _keeps_the_rest(wish, whole := best[0].wish):
        when = whole.when if wish.intent == "cancel" else When(days=whole.when.days)
        held = [] if when.whole else pointed_at(Pointer(instruments=whole.instruments, when=when), scene.held, scene)
        describes_one = any(not wish.requests or each.request in wish.requests for each in held)
        if not (draft.about in SHOWS_THE_TARGET and describes_one):
            return None
    said = Said(message, message.fit_of(intent.name), intent.takes)
    new = _from_a_bare_word(draft, message) or wish_from(said, intent)
    verb = best[0].said.fit.places if best and best[0].said and best[0].is_cued else set()
    is_only_an_answer = verb <= said.fit.places and not said.fit.is_cued  # "The move", asked what to cancel.
    if verb and not (is_only_an_answer or _continues(draft, best[0])):
        return None
    if new.doubt >= (Doubt.UNSURE if scene.overheard else Doubt.DENIED) or not _says_something(new):
        return None
    if _starts_afresh(draft, new, message) or (said.remarks and not said.tails and not any(map(said.takes, said.core))):
        return None
    is_hedged = has_any(message.tokens, "condition", "negation", "or", "elapsed") or has_any(said.core, *OF_TIME)
    if new.doubt is Doubt.UNSURE and not is_hedged and _fills_the_gap(draft, new):
        new = new.but(doubt=Doubt.SLIGHT)
    is_a_moment = 0 < (new.when.minutes or 0) < _SHORTEST_BARE_LENGTH and wish.intent != "move"  # "Just a minute".
    return Step.of(continued(draft, new.doubting() if is_a_moment else new, message), scene)


def _stands_alone(step: Step, scene: Scene) -> bool:
    """ "The HPLC is down" may be a reason. "Queue" and "approve R3" are not."""
    wish = step.wish
    if (
        not (step.said and step.is_cued and is_for(scene.role, BY_NAME[wish.intent]))
        or wish.doubt is Doubt.DENIED
        or (wish.has("news") and not wish.has("say"))
        or (wish.intent == "move" and not wish.requests and wish.pointer == Pointer())
        or (wish.intent == "fault" and not wish.has("form"))
    ):
        return False
    return not wish.note or (step.said.opens_the_message and (step.said.is_marked or bool(wish.requests or wish.ids)))


def _is_whole(step: Step, draft: Draft) -> bool:
    """A request that needs nothing from the draft inherits nothing from it."""
    is_complete = step.outcome is not None and not isinstance(step.outcome, Question | Say)
    is_complete |= draft.about == "request" and not draft.choices and step.wish.intent == "book"
    has_its_own = step.wish.when.has_day or step.wish.dates != Repeat() or step.wish.amount is not None
    return (
        is_complete
        and has_its_own
        and bool(step.wish.instruments)
        and step.wish.intent not in ("move", "free", "timetable")
    )


def _keeps_the_rest(wish: Wish, new: Wish) -> bool:
    """Asked where to move a booking, "Tuesday, same time" asks for no second one."""
    return wish.intent == "move" and new.has("same") and not new.has("again")


def _as_reason(message: Message) -> UserText:
    first = message.opening_of(place for place, each in enumerate(message.tokens) if not each.has("bot"))
    return UserText(message.whole[0 if first is None else message.tokens[first].start :].strip())


def _continues(draft: Draft, best: Step) -> bool:
    """Whether a message with a verb of its own is still about the draft."""
    wish, new = draft.wish, best.wish
    if new.requests and wish.requests and new.requests != wish.requests:
        return False
    if any(each <= wish.tags | new.tags for each in _OPPOSITES):
        return False
    if _keeps_the_rest(wish, new):
        return True
    if new.intent == "move" and wish.intent != "move":
        is_a_shift = new.has(*SHIFTS, "ends") and new.pointer == Pointer() and draft.about in ("offer", "last")
        corrects = is_a_shift or new.has("fix") or (new.has("revise") and not BY_NAME[wish.intent].points)
        return corrects and not (new.requests or new.has("mine") or (new.has(*SHIFTS) and new.pointer.instruments))
    return new.intent == wish.intent or (wish.intent, new.intent) in (
        ("series", "book"),
        ("book", "series"),
        ("book_for", "book"),
    )


def _from_a_bare_word(draft: Draft, message: Message) -> Wish | None:
    """A bare "90", "4" or "pm" is enough, where the question says what it is."""
    tokens = [each for each in message.tokens if not each.has(*SMALL_TALK) or each.has("number", "meridiem")]
    if says_all(message):
        return None
    if not tokens or tokens[0].has("pronoun") or not all(each.has("length", "day") for each in tokens[1:]):
        return None
    if not (senses := _bare(draft, tokens[0], message.scene)):
        return None
    if "count" in senses:
        return Wish(intent=draft.wish.intent, dates=Repeat(count=senses["count"]))
    details = details_from([*parse([tokens[0].meaning(senses)], message.scene), *tokens[1:]], message.scene)
    return Wish(intent=draft.wish.intent, requests=details.requests, when=details.when)


def _bare(draft: Draft, word: Token, scene: Scene) -> Senses | None:
    if word.has("meridiem") and not word.has("a"):
        return {"part": word["meridiem"]}
    if not word.has("number"):
        return None
    number, about = word["number"], draft.about
    if about == "length" and _SHORTEST_BARE_LENGTH <= number <= DAY_MINUTES:
        return {"length": number}
    if about in ("time", "hour", "offer", "last") and (clock := clock_of(word)):
        return {"time": When(start=clock)}
    if about == "end" and draft.wish.intent == "series" and len(draft.wish.dates.weekdays) <= 1:
        return {"count": number}
    if about in ("day", "date"):
        return day_of_month(scene.today, number)
    offered = {each for choice in draft.choices for each in choice.requests}  # A "5" beside three choices is a slip.
    return {"request": f"R{number}"} if about == "request" and (f"R{number}" in offered or not offered) else None


def _fills_the_gap(draft: Draft, new: Wish) -> bool:
    """ "Oh, I forgot to say: it is the HPLC", and "I'd like to come in on Friday at 2"."""
    if draft.about in ("day", "time"):
        return new.has("wished") and (new.when.has_day or new.when.has_time)
    if draft.about == "length":
        return bool(new.when.minutes) and new.when == When(minutes=new.when.minutes) and not new.instruments
    return draft.about == "instrument" and len(new.instruments) == 1 and new.when == When()


def _says_something(new: Wish) -> bool:
    bare = Wish(intent=new.intent, tags=new.tags, doubt=new.doubt, note=new.note)
    return new != bare or bool(
        new.tags - {"say", "bare", "cued", "sure", "wished", "polite", "question", "may_hide_a_day", "done_by"}
    )


def _starts_afresh(draft: Draft, new: Wish, message: Message) -> bool:
    """A new request inherits nothing, unless it says that it corrects the draft or points at it."""
    old = draft.wish
    if draft.about in ("request", "date", "part"):
        is_whole = new.pointer != Pointer() and (new.when != When() or new.has("all"))
        is_whole |= old.has("all") and new.has("all") and draft.about == "request"  # Those were not found.
        return new.has("cued") and (is_whole or _points_elsewhere(draft, new, message.scene))
    if new.intent == "move" and new.has("say") and new.pointer.when.has_day and new.when != When():
        return True  # It says itself which booking goes where.
    is_described = new.has("cued") or new.pointer.when.has_day
    if is_described and new.pointer.instruments and new.pointer.instruments != old.pointer.instruments:
        return True  # It names another booking to change.
    is_anothers = new.pointer.people and new.pointer.people != old.pointer.people and draft.about != "person"
    if is_anothers and (new.has("cued") or old.pointer.people):
        return True
    if (
        new.has("cued")
        and draft.about in ("last", "offer")
        and new.pointer.when not in (When(), old.pointer.when)
        and old.intent == "move"
    ):
        return True
    another = bool(old.instruments and new.instruments) and set(old.instruments).isdisjoint(new.instruments)
    if new.has("it", "fix", "revise") or has_any(message.words, "correction", "revise", *["yes"] * (not another)):
        return False
    if new.has("cued") and old.requests and new.pointer.when != When():
        return True
    if draft.about in ("offer", "last") and (old.instruments or old.intent != "fault"):
        return has_any(message.tokens, "instrument", "near_miss") or new.has("outright")
    return new.has("cued") and (another or bool(new.instruments and new.when.has_day and old.when.has_day))


def _points_elsewhere(draft: Draft, new: Wish, scene: Scene) -> bool:
    """A reason was given for one of the requests that were asked about, and for no other."""
    if not draft.wish.note or not (new.requests or new.pointer.instruments or new.pointer.people):
        return False
    asked_about = {request for each in draft.choices for request in each.requests}
    asked_about |= {each.request for each in pointed_at(draft.wish.pointer, scene.held, scene)}
    meant = new.requests or [each.request for each in pointed_at(new.pointer, scene.held, scene)]
    return not asked_about.issuperset(meant)
