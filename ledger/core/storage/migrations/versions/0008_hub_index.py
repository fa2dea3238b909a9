"""The hub's word index, and the columns and indexes by which its reads do not grow with its past."""

import json
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"

TEXT = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")
HAN = "\u3400-\u9fff"
LITTLE_WORDS = ("a", "an", "the", "of", "to", "in", "on", "for", "is", "do", "we", "how", "what", "and")

Records = dict[tuple[str, str], tuple[int, dict[str, Any]]]  # By project and id: the place and the body.


def upgrade() -> None:
    topics, messages = _records("topics"), _records("messages")
    _upgrade_topics(topics, messages)
    _upgrade_messages(messages)
    _upgrade_deliveries(messages)
    bits = defaultdict[tuple[str, str, str, int], int](int)
    for project, records, place, keys in _filed(topics, messages):
        for word in keys:
            bits[word, project, records, place // 512] |= 1 << place % 512
    words = op.create_table(
        "words",
        *(sa.Column(name, TEXT, primary_key=True) for name in ("word", "project", "records")),
        sa.Column("block", sa.BigInteger, primary_key=True, autoincrement=False),
        sa.Column("places", TEXT, nullable=False),
    )
    op.bulk_insert(words, [dict(zip(words.c.keys(), (*key, f"{each:x}"), strict=True)) for key, each in bits.items()])


def _rows(query: str) -> list[Any]:
    return list(op.get_bind().execute(sa.text(query)))


def _records(table: str) -> Records:
    rows = _rows(f"SELECT project, id, place, body FROM {table}")
    return {(row.project, row.id): (row.place, json.loads(row.body)) for row in rows}


def _set(table: str, column: str, values: dict[tuple[str, str], object]) -> None:
    update = sa.text(f"UPDATE {table} SET {column} = :value WHERE project = :project AND id = :id")
    for (project, id), value in values.items():
        op.get_bind().execute(update, {"project": project, "id": id, "value": value})


def _upgrade_topics(topics: Records, messages: Records) -> None:
    dropped = {key for key, (_, body) in topics.items() if body.get("resolution", {}).get("adopted") is False}
    declined = {(key[0], body["thread"]) for key, (_, body) in messages.items() if body.get("happened") == "declined"}
    op.add_column("topics", sa.Column("refused", sa.Boolean, nullable=False, server_default=sa.false()))
    _set("topics", "refused", dict.fromkeys(dropped | declined, True))
    # Quotation marks in people's text are escaped, so their text cannot match.
    op.execute(
        """UPDATE topics SET body = replace(body, '"owners_card":"requested",', '') WHERE resolved_at IS NOT NULL"""
    )
    op.drop_index("topics_watched")
    op.create_index("topics_watched", "topics", ["project", "watched", "place"])
    op.create_index("topics_refused", "topics", ["project", "refused", "place"])
    op.create_index("topics_by_resolution", "topics", ["project", "resolved_at", "place"])


def _upgrade_messages(messages: Records) -> None:
    op.drop_index("messages_for_owner")
    op.drop_index("messages_by_claimant")
    with op.batch_alter_table("messages") as table:
        table.drop_column("wants_answer")
    op.add_column("messages", sa.Column("proposes", sa.BigInteger))
    proposals = {key: body["revision"] for key, (_, body) in messages.items() if body["kind"] == "proposal"}
    _set("messages", "proposes", proposals)
    for name, column, columns in (
        ("for_owner", "needs_owner", ["project", "place"]),
        ("claimed", "claimant", ["project", "place"]),
        ("private", "readers", ["project", "place", "readers"]),
        ("proposing", "proposes", ["thread", "project", "place"]),
    ):
        where = sa.text(f"{column} IS NOT NULL")
        op.create_index(f"messages_{name}", "messages", columns, sqlite_where=where, postgresql_where=where)


def _upgrade_deliveries(messages: Records) -> None:
    rows = []
    for row in _rows("SELECT project, message, recipient, state FROM deliveries"):
        place, body = messages[row.project, row.message]
        rows.append(row._asdict() | {"place": place, "calls_for": _calls_for(body)})
    op.drop_table("deliveries")
    deliveries = op.create_table(
        "deliveries",
        *(sa.Column(name, TEXT, primary_key=True) for name in ("project", "message", "recipient")),
        sa.Column("state", TEXT, nullable=False),
        sa.Column("place", sa.BigInteger, nullable=False),
        sa.Column("calls_for", TEXT),
        sa.Index("deliveries_in_order", "project", "recipient", "state", "place"),
        sa.Index("deliveries_by_call", "project", "recipient", "calls_for", "state", "place"),
    )
    op.bulk_insert(deliveries, rows)


def _calls_for(note: dict[str, Any]) -> str | None:
    if note["kind"] == "request":
        return None if note["opens_topic"] or note.get("claim", {}).get("done") else "answer"
    is_claimed = note.get("outcome") == "succeeded" and not (note.get("verification") or note.get("disputes"))
    return "heed" if note["kind"] == "comment" else "check" if is_claimed else None


def _filed(topics: Records, messages: Records) -> Iterator[tuple[str, str, int, set[str]]]:
    for row in _rows("SELECT project, place, status, body FROM memory"):
        text = "{id} {text} {source}".format_map(json.loads(row.body))
        yield row.project, "memory", row.place, {f"#{row.status}", *_keys(text)}
    for (project, _), (place, note) in messages.items():
        if note.get("happened") in ("resolved", "dropped", "declined"):
            (_, topic), by = topics[project, note["thread"]], note.get("author", {})
            made = topic.get("proposal", {})
            said = (topic["id"], by.get("name"), topic["title"], note.get("text"), made.get("text"), made.get("undo"))
            keys = {"#always_read"} if note["happened"] == "declined" else _keys(" ".join(filter(None, said)))
            yield project, "decisions", place, {"#by_agent" if by and not by.get("user") else "#by_owner", *keys}


def _keys(text: str) -> set[str]:
    """What `keys_of` gives in this version. A migration must not change when that does."""
    unusual = re.findall(f"[^\x00-\x7f{HAN}\u2600-\u27bf\U0001f300-\U0001faff]", text)
    visible = (each for each in unicodedata.normalize("NFKC", text) if unicodedata.category(each) != "Cf")
    folded = "".join(visible).casefold()
    found = (each for each in re.findall(rf"[^\W_{HAN}]+", folded) if each not in LITTLE_WORDS)
    stems = {re.sub(r"(?<=[a-z]{3})(?:ing|ed|es|e|s)$", "", each) for each in found}
    if "Cn" in map(unicodedata.ucd_3_2_0.category, unusual) or any(len(each) > 200 for each in stems):
        return {"#always_read"}
    chinese = (*re.findall(f"[{HAN}]", folded), *re.findall(f"(?=([{HAN}]{{2}}))", folded))
    return {each if each.isascii() else "#other_script" for each in stems} | {*chinese}
