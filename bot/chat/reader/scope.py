"""How far a message reaches: whom a group stands for, what it leaves out, and what its "all" covers."""

from collections.abc import Sequence
from datetime import timedelta
from itertools import pairwise, takewhile

from bot.chat.grammar.details import details_from
from bot.chat.grammar.intent import Doubt, Pointer, Wish
from bot.chat.grammar.message import is_of_substance
from bot.chat.grammar.said import Said
from bot.chat.grammar.times.calendar import first_of_each_weekday
from bot.chat.grammar.times.when import OPEN_END, When
from bot.chat.grammar.tokens import NOTHING, Token, at, has_any
from ledger.core.callers import Role

_DAY = timedelta(days=1)


def with_members(people: Sequence[str], tokens: Sequence[Token], said: Said) -> tuple[str, ...]:
    """Those, and the members of each group that stands for them. One with nobody in the lab is never everyone."""
    scene, found = said.message.scene, list(people)
    for name in (each["group"] for each in tokens if said.stands_for_people(each)):
        listed = [each.casefold() for group in filter(None, [scene.lab.group(name)]) for each in group.people]
        found += [each for each in listed if each in scene.people] or listed or [name]
    return tuple(dict.fromkeys(found))


def spared(said: Said) -> Pointer:
    return pointer_of(said.tokens_at(sorted(said.spared)), said)


def all_but(wish: Wish, said: Said) -> Wish:
    """In a list, "apart from the Zeiss" is every other instrument. An empty list of names would mean all of them."""
    scene, kept = said.message.scene, spared(said)
    instruments = [each.id for each in scene.lab.instruments]
    for name, whole in (("instruments", instruments), ("people", scene.people)):
        if left_out := getattr(kept, name):
            rest = tuple(each for each in getattr(wish, name) or whole if each not in left_out)
            wish = wish.but(**{name: rest}).tagged(*["unread_exception"] * (not rest))
    return wish.tagged(*["unread_exception"] * (kept.when != When() or bool(kept.requests)))


def pointer_of(tokens: Sequence[Token], said: Said) -> Pointer:
    kept = details_from(tokens, said.message.scene)
    people = with_members(kept.people, tokens, said)
    return Pointer(instruments=kept.instruments, when=kept.when, people=people, requests=kept.requests)


def has_an_unread_exception(said: Said) -> bool:
    """In "everyone except Anna", Anna must not be taken for the one who is meant."""
    tokens = [each for each in said.message.tokens if not each.has("the", "for", "on", "not")]
    for place, (word, name) in enumerate(pairwise(tokens)):
        follows_all = word.has("but") and has_any(tokens[:place], "everything", "title", "group")
        excepts = follows_all or (word.has("excepting") and not word.has("order"))
        is_a_subject = at(tokens, place + 2).has("statement", "want") and not tokens[0].has("everything", "title")
        is_taken = name.has("group") or said.takes(name) or name in said.borrowed()
        if excepts and name.has("person", "instrument", "group") and is_taken and not is_a_subject:
            return True
    return False


def has_an_unread_description(said: Said) -> bool:
    """ "The duplicate" and "the one with the mouse brains" need not be the request that was last spoken of."""
    clause = said.clause_of(next((each for each in said.message.tokens if each.start == said.start), NOTHING))
    head = list(takewhile(lambda each: not each.has("for", "because", "to", "until", "by", "it"), clause))
    is_a_phrase = any(
        each.has("the", "my", "possessive") or (each.has("pronoun") and each.language == "zh") for each in head
    )
    return is_a_phrase and any(is_of_substance(each) and not (said.covers(each) or said.takes(each)) for each in head)


def with_its_reach(wish: Wish, said: Said, left: Sequence[Token]) -> Wish:
    """ "All" reaches no further than was said. "On Monday" is one day, and words that narrow it must be read."""
    when, is_at_desk = wish.pointer.when, said.message.scene.role is Role.DESK
    if any(map(said.stands_for_people, said.core)):  # Who is in a group is easily forgotten.
        wish = wish.doubting(Doubt.SLIGHT)
    if wish.has("several") and wish.pointer != Pointer() and not has_any(said.core, "pronoun"):  # Not "one of".
        wish = wish.tagged("all")
    if not wish.has("all") or wish.has("series") or wish.requests:
        return wish
    if when.weekday_only and (is_at_desk or has_any(left, "on")) and not has_any(said.core, "repeat"):
        when = when.but(days=tuple(first_of_each_weekday(when.days)), weekday_only=False)
    is_a_period = len(when.days) == 1 and bool(when.part or (when.start and when.end))
    wish = wish.pointing_at(when=when, touching=is_at_desk and is_a_period)
    of_time = (
        each
        for each in left
        if each.has("ordinal", "unit", "month", "repeat", *["before", "after"] * (not wish.has("open_ended")))
    )
    tails = [said.tokens_at(each) for each in said.tails]
    describes = any(has_any(each, "booking") or each[0].has("from", "of", "in", "on") for each in tails)
    inside = (one for one, two in pairwise(left) if two.has("instrument", "booking") and is_of_substance(one))
    describes |= any(not (said.covers(each) or each.has("group")) for each in inside)  # "The duplicate requests".
    is_unread = describes or when.overnight or any(not said.covers(each) for each in of_time)
    return wish.tagged("unread_scope") if is_unread and is_at_desk else wish


def with_its_open_end(wish: Wish, said: Said, *, lists: bool) -> Wish:
    """In a list, and with "all", "after Wednesday" and "until Friday" are all the days on one side."""
    scene, core = said.message.scene, said.core
    places = [place for place, each in enumerate(core) if each.has("day")]
    is_about_many = lists or (wish.has("all", "several") and (scene.role is Role.DESK or not wish.has("series")))
    is_one_day = bool(places) and places[-1] - places[0] < len(places) < 3  # Also "Friday 8 January".
    if not (is_one_day and wish.when.bounds and is_about_many) or wish.requests or wish.when.has_time:
        return wish
    before, place, (first, last) = at(core, places[0] - 1), places[-1], wish.when.bounds
    if before.has("after"):
        days = last + _DAY, last + OPEN_END
    elif at(core, place + 1).has("afterwards") or (
        before.has("from") and core[place + 1 :] == core[-1:] and core[-1].has("on")
    ):
        days = first, first + OPEN_END
    elif before.has("before", "until") or (before.has("to") and " " in before.text):  # "Up to".
        days = scene.today, (first - _DAY if before.has("before") and not before.has("by") else last)
    else:
        return wish
    wish = wish.but(when=When(stretch=days), tags=wish.tags - {"onwards", "up_to", "after"}).tagged("open_ended")
    return wish if lists or scene.role is Role.DESK else wish.doubting(Doubt.SLIGHT)  # No card shows what would go.
