"""Which words of a change describe the request, and which say what it should become."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import count, pairwise

from bot.chat.features.series.picking import to_move
from bot.chat.grammar import pointing
from bot.chat.grammar.details import details_from, details_of
from bot.chat.grammar.intent import Pointer, Wish
from bot.chat.grammar.reading import Held, Scene, Subject
from bot.chat.grammar.said import Said
from bot.chat.grammar.times.slots import clock_at
from bot.chat.grammar.times.when import SHIFTS, When
from bot.chat.grammar.tokens import Token, at, has_any, values
from ledger.core.callers import Role

_MOST_JOINTS = 6  # Each has the whole message parsed again.


def manner_of(wish: Wish) -> str | None:
    """Longer, shorter, later or earlier. None also if it says two opposites."""
    said = [each for each in SHIFTS if wish.has(each)]
    return None if said in (["longer", "shorter"], ["later", "earlier"]) else next(iter(said), None)


def gather(wish: Wish, said: Said) -> tuple[Wish, Sequence[Token] | None]:
    is_an_outage = "outage" in said.message.entities or "say" in said.message.fit_of("move_outage").tags
    is_a_swap = "say" in said.message.fit_of("swap").tags and (
        len(wish.requests) == 2 or "person" in said.message.entities
    )
    if is_a_swap or "rate" in said.message.fit_of("limit").tags:
        return wish.but(tags=frozenset(), when=When()).doubting(), None
    if is_an_outage and not (wish.requests or has_any(said.core, "person", "booking", "my")):
        return wish.but(tags=frozenset(), when=When()), None  # "Move X1 to Friday" is about no booking.
    if any(one.has("definite") and two.has("extra") for one, two in pairwise(said.message.words)):
        wish = wish.doubting()  # "The extra hour" is one that was asked for already.
    wish, left = _from_and_to(wish, said)
    wish = to_move(_with_the_day_before(_with_its_own_day(wish, said), said), said)
    if said.message.entities[:1] == ["now"] and wish.when.but(moment=None) != When():  # "Now move it to Friday".
        wish = wish.but(when=wish.when.but(moment=None))
    scene = said.message.scene
    if (onto := said.named("onto")).has("instrument"):  # "The Leica instead of the Zeiss".
        was = values([said.named("was")], "instrument") or [wish.pointer.instruments or wish.instruments]
        day = wish.when.only_day.but(part=wish.when.part)
        is_its_day = bool(pointing.pointed_at(Pointer(instruments=was[0], when=day), scene.held, scene))
        old = wish.pointer.when if wish.pointer.when != When() or not is_its_day else day
        pointer = Pointer(instruments=was[0], when=old)
        hours = wish.when.without_day.but(part=None) if old == day else wish.when
        wish = wish.but(pointer=pointer, instruments=onto["instrument"], when=hours)
    lengths = values(said.message.tokens, "length")
    if wish.has("keep") and wish.when == When() and len(lengths) == 1 and "longer" in said.message.fit_of("move").tags:
        # "Running behind, can I have another half hour?"
        wish = wish.but(when=When(minutes=lengths[0]), note=None).tagged("longer")
    wish = wish.but(minutes=_shifts_of(said))
    if len(set(values(said.core, "length"))) > max(len(wish.minutes), 1) and manner_of(wish) and not wish.has("total"):
        wish = wish.doubting()
    if not (wish.requests or wish.instruments or wish.pointer.instruments or wish.has("other")) and manner_of(wish):
        # "Running late on the SEM, need another hour" is about no other instrument.
        wish = wish.pointing_at(instruments=said.message.instruments)
    if scene.role is not Role.DESK:
        return wish, left
    wish = wish.doubting() if not left and details_from(said.core, scene).clash else wish
    named = values(said.core, "person") or values(said.message.tokens, "person")
    if (whose := named or [scene.username] * wish.has("mine")) and not wish.requests:
        wish = wish.pointing_at(people=tuple(whose))
    return wish, [each for each in left or said.core if len(named) != 1 or not each.has("person", "third")]


def _with_its_own_day(wish: Wish, said: Said) -> Wish:
    """The day of "my Thursday slot" says which is meant, and never where it goes, even if there is none such."""
    if "its_day" not in said.fit.tags or said.message.entities.count("day") != 1 or wish.pointer.when.has_day:
        return wish
    pointer = Pointer(instruments=wish.pointer.instruments or wish.instruments, when=wish.when.only_day)
    instruments = wish.instruments if wish.pointer.instruments else ()
    return wish.but(pointer=pointer, instruments=instruments, when=wish.when.without_day) if wish.when.days else wish


def _with_the_day_before(wish: Wish, said: Said) -> Wish:
    """In "the 13th is closed, move that one to Thursday", that one is the 13th's, and not the last."""
    scene, earlier = (
        said.message.scene,
        [each for each in said.message.tokens if each.has("day") and each.end < said.start],
    )
    if (
        len(earlier) != 1
        or earlier[0] in said.core
        or wish.requests
        or wish.pointer != Pointer()
        or wish.has("onwards")
    ):
        return wish
    pointer = Pointer(when=details_from(earlier, scene).when)
    there = {each.request for each in pointing.pointed_at(pointer, scene.held, scene)}
    return wish.but(pointer=pointer).doubting() if there and scene.memory.request not in there else wish


def _shifts_of(said: Said) -> dict[str, int]:
    """In "an hour later and 30 min longer", each way has its own length."""
    found = (each for each in said.fit.found if each.sentence.tag in SHIFTS)
    lengths = {
        each.sentence.tag: lengths[0]
        for each in found
        if len(lengths := values(said.tokens_at([*said.message.tokens_in(each.places)]), "length")) == 1
    }
    return lengths if len(lengths) == said.message.entities.count("length") > 1 else {}


def _from_and_to(wish: Wish, said: Said) -> tuple[Wish, Sequence[Token] | None]:
    scene, words = said.message.scene, said.words
    own = scene.dates_of(*wish.requests) if wish.requests else scene.held
    corrected = next((index for index, word in enumerate(words[:-1]) if word.has("correction")), 0)
    if not (wish.requests or wish.has("say", "mine")) and details_of(words[:corrected], scene).when.end:
        return wish.but(tags=frozenset()), None  # "HPLC Monday 2-4, make that 3-5" is one new request.
    lent = wish.instruments if not has_any(words, "instrument", "nickname") else ()
    wish, left = _at_a_joint(wish, words, own, scene) or (wish, None)
    if lent and left and not wish.pointer.instruments:  # "My ICP clashes, can it go to 2pm?"
        wish = wish.pointing_at(instruments=lent)
    if wish.when.stretch and wish.when.has_time and wish.pointer.when.weekday_only:  # "My Friday one, just this week".
        day = wish.pointer.when.beside(When(stretch=wish.when.stretch))
        day = day.but(days=day.days[:1], weekday_only=False)
        wish = wish.pointing_at(when=day).but(when=wish.when.but(stretch=None))
    if wish.has("there") and not wish.when.has_day and scene.subject.when.days:  # The day that was just looked at.
        wish = wish.but(
            when=When(days=scene.subject.when.days[:1]).updated(wish.when if wish.when.has_time else scene.subject.when)
        )
    if (moment := wish.when.moment) and wish.has("ends"):  # "I'll be done in 20 minutes".
        wish = wish.but(when=When(end=clock_at(moment, scene)))
    wish = wish.but(when=_sense_of(wish, words))
    if said.named("since").text:
        wish = wish.but(hint=details_from([said.named("since")], scene).when)
    days = [details_from([each], scene).when for each in said.core if each.has("day")]
    left = None if len(days) == 2 and len(wish.when.days) > 1 and not wish.when.weekday_only else left
    is_a_pair = (
        not left and len(days) == 2 and all(each.days for each in days) and not set(days[0].days) & set(days[1].days)
    )
    is_a_pair &= not any(one.has("and") and two.has("day") for one, two in pairwise(said.core))  # Those are two.
    is_turned = any(one.has("not") and two.has("day") for one, two in pairwise(said.core))
    is_a_fix = is_turned and wish.has("fix") and scene.memory.last == "change"  # It is about the last request.
    if is_a_pair and not is_a_fix:
        was, new = days[::-1] if is_turned else days
        # "Can my Wednesday one be Thursday?", and "Thursday rather than Wednesday".
        if pointing.pointed_at(old := Pointer(instruments=wish.instruments, when=was), own, scene):
            hours = wish.when.without_day
            return wish.but(pointer=old, instruments=(), when=hours.updated(new)), [
                each for each in said.core if not each.has("not")
            ]
    return wish if left else _without_a_joint(wish, own, scene), left


def _at_a_joint(
    wish: Wish, words: Sequence[Token], own: Collection[Held], scene: Scene
) -> tuple[Wish, Sequence[Token]] | None:
    """ "Move my Tuesday one to 3pm" describes a request before the "to", and its new time after it."""
    tries = count()
    for index, word in sorted(enumerate(words), key=lambda each: each[1].has("for")):
        after = at(words, index + 1)
        is_a_verb = after.has("unknown", "order", "want", "to", "until") and not after.has("near_miss", "nickname")
        is_a_joint = word.has("to", "onto", "for", "until", "revise") or (
            word.has("on") and ("list" in wish.tags or has_any(words[:index], "weekday"))
        )
        is_its_own = manner_of(wish) or has_any(words[:index], "not")  # "Thursday, not Friday, for the hood".
        if is_a_verb or not is_a_joint or (word.has("for") and is_its_own):
            continue
        if next(tries) == _MOST_JOINTS:
            break
        is_a_length = at(words, index + 2).has("unit", "a") or after.has("length")
        opens = word.language == "zh" and (index == 0 or at(words, index - 1).has("break", "pronoun"))  # 那到5点.
        is_an_end = (
            (word.has("until") and not wish.has("put_off"))
            or (opens and word.has("to"))
            or (wish.has("longer", "shorter", "to_an_end") and not is_a_length)
        )
        old = details_of(words[:index], scene)
        pointer = Pointer(instruments=old.instruments, when=old.when.but(minutes=None))
        rest = [word.meaning({"until" if is_an_end else "revise": True}), *words[index + 1 :]]
        new = details_of(rest, _speaking_of(pointer, own, scene) if pointer != Pointer() or wish.requests else scene)
        when = new.when
        has_a_stray = any(each.has("number") and not each.has("pronoun") for each in (*old.tokens, *new.tokens))
        describes_none = pointer.when != When() and not pointing.pointed_at(pointer, own, scene)
        resizes_nothing = wish.has("longer", "shorter") and not (when.start or when.end or when.minutes)
        if has_a_stray or describes_none or resizes_nothing or not (when != When() or new.instruments):
            continue
        if is_an_end and when.end and not pointer.when.has_day:  # "Until 3 tomorrow".
            pointer = pointer.model_copy(update={"when": When(**when.but(end=None, minutes=None).said)})
            when = When(end=when.end)
        is_total = when.minutes and is_a_length and not (wish.has("earlier", "later", "by") or new.has("extra", "more"))
        when = when if when.minutes or not wish.has("earlier", "later") else when.but(minutes=old.when.minutes)
        wish = wish.but(pointer=pointer, instruments=new.instruments, when=when).tagged(*["total"] * bool(is_total))
        return wish, (*old.tokens, *new.tokens)
    return None


def _speaking_of(pointer: Pointer, own: Collection[Held], scene: Scene) -> Scene:
    """ "The day before" counts from the booking that is to move, and not from earlier talk."""
    days = {scene.lab.day_of(each.slot.start) for each in pointing.pointed_at(pointer, own, scene)}
    subject = Subject(instruments=scene.subject.instruments, when=When(days=tuple(days) if len(days) == 1 else ()))
    return replace(scene, memory=scene.memory.model_copy(update={"subject": subject}))


def _sense_of(wish: Wish, words: Sequence[Token]) -> When:
    """Which of the clocks and lengths say what the booking becomes."""
    when, manner = wish.when, manner_of(wish)
    if wish.has("put_off") and not when.start:  # "Can it wait until 2?"
        return when.but(start=when.end, end=None)
    if wish.has("to_an_end") and not (when.start and when.end):
        return when.but(start=None, end=when.end or when.start)
    if when.start and when.end:  # "An hour earlier, 8 to 11".
        return when.but(minutes=None)
    if (
        manner in ("earlier", "later") and when.minutes and when.start and not wish.has("at_start")
    ):  # "So it starts at 3".
        return when.but(minutes=None)
    if (
        manner and when.minutes and wish.has("at_start") and not (when.start and manner == "longer")
    ):  # "But still finish at 3".
        return when.but(start=None, end=None, window=False, loose=False)
    is_put_there = wish.has("say") and not wish.has("learned")  # "Move it to before 3".
    is_done_by = when.window and not when.minutes and (manner == "shorter" or (when.is_a_deadline and not is_put_there))
    if (wish.has("ends") or is_done_by) and (clock := when.end or when.start):
        return when.but(start=None, end=clock, minutes=None, window=False, loose=False)
    if when.end and not (
        when.is_a_deadline or has_any(words, "until", "end_mark") or wish.has("longer", "shorter", "keep")
    ):
        return when.but(start=when.end, end=None)  # "Change it to 2pm".
    return when


def _is_anothers_day(wish: Wish, day: When, own: Collection[Held], scene: Scene) -> bool:
    """ "Saturday's should be 2 to 5" is about the request that is on Saturday, though the last was for Friday."""
    alike = wish.instruments or tuple(each.instrument for each in scene.dates_of(scene.memory.request))
    there = {each.request for each in pointing.pointed_at(Pointer(instruments=alike, when=day), own, scene)}
    hours = Pointer(when=When(start=wish.when.start, end=wish.when.end))  # With the same, only the day is corrected.
    is_the_last = scene.memory.request in there or pointing.pointed_at(
        hours, scene.dates_of(scene.memory.request), scene
    )
    return bool(there) and not is_the_last


def _without_a_joint(wish: Wish, own: Collection[Held], scene: Scene) -> Wish:
    """What fits a request describes it, and the rest is what it should become."""
    when = wish.when
    if manner_of(wish) and when.minutes and not (when.start or when.end):
        return wish.but(
            pointer=Pointer(instruments=wish.instruments, when=when.but(minutes=None)),
            instruments=(),
            when=When(minutes=when.minutes),
        )
    replaces_the_last = wish.has("instead") and scene.memory.last == "change" and not wish.has("mine")
    is_a_fix = wish.has("fix") and scene.memory.last != "news"
    day, times = when.only_day.but(stretch=when.stretch), when.without_day.but(stretch=None, day_follows=False)
    if (is_a_fix or replaces_the_last) and scene.memory.request and not wish.requests:
        if replaces_the_last or not (day.has_day and times.has_time and _is_anothers_day(wish, day, own, scene)):
            return wish
        wish = wish.doubting()
    if day != When() and pointing.pointed_at(pointer := Pointer(instruments=wish.instruments, when=day), own, scene):
        is_all_of_it = times != When() and pointing.pointed_at(Pointer(when=when), own, scene)
        return wish.but(pointer=pointer, instruments=(), when=When() if is_all_of_it else times)
    if (
        wish.instruments
        and day != When()
        and not pointing.pointed_at(Pointer(instruments=wish.instruments), own, scene)
        and pointing.pointed_at(Pointer(when=day), own, scene)
        and wish.has("sure")
    ):
        return wish.but(pointer=Pointer(when=day), when=times)  # "Put tomorrow's on the Leica".
    if wish.instruments and (
        pointing.pointed_at(Pointer(instruments=wish.instruments), own, scene)
        or not (wish.requests or (scene.memory.request and not wish.has("mine")))
    ):
        return wish.but(pointer=Pointer(instruments=wish.instruments), instruments=())
    return wish
