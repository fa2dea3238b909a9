"""The word index gives what reading every record would, and long lists say how long they are."""

import random
from datetime import datetime

import sqlalchemy as sa

from benchmarks.hub_history import QUERIES, fill_hub
from ledger.cards.terms import Option
from ledger.core.callers import Caller, Role
from ledger.core.storage.engines import make_engine, migrate
from ledger.core.storage.tables import metadata, untyped
from ledger.core.values import stamp
from ledger.gate import due
from ledger.hub import browsing, texts
from ledger.hub.room import owners_room
from ledger.hub.state import memory, messages
from ledger.hub.state.topics import TOPICS
from tests.ledger.hub.hubs import ACTIONS, PROOF
from tests.support.ledgers import empty_database, open_story

# Among them: other scripts, full-width letters, a hidden character, letters newer than Unicode 3.2, and a huge word.
WORDS = ["laser", "Lasers", "drifting", "drift", "the", "M3", "激光", "激光校准", "光", "校准器", "50µm", "µm", "Größe"]
WORDS += ["лазер", "лазерный", "ｌａｓｅｒ", "dr\u200bift", "✅", "ⵜⴰⵎ", "ⵜⴰ", "x" * 300, "a_b", "100%"]


def found_plainly(tx, projects, query, statuses):
    wanted, scored = texts.terms(query), []
    for project in projects:
        for row in reversed(tx.db.select(memory.MEMORY.table, project=project, order_by="place")):
            text = memory.searched_text(memory.MEMORY.get(tx.db, project, row.id))
            share = len(texts.matches(wanted, text)) / len(wanted) if wanted else not query.strip()
            scored += [(share, project, row.id)] if row.status in statuses and share >= 0.5 else []
    return [each[1:] for each in sorted(scored, key=lambda each: -each[0])]


def check_search(story, by, projects, query, status, limit):
    statuses = ("reviewed", "unreviewed") if status == "any" else (status,)
    expected, found, cursor = story.read(lambda tx: found_plainly(tx, projects, query, statuses)), [], "0"
    while cursor:
        page = story.desk(ACTIONS["search_at_desk"](query=query, status=status, cursor=cursor, limit=limit), by)
        found, cursor = found + [(each.project, each.entry.id) for each in page.entries], page.next_cursor
        assert page.total == len(expected), query
    assert found == expected, query


def remember_odd_things(hub, homes, lots):
    for _ in range(40):
        author, project = lots.choice(homes)
        text, other = (lots.choice([" ", "", ", "]).join(lots.sample(WORDS, 4)) for _ in range(2))
        entry = hub.ok(author, "add_memory", text=text, source="N1").entry.id
        for step in lots.sample(["accept", "edit", "flag", "accept", "retire", "accept"], 2):
            if step in ("accept", "retire"):
                hub.desk(f"{step}_at_desk", entry=entry, project=project)
            else:
                said = {"text": other, "source": "N2"} if step == "edit" else {"why": "wrong"}
                hub.call(author, f"{step}_memory", entry=entry, **said)


def test_a_search_over_several_projects_finds_what_reading_every_entry_would(hub):
    lots = random.Random(1)
    hub.add_project("pumps", "mei")
    hub.add("plumber", "pumps")
    remember_odd_things(hub, [("claude", "optics"), ("plumber", "pumps")], lots)
    for query in ["", "?", *WORDS, *(" ".join(lots.sample(WORDS[:-3], lots.randint(2, 5))) for _ in range(20))]:
        check_search(hub.story, "mei", ("optics", "pumps"), query, lots.choice(["reviewed", "unreviewed", "any"]), 7)
    hub.story.verify()


def test_a_long_past_is_searched_counted_and_paged_as_the_plain_way_would(story):
    fill_hub(story, 540)
    assert story.read(due) == []
    story.verify()
    for query in QUERIES[1::3]:
        check_search(story, "rao", ["lab"], query, "reviewed", 50)

    codex = Caller(Role.HUB, agent="codex", project="lab")
    notes = story.read(lambda tx: messages.MESSAGES.select(tx.db, "lab", messages.MESSAGES.in_order))
    readable = [
        each.id for each in notes if not each.private or "codex" in [it.name for it in (each.author, *each.audience)]
    ]
    listed, cursor = [], "0"
    while cursor:
        page = story.perform(codex, ACTIONS["list_messages"](cursor=cursor, limit=50))
        listed, cursor = listed + [each.message.id for each in page.messages], page.next_cursor
    assert (listed, page.total, len(notes)) == (readable, len(readable), 540)

    with story.ledger.read() as tx:
        room = owners_room(tx, "lab")
        notices = [each for each in notes[::-1] if each.happened in ("resolved", "dropped", "declined")]
        for query in ("", "T3", "rao", *QUERIES):
            said = {each.id: messages.searched_text(each, TOPICS.get(tx.db, "lab", each.thread)) for each in notices}
            wanted = texts.terms(query)
            expected = [id for id, text in said.items() if texts.matches(wanted, text) == wanted]
            for skip in {0, min(3, len(expected))}:
                page = browsing.decisions(room, query, expected[skip - 1] if skip else None)
                shown = [each.notice.id for each in page.shown]
                assert (shown, skip + len(shown) + page.earlier) == (expected[skip : skip + 20], len(expected))
        alone = [each.id for each in notices[::-1] if not each.author.user]
        first, count = browsing.decided_alone(room, 0, 2)
        assert ([each.notice.id for each in first], count) == (alone[:2], len(alone))
        assert browsing.decided_alone(room, first[-1].place, 2)[1] == count - 2
        assert browsing.conversation(room, "N100").earlier == 99 - browsing.PAGE


def test_the_migration_fills_the_index_as_a_replay_would(hub, database, tmp_path):
    remember_odd_things(hub, [("claude", "optics"), ("rival", "cells")], random.Random(2))
    for topic, option in (("T1", Option.APPROVE), ("T2", Option.DECLINE)):
        hub.open()
        hub.ok("claude", "request_decision", topic=topic)
        hub.decides(topic, option, why="光路 is fine")
    hub.ok("claude", "propose", topic="T2", text="Use Redis")
    hub.decides(hub.open(), adopt=False)
    results = [hub.reports("claude", "succeeded") for _ in range(3)]
    hub.ok("codex", "verify_result", result=results[0], evidence=PROOF)
    hub.ok("codex", "dispute_result", result=results[1], why="It is not")
    hub.person("sam", "comment", thread="T1", text="Thanks")
    asked = [hub.person("sam", "ask_agent", agent="all", text="Time it").message.id for _ in range(2)]
    hub.reports("codex", "succeeded", topic=None, reply_to=asked[0])

    with empty_database(database, tmp_path) as url:
        engine, before = make_engine(sa.make_url(url)), sa.MetaData()
        with engine.begin() as db, hub.story.ledger.read() as tx:
            migrate(db, "0007")
            before.reflect(db, only=lambda name, _: name != "alembic_version")
            for table in before.sorted_tables:
                query = sa.select(metadata.tables[table.name]) if table.name in metadata.tables else None
                rows = [] if query is None else [_as_stored(table, row) for row in tx.db.execute(query)]
                db.execute(table.delete())
                for row in rows:
                    db.execute(untyped(table).insert(), row)
        engine.dispose()
        with open_story(url, create=False) as migrated:
            assert migrated.verify() == hub.story.verify()


def _as_stored(table, row):
    """As version 0007 had it, which left a resolved topic's card `requested`."""
    old = {name: getattr(row, name, False) for name in table.columns.keys()}  # noqa: SIM118 (not a dict)
    old |= {name: stamp(each) for name, each in old.items() if isinstance(each, datetime)}
    if table.name == "topics" and row.id == "T1":
        old["body"] = row.body.replace('"period_ends"', '"owners_card":"requested","period_ends"')
    return old
