"""The owner's cards: deciding a topic, and naming its reviewers."""

from bot.chat.features.hub import phrases
from bot.chat.features.hub.phrases import everyone, ref, who
from bot.chat.wording.inert import Markup, exact
from bot.chat.wording.messages import Face
from bot.chat.wording.phrases import terms_hash
from bot.chat.wording.voice import Voice, lines
from ledger.cards.state import Card
from ledger.hub.gate import changes_asked, opponents
from ledger.hub.tools.deciding import DecisionCard, question_hash
from ledger.hub.tools.supervision import ReviewerTerms
from ledger.hub.values import Note

_MOST_WARNINGS = 5


def decision(voice: Voice, card: Card, view: DecisionCard) -> Face:
    terms, own = view.terms, view.authors_evidence
    topic, made, name = terms.topic, terms.topic.proposal, ref(voice, terms.project, terms.topic.id)
    missing = [each for each in terms.required if each not in terms.approved]
    approvals = "hub.card.approvals" if missing else "hub.card.all_approvals"
    what = "drop" if not terms.adopt else "adopt" if made else "close"
    hashed = phrases.short(made.hash if made else question_hash(terms.project, topic))
    changes = changes_asked(topic)
    opposed = opponents(topic)
    against_it = voice("hub.card.opposed", who=everyone(voice, opposed)) if opposed else None
    facts = [
        voice("hub.card.topic", project=terms.project, title=phrases.gist(topic.title)),
        voice("hub.card.revision", revision=made.revision, who=who(voice, made.author), hash=hashed)
        if made
        else voice("hub.card.no_proposal", hash=hashed),
        phrases.way_back(voice, topic, irreversible=terms.irreversible is not False),
        voice(approvals, approved=everyone(voice, terms.approved), missing=everyone(voice, missing)) if made else None,
        against_it,
        *(_warning(voice, each) for each in view.warnings[-_MOST_WARNINGS:]),
    ]
    # The proposal comes before all else that can be long, and so is never the part that does not fit.
    rest = [
        phrases.criteria(voice, topic),
        *phrases.objections(voice, topic),
        voice("phrase.reason", reason=terms.why) if terms.why else None,
        voice("hub.card.whole_title", title=exact(topic.title)) if phrases.gist(topic.title) != topic.title else None,
    ]
    effect = voice(f"hub.card.effect.{terms.basis if terms.adopt else 'drop'}") if card.state == "open" else None
    against = [voice.bullets(rest, most=100), *(phrases.review(voice, each) for each in changes)]
    shown = phrases.fitted(voice, effect, voice.bullets(facts), phrases.passage(made.text if made else None), *against)
    evidence = phrases.fitted(
        voice,
        *(phrases.review(voice, each) for each in topic.reviews if each.verdict == "approve"),
        lines(voice("hub.card.own_evidence"), voice.bullets(phrases.evidence(voice, own))) if own else None,
        after=shown,
    )
    gist = lines(
        effect,
        voice("hub.card.topic", project=terms.project, title=phrases.gist(topic.title)),
        against_it,
    )
    about = {"project": terms.project, "topic": topic.id}
    later = voice("hub.card.later", topic=name)
    question, approved = voice(f"hub.card.{what}", topic=name), voice("hub.card.decided", topic=name)
    return Face(question, shown, approved, later, more_props=about, gist=gist, small_print=evidence)


def _warning(voice: Voice, note: Note) -> Markup:
    by, text = note.author and who(voice, note.author), note.text and phrases.gist(note.text)
    return voice(f"hub.card.warning.{note.outcome or 'marked'}", who=by, id=note.id, text=text)


def reviewers(voice: Voice, card: Card, terms: ReviewerTerms) -> Face:
    name = ref(voice, terms.project, terms.topic)
    facts = [
        voice("hub.card.topic", project=terms.project, title=terms.title),
        voice("hub.card.reviewers", new=everyone(voice, terms.reviewers), old=everyone(voice, terms.instead_of)),
    ]
    return Face(
        voice("hub.card.name", topic=name),
        lines(voice("hub.card.effect.reviewers"), voice.bullets(facts)),
        voice("hub.card.named", topic=name),
        more_props={"project": terms.project, "topic": terms.topic},
        gist=voice("hub.card.effect.reviewers"),
        small_print=terms_hash(voice, card),
    )
