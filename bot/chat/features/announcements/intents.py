"""An approver's word to those who are booked. No word of the text counts as part of the order."""

from collections.abc import Sequence
from datetime import timedelta

from bot.chat.grammar.details import details_from
from bot.chat.grammar.intent import TIME, Checked, Intent, Outcome, Question, Wish, instruments, one_or_a_pool
from bot.chat.grammar.reading import Say, Scene
from bot.chat.grammar.said import Said
from bot.chat.grammar.times.slots import period_to_show
from bot.chat.grammar.times.when import When
from bot.chat.grammar.tokens import Token, at
from ledger.booking.announcements import WriteToBooked
from ledger.core.values import UserText

_ALL_TO_COME = timedelta(days=366)


def _gather(wish: Wish, said: Said) -> tuple[Wish, Sequence[Token]]:
    message, first = said.message, min(said.message.tokens_in(said.fit.places), default=0)
    marks = [index + 1 for index, each in enumerate(message.tokens) if index > first and each.text == ":"]
    marks += [index for index, each in enumerate(message.tokens) if index > first and each.has("quoted")]
    joints = [each for each in (message.after("announce", "that"), *marks) if each]
    clause_end = next((each[-1] + 1 for each in message.clauses if first in each), 0)
    stop = min(joints, default=clause_end)
    order, start = details_from(message.tokens[:stop], message.scene), at(message.tokens, stop).start
    text = message.whole[start:].strip(' :：,，"“”') if start >= 0 else ""
    wish = wish.but(instruments=order.instruments, when=order.when, note=UserText(text) if text else None)
    return wish.tagged(*["set_apart"] * bool(joints), *["list"] * (len(order.instruments) > 1)), message.tokens[:first]


def _announce(wish: Wish, scene: Scene) -> Outcome:
    pools = {each.pool for each in scene.lab.instruments if each.id in wish.instruments}
    is_a_pool = len(pools) == 1 and len(scene.lab.pool(*pools)) == len(wish.instruments)
    meant, when = [one_or_a_pool(wish.tagged("one_of"), scene)[1]] if is_a_pool else instruments(wish, scene), wish.when
    when = when if when.has_day or when.has_time else When(stretch=(scene.today, scene.today + _ALL_TO_COME))
    when = When(stretch=(when.days[0], when.days[-1])) if len(when.days) > 1 and not when.weekday_only else when
    during = scene.lab.days(*when.stretch) if when.stretch else period_to_show(when, None, scene)
    if wish.note is None:
        raise Question("reason", Say("ask.what_to_write"), wish=wish.tagged("set_apart"))
    actions = [WriteToBooked(instrument=each, start=during.start, end=during.end, text=wish.note) for each in meant]
    return actions if wish.has("set_apart") or len(actions) > 1 else Checked(actions[0])


INTENTS = (
    Intent("announce", _announce, (WriteToBooked,), ("instrument", *TIME), "people", explains=True, gather=_gather),
)
