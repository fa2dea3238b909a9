"""What was refused or is blocked in one topic does not get through as another with the same text."""

from collections.abc import Iterable, Iterator

from ledger.hub import gate
from ledger.hub.gate import Standing
from ledger.hub.room import Room
from ledger.hub.state.messages import proposals_in
from ledger.hub.state.topics import TOPICS, LeftToOwner, refused_topics, unresolved_topics
from ledger.hub.texts import essence
from ledger.hub.values import Topic

_TELLING = 8  # Letters from which a text is not found in another by chance.


def keep_declined(room: Room, only: str | None = None) -> None:
    """What the owner has declined or dropped stays theirs, in its own topic and in every twin.

    With `only`, no other topic has changed.
    """
    db = room.tx.db
    if not (refused := refused_topics(db, room.name)):
        return
    changed = [room.find(TOPICS, only)] if only else unresolved_topics(db, room.name)
    if not (topics := [each for each in changed if each.proposal and not each.declined_in]):
        return
    proposed = {essence(each.text): each.thread for each in proposals_in(db, room.name, refused) if each.text}
    for topic in topics:
        if source := topic.id if topic.id in refused else next(_repeated(topic, proposed.items()), None):
            room.tx.record(LeftToOwner(project=room.name, topic=topic.id, declined_in=source))


def blocking_twin(room: Room, topic: Topic, found: Standing) -> str | None:
    """An open topic with that text, which a person has marked, or someone blocks who has not approved this one."""

    def blocks(other: Topic) -> bool:
        marked = other.marked_irreversible_by
        return bool(marked and marked.user) or any(each not in found.approved for each in gate.opponents(other))

    others = (each for each in unresolved_topics(room.tx.db, room.name) if each.id != topic.id)
    proposed = ((essence(each.proposal.text), each.id) for each in others if each.proposal and blocks(each))
    return next(_repeated(topic, proposed), None)


def _repeated(topic: Topic, proposed: Iterable[tuple[str, str]]) -> Iterator[str]:
    """Of texts and their topics: those that its proposal is a part of, or that its proposal, title or criteria hold."""
    own = essence(topic.proposal.text) if topic.proposal else ""
    whole = "".join(map(essence, (topic.title, *topic.criteria))) + own
    for text, name in proposed:
        if own == text or (len(text) >= _TELLING and text in whole) or (len(own) >= _TELLING and own in text):
            yield name
