"""Asking for several instruments, one after another. The reader finds the steps; this settles their times."""

from bot.chat.grammar.intent import TIME, Intent, Outcome, Pointer, Question, Wish, one_or_a_pool
from bot.chat.grammar.reading import Say, Scene
from bot.chat.grammar.times.placing import Unsettled
from bot.chat.grammar.times.slots import clock_at, slot_to_book
from bot.chat.grammar.times.when import When
from ledger.booking.experiments import ProposeExperiment, Step


def _experiment(wish: Wish, scene: Scene) -> Outcome:
    """A step with no day is on that of the step before, and one with no start begins as that ends."""
    dated = [each for each in (wish.when, *(step.when for step in wish.steps)) if each.days]
    before = dated[0].only_day if dated else When()
    steps: list[Step] = []
    for place, step in enumerate(wish.steps):
        when = step.when if step.when.has_day else step.when.on_day_of(before)
        when = when if when.start or when.moment or step.when.has_day else when.but(start=before.start)
        steps.append(_settled(wish, place, step.model_copy(update={"when": when}), scene))
        before = When(days=(scene.lab.day_of(steps[-1].end),), start=clock_at(steps[-1].end, scene))
    return ProposeExperiment(steps=tuple(steps), purpose=wish.note, account=wish.account) if steps else None


def _settled(wish: Wish, place: int, step: Pointer, scene: Scene) -> Step:
    def with_this(**change: object) -> Wish:
        return wish.but(steps=(*wish.steps[:place], step.model_copy(update=change), *wish.steps[place + 1 :]))

    try:
        instrument, name = one_or_a_pool(Wish(intent=wish.intent, instruments=step.instruments), scene)
    except Question as question:
        choices = [with_this(instruments=each.instruments) for each in question.choices]
        raise Question(question.about, question.say, choices) from None
    try:
        settled = slot_to_book(step.when, instrument, scene)
        if not settled.minutes:
            return Step(instrument=name, start=settled.slot.start, end=settled.slot.end)
    except Unsettled as gap:
        if gap.choices or gap.about == "day":
            raise Question(gap.about, gap.say, [with_this(when=each) for each in gap.choices]) from None
    raise Question("meaning", Say("ask.step_times", {"instrument": instrument}))


INTENTS = (Intent("experiment", _experiment, (ProposeExperiment,), ("instrument", *TIME), "booking"),)
