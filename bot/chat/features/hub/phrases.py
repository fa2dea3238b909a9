"""The pieces from which posts about topics are made. Whatever an agent or a person wrote is quoted, and inert."""

from collections.abc import Iterable, Iterator, Sequence

from bot.chat.wording.inert import Markup, block, cut, exact
from bot.chat.wording.phrases import HASH_DIGITS
from bot.chat.wording.voice import Voice, lines
from ledger.core.values import Holder, UserText
from ledger.hub.gate import changes_asked, opponents
from ledger.hub.tools.memory import EntryView
from ledger.hub.values import Absence, Evidence, Finding, Note, Party, Proposal, Review, Topic
from ledger.hub.views import MessageView, TopicView

_ROOM_IN_A_POST = 15_000
_LONGEST_OUTPUT = 560
_MOST_LINES = 60
_GIST = 160


def who(voice: Voice, party: Party, *, notify: bool = False) -> Markup:
    name = UserText(party.name)
    return voice.name(Holder(user=party.user, name=name), notify=notify) if party.user else voice.render(name)


def everyone(voice: Voice, parties: Iterable[Party]) -> Markup:
    return voice.series([who(voice, each) for each in parties]) or voice("hub.nobody")


def ref(voice: Voice, project: str, name: str) -> Markup:
    """An id as its reader would type it at the desk."""
    several = voice.reader is not None and sum(each.owner.user == voice.reader for each in voice.view.projects) > 1
    return Markup(f"{project}/{name}" if several else name)


def channel_of(voice: Voice, project: str) -> Markup:
    return Markup(voice.view.project(project).channel_name or project)


def short(digest: str) -> Markup:
    return Markup(digest[:HASH_DIGITS])


def gist(text: UserText) -> UserText:
    first = text.raw.strip().partition("\n")[0][:_GIST]
    return UserText(first if first == text.raw.strip() else first + "…")


def passage(text: UserText | None) -> Markup | None:
    """The whole of a text. Prose is quoted, so that it wraps; whatever would lose something by that is fenced."""
    if text is None:
        return None
    written = text.raw.strip("\n").split("\n")
    is_prose = len(written) <= _MOST_LINES and all(exact(UserText(line)) == f"`{line}`" for line in written)
    return Markup("".join(f"> `{line}`\n" for line in written)) if is_prose else block(text)


def fitted(voice: Voice, *parts: Markup | None, after: str = "") -> Markup:
    """Leaves room for what a card adds, and says so if anything had to go."""
    whole, room = lines(*parts), max(0, _ROOM_IN_A_POST - len(after))
    if len(whole) <= room:
        return whole
    return lines(cut(whole, room), voice("hub.cut"))


def evidence(voice: Voice, given: Sequence[Evidence]) -> Iterator[Markup]:
    for each in given:
        output = each.output.raw if each.output else ""
        end = output if len(output) <= _LONGEST_OUTPUT else "…" + output[-_LONGEST_OUTPUT:]
        texts = {"checked": exact(each.checked), "reference": exact(each.reference), "output": exact(UserText(end))}
        what = voice(f"hub.evidence.{each.kind}", status=each.exit_status or 0, **texts)
        label = "claim" if each.found is None else "found" if each.found else "not_found"
        yield voice.sentences(
            voice(f"hub.evidence.{label}", what=what),
            voice("hub.evidence.meant_to_fail") if each.meant_to_fail else None,
        )


def findings(voice: Voice, found: Sequence[Finding]) -> Iterator[Markup]:
    # The priorities happen to be in alphabetical order.
    return (
        voice(f"hub.finding.{each.priority}", text=exact(each.text)) for each in sorted(found, key=lambda f: f.priority)
    )


def review(voice: Voice, given: Review) -> Markup:
    vouches = voice("hub.undo.works") if given.undo_works else None
    details = voice.bullets([*findings(voice, given.findings), *evidence(voice, given.evidence), vouches])
    return lines(voice(f"hub.review.{given.verdict}", who=who(voice, given.by), id=given.message), details)


def checks(voice: Voice, note: Note) -> Iterator[Markup]:
    """What others have made of a result."""
    if checked := note.verification:
        headline = voice(f"hub.checked.{note.status}", who=who(voice, checked.by), when=checked.at)
        yield lines(headline, voice.bullets(evidence(voice, checked.evidence)))
    for each in note.disputes or ():
        yield lines(
            voice("hub.disputed", who=who(voice, each.by), why=exact(each.why)),
            voice.bullets(evidence(voice, each.evidence)),
        )


def absence(voice: Voice, away: Absence | None) -> Markup:
    if away is None:
        return voice("hub.absence.none")
    why = voice(f"hub.absence.{away.why}", since=away.since)
    return voice("hub.absence.until", why=why, until=away.until) if away.until else why


def way_back(voice: Voice, topic: Topic, *, irreversible: bool) -> Markup | None:
    if topic.marked_irreversible_by:
        return voice("hub.undo.marked", who=who(voice, topic.marked_irreversible_by))
    if topic.proposal is None:
        return None
    undo = topic.proposal.undo
    return (
        voice("hub.undo.unproven" if irreversible else "hub.undo.how", how=exact(undo))
        if undo
        else voice("hub.undo.none")
    )


def criteria(voice: Voice, topic: Topic) -> Markup | None:
    return (
        voice("hub.criteria", all=voice.series([*map(exact, topic.criteria)], between="semicolon"))
        if topic.criteria
        else None
    )


def objections(voice: Voice, topic: Topic) -> Iterator[Markup]:
    for key, raised in (("open", topic.objections), ("overruled", topic.overruled)):
        yield from (
            voice(f"hub.objection.{key}", id=each.id, who=who(voice, each.by), why=exact(each.why)) for each in raised
        )
    if topic.declined_in:
        yield voice("hub.kept" if topic.declined_in == topic.id else "hub.kept_from", id=topic.declined_in)


def resolution(voice: Voice, topic: Topic) -> Markup:
    ended = topic.resolution
    assert ended is not None
    missing = [each for each in ended.required if each not in ended.approved]
    key = "dropped" if not ended.adopted else ended.basis if ended.revision else "unproposed"
    people = {"who": who(voice, ended.by), "approved": everyone(voice, ended.approved)}
    fields = {"revision": ended.revision, "hash": short(ended.hash), "missing": everyone(voice, missing)}
    opposed = dict.fromkeys((*opponents(topic), *(each.by for each in topic.overruled)))
    dissent = voice("hub.resolved.against", who=everyone(voice, opposed)) if opposed and ended.adopted else None
    return voice.sentences(voice(f"hub.resolved.{key}", **people, **fields), dissent)


def _unresolved(voice: Voice, view: TopicView) -> Markup:
    declined = voice("hub.declined") if view.topic.owners_card == "declined" else None
    return voice.sentences(declined, voice(f"hub.state.{view.standing.state}"))


def state(voice: Voice, view: TopicView) -> Markup:
    """Where it stands, and who or what it waits for."""
    topic, found = view.topic, view.standing
    needs = [
        voice(
            f"hub.needs.{need}",
            who=everyone(voice, dict.fromkeys((*found.awaited, *found.unavailable))),
            ids=voice.series([each.id for each in topic.objections]),
        )
        for need in found.waits_for
    ]
    headline = resolution(voice, topic) if topic.resolution else _unresolved(voice, view)
    waits = voice("hub.waits", needs=voice.series(needs, between="semicolon")) if needs else None
    opposed = voice("hub.opposed", who=everyone(voice, found.asking_for_changes)) if found.asking_for_changes else None
    went = voice(f"hub.went.{topic.setback or 'verified'}") if topic.setback or topic.result_verified else None
    went = (
        voice("hub.went.second_try", id=topic.failed_before) if topic.result_verified and topic.failed_before else went
    )
    return voice.sentences(went if topic.setback else None, headline, opposed, waits, None if topic.setback else went)


def overview(voice: Voice, view: TopicView) -> Markup:
    """A topic's first post."""
    topic, made = view.topic, view.topic.proposal
    facts = [
        _proposal(voice, made) if made else None,
        way_back(voice, topic, irreversible=view.standing.irreversible),
        criteria(voice, topic),
        voice("hub.reviewers", all=voice.series([*_reviewers(voice, view)], between="semicolon")) if made else None,
        *objections(voice, topic),
        voice("hub.period", ends=topic.period_ends) if made and not topic.resolution else None,
    ]
    heading = voice("hub.heading", topic=topic.id, who=who(voice, topic.opened_by))
    return fitted(voice, heading, passage(topic.title), state(voice, view), voice.bullets(facts))


def _proposal(voice: Voice, made: Proposal) -> Markup:
    facts = {"revision": made.revision, "who": who(voice, made.author), "hash": short(made.hash)}
    return voice("hub.proposal", text=gist(made.text), **facts)


def _reviewers(voice: Voice, view: TopicView) -> Iterator[Markup]:
    found, participants = view.standing, view.participants
    reviews = {each.by.key: each for each in view.topic.reviews}
    for each in found.required:
        if each in found.approved:
            did = voice("hub.did.approve")
        elif each in found.asking_for_changes or (each.key in reviews and reviews[each.key].verdict == "changes"):
            did = voice("hub.did.changes")
        else:
            did = absence(voice, participants.absence(each)) if each in found.unavailable else voice("hub.did.nothing")
        yield voice("hub.reviewer", who=who(voice, each), did=did)
    for key, extra in reviews.items():
        if all(each.key != key for each in found.required):
            yield voice("hub.volunteer", who=who(voice, extra.by), did=voice(f"hub.did.{extra.verdict}"))


def message(voice: Voice, view: MessageView, asker: Markup | None = None) -> Markup:
    """One entry of a timeline."""
    note = view.message
    fields = {"revision": note.revision, "hash": short(note.hash or ""), "id": note.reply_to, "ends": note.period_ends}
    author = who(voice, note.author) if note.author else None
    if view.resolved:
        what = resolution(voice, view.resolved)
    elif note.happened:
        what = voice(f"hub.happened.{note.happened}", who=author, **fields)
    else:
        what = voice(f"hub.kind.{note.verdict or note.outcome or note.kind}", who=author, **fields)
    answers = note.reply_to if note.kind in ("request", "result", "proposal", "comment") else None
    heading = voice.sentences(
        voice("hub.entry", id=note.id, what=what),
        voice("hub.answers", id=answers) if answers else None,
        asker,
        voice("hub.private", who=everyone(voice, note.audience)) if note.audience else None,
        voice("hub.owner_only") if note.private and not note.audience else None,
    )
    undo = voice("hub.undo.claimed", how=exact(note.undo)) if note.undo else voice("hub.undo.none")
    details = [
        undo if note.kind == "proposal" else None,
        voice("hub.undo.works") if note.undo_works else None,
        *findings(voice, note.findings),
    ]
    states = [
        voice("hub.reviewer", who=UserText(each.recipient), did=voice(f"hub.progress.{each.state}"))
        for each in view.deliveries
    ]
    return fitted(
        voice,
        heading,
        voice(f"hub.status.{note.status}") if note.status in ("claimed", "answer", "disputed") else None,
        voice("hub.claim.done" if note.claim.done else "hub.claim.open", who=who(voice, note.claim.by))
        if note.claim
        else None,
        voice("hub.delivery", all=voice.series(states, between="semicolon")) if states else None,
        passage(note.text),
        voice.bullets([*details, *evidence(voice, note.evidence)]),
        *checks(voice, note),
    )


def concern(voice: Voice, view: TopicView) -> Markup:
    """Why a topic needs its owner, and what they can say."""
    topic, found = view.topic, view.standing
    away = (
        voice("hub.reviewer", who=who(voice, each), did=absence(voice, view.participants.absence(each)))
        for each in found.unavailable
    )
    blocking = [each.id for each in topic.objections] + [each.message for each in changes_asked(topic)]
    key = "unproposed" if topic.proposal is None and found.needs_owner == "idle" else found.needs_owner
    return voice(
        f"hub.concern.{key}",
        topic=ref(voice, view.project, topic.id),
        id=topic.id,
        title=gist(topic.title),
        away=voice.series([*away], between="semicolon"),
        state=_unresolved(voice, view),
        objection=ref(voice, view.project, blocking[0]) if blocking else None,
        revision=topic.proposal and topic.proposal.revision,
        channel=channel_of(voice, view.project),
    )


def plea(voice: Voice, view: MessageView) -> Markup:
    """Why a message needs the owner, and what they can say."""
    note = view.message
    said = note.disputes[-1].why if note.needs_owner == "disputed" and note.disputes else note.text
    by = note.disputes[-1].by if note.needs_owner == "disputed" and note.disputes else note.author
    return voice(
        f"hub.plea.{note.needs_owner}",
        id=ref(voice, view.project, note.id),
        where=voice("hub.plea.in_topic", topic=ref(voice, view.project, note.topic)) if note.topic else Markup(),
        who=who(voice, by) if by else None,
        text=said and gist(said),
    )


def flagged(voice: Voice, view: EntryView) -> Markup:
    entry = view.entry
    assert entry.flag is not None
    name, by = ref(voice, view.project, entry.id), who(voice, entry.flag.by)
    return voice("hub.plea.flagged", id=name, version=entry.version, who=by, why=entry.flag.why, text=gist(entry.text))


def props(view: TopicView) -> dict[str, str]:
    made = view.topic.proposal
    revision = {"revision": str(made.revision), "hash": made.hash} if made else {}
    return {"project": view.project, "topic": view.topic.id, "state": view.standing.state} | revision
