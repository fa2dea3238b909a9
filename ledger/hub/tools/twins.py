"""What was refused or is blocked in one topic does not get through as another with the same text."""

from ledger.hub import gate
from ledger.hub.gate import Standing
from ledger.hub.room import Room
from ledger.hub.state.messages import declines, whole_thread
from ledger.hub.state.topics import LeftToOwner, dropped_topics, unresolved_topics
from ledger.hub.texts import essence
from ledger.hub.values import Topic

_TELLING = 8  # Letters from which a text is not found in another by chance.


def keep_declined(room: Room) -> None:
    """What the owner has declined or dropped stays theirs, in its own topic and in every twin."""
    db = room.tx.db
    refused = {each.thread for each in declines(db, room.name)} | {each.id for each in dropped_topics(db, room.name)}
    notes = (note for name in sorted(refused) for note in whole_thread(db, room.name, name))
    proposed = {essence(each.text): each.thread for each in notes if each.kind == "proposal" and each.text}
    for topic in unresolved_topics(db, room.name) if refused else ():
        if topic.proposal and not topic.declined_in:
            same = (name for text, name in proposed.items() if _repeats(topic, text))
            if source := topic.id if topic.id in refused else next(same, None):
                room.tx.record(LeftToOwner(project=room.name, topic=topic.id, declined_in=source))


def blocking_twin(room: Room, topic: Topic, found: Standing) -> str | None:
    """An open topic with that text, which a person has marked, or someone blocks who has not approved this one."""
    for other in unresolved_topics(room.tx.db, room.name):
        if other.id != topic.id and other.proposal and _repeats(topic, essence(other.proposal.text)):
            marked = other.marked_irreversible_by
            opposed = [each.by for each in other.objections] + [each.by for each in gate.changes_asked(other)]
            if (marked and marked.user) or any(each not in found.approved for each in opposed):
                return other.id
    return None


def _repeats(topic: Topic, text: str) -> bool:
    """Its proposal is that text or a part of it; or its proposal, title or criteria hold it."""
    own = essence(topic.proposal.text) if topic.proposal else ""
    whole = "".join(map(essence, (topic.title, *topic.criteria))) + own
    return own == text or (len(text) >= _TELLING and text in whole) or (len(own) >= _TELLING and own in text)
