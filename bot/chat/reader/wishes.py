"""From a sentence that fits a message to a wish, with what its remarks and the last message add."""

from itertools import pairwise

from bot.chat.grammar.details import Details, details_from
from bot.chat.grammar.intent import Doubt, Intent, Pointer, Wish
from bot.chat.grammar.leaning import is_sure
from bot.chat.grammar.message import is_of_substance
from bot.chat.grammar.said import Said
from bot.chat.grammar.times.repeats import ENDS, Repeat, repeat_in
from bot.chat.grammar.times.when import Day, When
from bot.chat.grammar.tokens import has_any, values
from bot.chat.reader import scope
from bot.chat.reader.doubts import doubt_of
from bot.chat.reader.going_on import with_that_day, with_the_last
from ledger.core.callers import Role


def wish_from(said: Said, intent: Intent) -> Wish:
    scene = said.message.scene
    details = details_from(said.core, scene)
    wish = _plainly(said, intent, details)
    left = details.tokens
    if not details.when.has_day and details.has("impossible"):
        wish = wish.tagged("impossible")
    if intent.dated or (intent.name == "book" and _repeats(said, details)):
        dates, rest = repeat_in(said.words, scene)
        wish, left, details = wish.but(dates=Repeat.model_validate(dates)), rest.tokens, rest
        wish = wish.but(intent="series") if intent.name == "book" else wish
        wish = wish.but(when=rest.when) if wish.intent in ("series", "more_dates") or wish.has("repeats") else wish
    wish = with_the_last(_with_borrowed(wish, said, intent), said, intent)
    wish = with_that_day(wish, said) if "day" in intent.takes and intent.name != "move" else wish
    wish = scope.with_its_open_end(wish, said, lists=intent.lists) if intent.points or intent.lists else wish
    if wish.has("but") and intent.lists:
        wish = scope.all_but(wish, said)
    if intent.points:
        when = wish.when.but(loose=False)  # "Any more" and "sometime" describe no request.
        wish = wish.but(pointer=Pointer(instruments=wish.instruments, when=when, people=wish.people))
        wish = wish.but(instruments=(), when=When(), people=(), spared=scope.spared(said))
        wish = scope.with_its_reach(wish, said, left)
        wish = wish.tagged(*["whose"] * (scene.role is Role.DESK and has_any(said.message.words, "one_person")))
    if not (wish.has("but") or intent.points) and scope.has_an_unread_exception(said):
        wish = wish.tagged("unread_exception")
    if wish.has("same_account") and not wish.account:
        wish = wish.but(account=scene.account) if scene.account else wish.doubting()
    if (intent.points or intent.name in ("undo", "give", "move")) and _names_entered_use(wish, said):
        wish = wish.doubting(Doubt.DENIED)
    wish, gathered = intent.gather(wish, said) if intent.gather else (wish, None)
    clashes = details.clash and gathered is None
    return wish.doubting(Doubt.UNSURE if clashes else Doubt.NONE).doubting(
        doubt_of(said, left if gathered is None else gathered, wish)
    )


def _names_entered_use(wish: Wish, said: Said) -> bool:
    """ "Cancel U1" is about no request, least of all the last one."""
    entered = (each.request.casefold() for each in said.message.scene.others if each.request.startswith("U"))
    return not wish.requests and any(each in said.message.text.casefold() for each in entered)


def _repeats(said: Said, details: Details) -> bool:
    """Also "Tuesday 2-3 for eight weeks", which has no word such as "every"."""
    words = said.words
    weeks = any(one.has("number") and two.senses.get("unit") == "week" for one, two in pairwise(words))
    for_weeks = weeks and has_any(words, "for") and has_any(words, "weekday") and details.when.end is not None
    of_the_month = any(two.senses.get("unit") == "month" and one.has("the") for one, two in pairwise(words))
    of_the_month |= sum(each.has("month") for each in words) > 1
    is_monthly = of_the_month and any(one.has("ordinal", "last") and two.has("weekday") for one, two in pairwise(words))
    return details.has("repeat") or is_monthly or (for_weeks and not has_any(words, "in", "from_now"))


def _plainly(said: Said, intent: Intent, details: Details) -> Wish:
    tokens, which = details.tokens, said.message.fit_of("unclear_which").tags
    is_one_of = any(one.has("pronoun") and two.has("of") for one, two in pairwise(tokens)) and not has_any(
        tokens, "all", "both"
    )
    is_a_list = (has_any(tokens, "plural") and not is_one_of) or (
        len(values(tokens, "instrument")) > 1 and not has_any(tokens, "or")
    )
    is_a_list |= any(one.has("both", "all") and two.has("instrument") for one, two in pairwise(tokens))
    groups = list(dict.fromkeys(values(said.message.tokens, "group")))
    return Wish(
        intent=intent.name,
        tags=frozenset(
            said.fit.tags
            | {
                tag
                for tag, holds in (
                    ("list", is_a_list),
                    ("cued", said.fit.is_cued),
                    ("sure", is_sure(said.message, said.fit)),
                    ("labelled", said.message.purpose),
                    ("question", said.is_a_question),
                    (
                        "either_day",
                        any(len(it["day"].dates) > 1 and not it.has("both") for it in tokens if it.has("day")),
                    ),
                    ("done_by", has_any(said.message.words, "done_by")),
                    ("runs_on", said.reason_runs_on),
                    ("not_the_last", "other" in which),
                    ("unclear_which", "several" in which or scope.has_an_unread_description(said)),
                )
                if holds
            }
        ),
        instruments=details.instruments,
        near_misses=tuple(dict.fromkeys(each for near in values(tokens, "near_miss") for each in near)),
        requests=details.requests,
        ids=tuple(token["id"] for token in tokens if token.has("id") and said.takes(token)),
        people=scope.with_members(details.people, tokens, said) if "person" in intent.takes else (),
        when=details.when,
        minutes={name: said.named(name)["length"] for name in said.fit.named if said.named(name).has("length")},
        note=said.note,
        account=said.message.account,
        group=groups[0] if groups else None,
        more_groups=tuple(each for each in groups[1:] if each in values(said.core, "group")),
    )


def _with_borrowed(wish: Wish, said: Said, intent: Intent) -> Wish:
    """ "My cells are ready on Thursday, so can I have the confocal from 2 to 5?" """
    is_a_series = wish.intent == "series" or wish.has("repeats")
    if (not (tokens := said.borrowed()) and not is_a_series) or intent.name in ("mine", "reminders", "undo"):
        return wish
    scene = said.message.scene
    is_clear = len({each.request for each in scene.held if each.username in wish.people and not each.booked}) == 1
    # In "I never asked for the HPLC, get rid of it", "it" is hardly the last request, which is for another.
    named = details_from(tokens, scene).instruments if scene.role is Role.PROPOSER else ()
    own_there = {each.request for each in scene.held if each.instrument in named}
    is_the_last = scene.memory.request in own_there if own_there else scene.memory.request
    days = details_from([each for each in tokens if each.has("day", "part")], scene).when
    if intent.points and ((is_clear and intent.topic == "requests") or (is_the_last and has_any(said.core, "pronoun"))):
        return wish if is_clear else wish.but(hint=days)  # "Decline it, he should try the XRD first".
    own, is_their_own, lent = wish, intent.points and scene.role is Role.PROPOSER, details_from(tokens, scene)
    wish = wish.but(
        instruments=wish.instruments or (() if wish.requests or wish.ids else lent.instruments),
        requests=wish.requests or lent.requests,
        ids=wish.ids or tuple(values(tokens, "id")),
        people=wish.people or (() if wish.requests or is_their_own else lent.people),
    )
    if intent.name == "free" and wish.people and not wish.instruments:
        return wish  # "Today is his last day. What has he still got?"
    if intent.points or intent.name == "move":
        is_described_there = bool(wish.instruments or wish.people) and not (own.instruments or own.people)
        return wish.but(hint=days).doubting(Doubt.UNSURE if is_described_there and intent.points else Doubt.NONE)
    if intent.dated or wish.intent == "series":
        lent_words = [
            word
            for word in said.message.words
            if any(each[0].start <= word.start < each[-1].end for each in map(said.tokens_at, said.remarks))
        ]
        dates = repeat_in(lent_words, scene)[0]
        if is_a_series:
            ends = {
                name: dates[name]
                for name in (*ENDS, "first", "during")
                if name in dates
                and not any(
                    getattr(wish.dates, each) for each in (ENDS if name in ENDS else ("first", "during", "day"))
                )
            }
            wish = _without_its_excuse(wish.with_dates(**ends), said)
            return _without_days_away(wish, Repeat.model_validate(dates), has_any(lent_words, "negation"))
        if wish.dates.endless or wish.dates.last or intent.topic == "training":
            return wish
        if wish.dates == Repeat(span=wish.dates.span):  # "They fumigate on Monday, so close for a day".
            wish = wish.but(dates=Repeat.model_validate(dates | wish.dates.model_dump(exclude_defaults=True)))
        return wish.but(when=lent.when.updated(wish.when) if wish.when != When() else lent.when)
    if wish.instruments != own.instruments and has_any(said.core, "device"):  # "The sorter, I have flow samples".
        wish = wish.doubting()
    remarks = [each for remark in said.remarks for each in said.tokens_at(remark)]
    comes_first = tokens[0].start < said.start
    has_a_clock = wish.when.start or wish.when.moment
    if lent.when.days and len(values(tokens, "day")) == 1 and not wish.when.has_day:
        wish = wish.but(when=days.but(part=None if has_a_clock else days.part).but(**wish.when.said))
        wish = wish if comes_first else wish.doubting()
    if lent.when.minutes and not (wish.when.minutes or wish.when.end):
        its_clause = said.clause_of(next(each for each in tokens if each.has("length")))
        is_plain = sum(map(is_of_substance, its_clause)) == 1 and has_any(its_clause, "aside")  # 跑两个小时.
        is_plain |= wish.has("sure") and not has_any(its_clause, "number", "count", "counted", "unsure", "every")
        wish = wish.but(when=wish.when.but(minutes=lent.when.minutes)).doubting(
            Doubt.NONE if is_plain else Doubt.UNSURE
        )
    if (
        lent.when.start
        and lent.when.end
        and not has_a_clock
        and (intent.name == "wait" or not has_any(remarks, "landmark", "remark", "negation"))
    ):
        wish = wish.but(when=wish.when.but(start=lent.when.start, end=lent.when.end))
        wish = (
            wish if intent.name == "wait" or wish.has("sure") else wish.doubting()
        )  # "It is taken 9-11, so put me on the waitlist".
    return wish


def _without_its_excuse(wish: Wish, said: Said) -> Wish:
    """In "…, except the 21st, I'm at a conference", the remark is no purpose."""
    message = said.message
    exception = next((each.start for each in message.words if each.has("excepting")), None)
    is_after = exception is not None and wish.note and message.text.find(wish.note.raw) > exception
    is_a_clause = not said.tails and not any(said.is_opened(each) for each in said.remarks)
    return wish.but(note=None) if is_after and is_a_clause and not wish.has("labelled") else wish


def _without_days_away(wish: Wish, lent: Repeat, denies: bool) -> Wish:
    """ "Except 4 February, when I am away" must not be lost in the remark."""
    named = (lent.day,) if lent.day else tuple(Day(dates=(each,), number_only=True) for each in lent.dates)
    skipped = lent.skipped or named * denies
    wish = wish.with_dates(
        skipped=(*wish.dates.skipped, *skipped), aside=wish.dates.aside or (None if skipped else lent.day)
    )
    return wish.doubting() if skipped and not lent.skipped else wish
