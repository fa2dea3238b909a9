"""The card that changes a rule, and word to the PI when the lab file changes it back."""

from datetime import timedelta
from decimal import Decimal

from bot.chat.features.lab_file.replies import listed
from bot.chat.features.rule_changes import intents
from bot.chat.wording import phrases
from bot.chat.wording.inert import Markup
from bot.chat.wording.messages import ChatFeature, Face, Message, Outcome
from bot.chat.wording.voice import Voice, lines
from ledger.cards.state import Card
from ledger.core.edits import Edit, EditOverridden, Limit
from ledger.operating.rule_changes import RulesChanged, RuleTerms


def in_words(voice: Voice, edit: Edit) -> Markup:
    if closure := edit.closure:
        why = voice("phrase.because", reason=closure.reason) if closure.reason else Markup()
        return voice("rule.reopen" if edit.removes else "rule.close", days=phrases.days(voice, closure), why=why)
    if edit.quota:
        return voice("rule.no_quota" if edit.removes else "rule.quota", quota=phrases.quota(voice, edit.quota))
    if edit.on and edit.limit == "exempt_from_closures":
        return voice(
            "rule.exempt" if edit.value else "rule.not_exempt", instrument=voice.lab.instrument_or_retired(edit.on)
        )
    if edit.on and edit.limit:
        values = {"value": _value(voice, edit.limit, edit.value), "was": _value(voice, edit.limit, edit.was)}
        instrument, limit = voice.lab.instrument_or_retired(edit.on), voice(f"rule.limit.{edit.limit}")
        return voice("rule.sets", instrument=instrument, limit=limit, **values)
    return voice("rule.instrument", instrument=edit.instrument)


def _all_in_words(voice: Voice, edits: tuple[Edit, ...]) -> Markup:
    closed = [each.closure for each in edits[1:] if each.closure]
    if (off := edits[0].closure) and edits[0].removes:  # Another closure may hold some of its days.
        closed += [it for it in voice.lab.closures if it != off and it.first <= off.last and off.first <= it.last]
    rest = [phrases.days(voice, each) for each in sorted(set(closed), key=lambda each: (each.first, each.last))]
    return voice.sentences(
        in_words(voice, edits[0]), voice("rule.stays_closed", days=voice.series(rest)) if rest else None
    )


def _value(voice: Voice, limit: Limit, value: Decimal | None) -> object:
    if value is None:
        return voice("rule.none")
    if limit == "rate":
        return phrases.money(voice, value, voice.lab.currency)
    return (
        voice("form.days", count=value)
        if limit == "horizon_days"
        else int(value) * intents.unit_of(limit) * timedelta(minutes=1)
    )


def face(voice: Voice, card: Card, terms: RuleTerms) -> Face:
    what, count = _all_in_words(voice, terms.edits), len(terms.affected)
    effect = voice("rule.card.affects", count=count) if count else voice("rule.card.affects_none")
    rate = voice("rule.card.from_now") if terms.edit.limit == "rate" else None
    return Face(
        voice("rule.card.question"),
        lines(what, rate or effect, listed(voice, terms.affected, most=60)),
        voice("rule.card.approved"),
        outcome=Outcome.INFO,
        gist=voice.sentences(what, rate or effect),
        small_print=phrases.terms_hash(voice, card),
    )


def changed(voice: Voice, result: RulesChanged) -> Message:
    told = voice("rule.told", count=result.affected) if result.affected else None
    return Message(voice.sentences(voice("rule.changed"), _all_in_words(voice, result.edits), told))


def overridden(voice: Voice, event: EditOverridden) -> Message:
    return Message(voice("rule.overridden", card=event.card, what=in_words(voice, event.edit)))


FEATURE = ChatFeature(
    replies={RulesChanged: changed, EditOverridden: overridden}, cards={RuleTerms.kind: face}, intents=intents.INTENTS
)
