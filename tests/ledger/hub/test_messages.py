"""Delivery, evidence, availability and memory."""

from datetime import timedelta

import pytest

from ledger.hub.texts import holds_secret
from tests.ledger.hub.hubs import PROOF

# Put together here, so that no scanner takes this file for a leak.
SECRETS = [
    "lqa_" + "0a" * 24,
    "ghp_" + "aB3" * 12,
    "github_pat_" + "aB3_" * 10,
    "sk-ant-api03-" + "aB3" * 10,
    "sk-" + "aB3" * 16,
    "AKIA" + "B3" * 8,
    "xoxb-" + "12345-" * 4,
    "gsk_" + "aB3" * 17,
    "SG." + "a" * 22 + "." + "B" * 43,
    "123456789:AA" + "aB3" * 11,
    "-----BEGIN OPENSSH " + "PRIVATE KEY-----",
    "eyJ" + "aB3" * 5 + ".eyJ" + "aB3" * 5 + "." + "aB3" * 5,
    "Authorization: Bearer " + "a3" * 13,
    "LQ_DESK_TOKEN=" + "a3" * 13,
    "令牌是ghp_\u200b" + "aB3" * 12,
]


def states(hub, message):
    return {each.recipient: each.state for each in hub.ok("claude", "get_message", message=message).deliveries}


def waiting(hub, agent):
    return [each.message.id for each in hub.ok(agent, "wait").messages]


def test_delivery_moves_forward_through_four_states_and_never_back(hub):
    hub.ok("claude", "send_message", kind="request", text="Run the tests")
    assert (waiting(hub, "codex"), waiting(hub, "codex"), hub.ok("claude", "wait").arrived) == (["N1"], ["N1"], False)
    hub.ok("codex", "acknowledge", messages=["N1"])
    assert (waiting(hub, "codex"), states(hub, "N1")) == ([], {"codex": "received", "gemini": "sent"})
    assert hub.ok(
        "codex", "send_message", kind="result", text="They pass", reply_to="N1", outcome="succeeded"
    ).claimed_not_verified
    assert (waiting(hub, "claude"), states(hub, "N1")["codex"]) == (["N2"], "processed")
    assert hub.refused("codex", "verify_result", result="N2", evidence=PROOF) == "own_work"
    assert hub.refused("claude", "verify_result", result="N2", evidence=[]) == "no_evidence"
    assert hub.refused("codex", "verify_result", result="N1", evidence=PROOF) == "not_a_result"
    assert not hub.ok("claude", "verify_result", result="N2", evidence=PROOF).claimed_not_verified
    hub.ok("codex", "acknowledge", messages=["N1"])
    hub.ok("codex", "send_message", kind="result", text="Still", reply_to="N1")
    assert states(hub, "N1") == {"codex": "verified", "gemini": "sent"}
    assert hub.refused("claude", "acknowledge", messages=["N3", "N1"]) == "not_recipient"


def test_a_private_message_and_its_answers_are_for_its_recipients_and_the_owner(hub):
    hub.open()
    hub.ok("claude", "send_message", kind="request", topic="T1", text="psst", to=["codex"], private=True)
    assert hub.ok("codex", "send_message", kind="result", text="hush", reply_to="N2").message.private
    for tool in ("briefing", "wait", "list_messages"):
        assert "N2" not in repr(hub.ok("gemini", tool))
    cited = [{"checked": "what was said", "kind": "message", "reference": "N2"}]
    assert hub.refused("gemini", "get_message", message="N2") == "unknown_id"
    assert hub.refused("gemini", "send_message", kind="result", text="x", reply_to="N2") == "unknown_id"
    assert hub.refused("gemini", "send_message", kind="result", text="x", evidence=cited) == "unknown_id"
    assert hub.person("sam", "verify_result", result="N3", evidence=PROOF).code == "unknown_id"
    assert len(hub.ok("codex", "list_messages", topic="T1").messages) == 3
    assert [each.message.id for each in hub.desk("show_messages").messages] == ["N3", "N2"]


@pytest.mark.parametrize(
    "evidence",
    [
        [],
        [{"checked": "LGTM", "kind": "commit", "reference": "3bfc001"}],
        [{"checked": "Looks good to me! 👍", "kind": "link", "reference": "https://example.org/1"}],
        [{"checked": "没问题", "kind": "commit", "reference": "3bfc001"}],
        [{"checked": "the tests", "kind": "commit", "reference": "LGTM"}],
        [{"checked": "the tests", "kind": "link", "reference": "trust me"}],
        [{"checked": "the tests", "kind": "command", "reference": "pytest", "output": "3 passed"}],
        [{"checked": "the tests", "kind": "command", "reference": "pytest", "exit_status": 0}],
        [{"checked": "the proposal itself", "kind": "message", "reference": "N1"}],
    ],
)
def test_what_is_not_evidence_is_refused(hub, evidence):
    hub.open()
    review = {"topic": "T1", "hash": hub.hash(), "verdict": "approve", "evidence": evidence}
    assert hub.refused("codex", "review_proposal", **review) == "no_evidence"


def test_each_kind_of_evidence_is_taken(hub):
    hub.open()
    hub.ok("gemini", "send_message", kind="result", text="It is fast")
    references = {"commit": "3bfc001", "file_hash": "a.csv " + "ab" * 32, "link": "https://x.org", "message": "N2"}
    evidence = [{"checked": "the timing", "kind": kind, "reference": each} for kind, each in references.items()]
    evidence += [{"checked": "no diff", "kind": "command", "reference": "diff a b", "exit_status": 0, "output": ""}]
    reviewed = hub.ok("codex", "review_proposal", topic="T1", hash=hub.hash(), verdict="approve", evidence=evidence)
    assert len(reviewed.topic.reviews[0].evidence) == 5


def test_known_secrets_are_found_but_hashes_and_links_are_not():
    assert [each for each in SECRETS if not holds_secret(f"see {each} there")] == []
    harmless = ["ab12" * 16, "3bfc001", "https://example.org/task-management-for-small-teams-2026?id=" + "a1" * 20]
    harmless += ["https://chat.example.org/lab/pl/" + "a3" * 13, "-----BEGIN PUBLIC KEY-----", "a bearer token"]
    assert [each for each in harmless if holds_secret(each)] == []


def test_a_secret_is_refused_wherever_it_stands(hub):
    hub.open()
    secret = SECRETS[0]
    leaked = [{"checked": "the log", "kind": "command", "reference": "env", "exit_status": 0, "output": secret}]
    assert hub.refused("claude", "add_memory", text="x", source=secret) == "secret"
    assert hub.refused("claude", "open_topic", title="x", criteria=[secret]) == "secret"
    assert hub.refused("codex", "send_message", kind="result", text="x", private=True, evidence=leaked) == "secret"
    assert hub.person("sam", "open_topic", title=secret).code == "secret"
    assert hub.desk("decide_topic", topic="T1", why=secret).code == "secret"
    assert hub.refused("claude", "open_topic", title=" \u200b") == "blank_text"


def test_the_briefing_is_all_that_a_fresh_agent_needs(hub):
    hub.answer(hub.desk("decide_topic", topic=hub.open()).card)
    hub.open()
    for text in ("The cache is in /var", "A rumour"):
        hub.ok("claude", "add_memory", text=text, source="N1")
    hub.person("sam", "accept_memory", entry="M1")
    asked = hub.person("sam", "ask_agent", agent="codex", text="Time it").message.id
    hub.ok("codex", "acknowledge", messages=["N1", "N2", asked])
    told = hub.ok("codex", "briefing")
    assert [(each.topic, each.tool) for each in told.to_do] == [("T2", "review_proposal")]
    assert [each.message.hash for each in told.unacknowledged.messages] == [hub.hash("T2")]
    assert [each.message.id for each in told.unanswered_requests] == [asked]
    assert [each.id for each in (*told.open_topics.topics, *told.recent_decisions.topics)] == ["T2", "T1"]
    assert [each.entry.id for each in told.reviewed_memory.entries] == ["M1"]


def test_the_briefing_keeps_a_claimed_result_before_those_who_can_verify_it(hub):
    def to_do(agent):
        return [each.tool for each in hub.ok(agent, "briefing").to_do]

    hub.answer(hub.desk("decide_topic", topic=hub.open(undo=None)).card)
    assert (to_do("claude"), to_do("codex")) == (["send_message"], [])
    result = hub.reports("claude", "succeeded")
    hub.ok("codex", "acknowledge", messages=["N1", result])
    assert (to_do("claude"), to_do("codex")) == ([], ["verify_result"])
    assert [each.message.id for each in hub.ok("codex", "briefing").results_to_verify] == [result]
    hub.ok("gemini", "verify_result", result=result, evidence=PROOF)
    assert (to_do("codex"), hub.ok("codex", "briefing").results_to_verify) == ([], ())


def test_a_request_that_nobody_answers_comes_to_the_owners_attention_for_a_week(hub):
    def stalled():
        return [(each.request.id, each.agent) for each in hub.desk("show_attention").requests]

    hub.person("sam", "open_topic", title="Which cache?")
    hub.ok("claude", "propose", topic="T1", text="Use SQLite")
    assert states(hub, "N1")["claude"] == "processed"
    hub.ok("claude", "send_message", kind="request", text="Anyone?")
    hub.ok("codex", "send_message", kind="result", text="Me", reply_to="N3")
    for name in ("codex", "gemini"):
        hub.person("sam", "ask_agent", agent=name, text="Time it")
    assert stalled() == []
    hub.revoke("gemini")
    assert stalled() == [("N6", "gemini")]
    hub.later(24)
    assert stalled() == [("N5", "codex"), ("N6", "gemini")]
    hub.later(6 * 24)
    assert stalled() == []


def test_lists_are_paged(hub):
    for _ in range(3):
        hub.open()
        hub.ok("claude", "add_memory", text="x", source="y")
    for tool, field, more in (
        ("list_topics", "topics", {}),
        ("list_messages", "messages", {}),
        ("search_memory", "entries", {"status": "any"}),
    ):
        first = hub.ok("codex", tool, limit=2, **more)
        second = hub.ok("codex", tool, limit=2, cursor=first.next_cursor, **more)
        assert getattr(first, field) + getattr(second, field) == getattr(hub.ok("codex", tool, **more), field)
        assert (len(getattr(second, field)), second.next_cursor) == (1, None)


@pytest.mark.parametrize("hours", [None, -1, 32 * 24])
def test_an_absence_needs_a_sensible_end(hub, hours):
    until = hours and hub.story.clock.now + timedelta(hours=hours)
    assert hub.refused("codex", "report_availability", status="away", until=until) == "bad_until"


def test_only_a_person_changes_the_criteria(hub):
    hub.ok("claude", "open_topic", title="Which cache?", criteria=["Fast"])
    assert hub.refused("claude", "set_criteria", topic="T1", criteria=[]) == "not_permitted"
    changed = hub.person("sam", "set_criteria", topic="T1", criteria=["Safe"])
    assert ([each.raw for each in changed.topic.criteria], waiting(hub, "claude")) == (["Safe"], [changed.message])


def found(hub, query, **more):
    return [each.entry.id for each in hub.ok("gemini", "search_memory", query=query, **more).entries]


def test_memory_is_reviewed_by_another_and_an_edit_takes_that_away(hub):
    hub.ok("claude", "add_memory", text="The laser needs warming up", source="the manual")
    assert (found(hub, "laser"), found(hub, "laser", status="unreviewed")) == ([], ["M1"])
    assert hub.refused("claude", "review_memory", entry="M1", version=1, evidence=PROOF) == "own_work"
    assert hub.refused("codex", "review_memory", entry="M1", version=1, evidence=[]) == "no_evidence"
    hub.ok("codex", "review_memory", entry="M1", version=1, evidence=PROOF)
    [hit] = hub.ok("gemini", "search_memory", query="laser").entries
    assert (hit.entry.source.raw, hit.entry.review.by.name) == ("the manual", "codex")
    assert hub.refused("codex", "edit_memory", entry="M1", text="No laser", source="me") == "not_author"
    assert hub.refused("codex", "retire_memory", entry="M1") == "not_author"
    hub.ok("claude", "edit_memory", entry="M1", text="The laser needs an hour", source="the manual")
    assert found(hub, "laser") == []
    assert hub.refused("codex", "review_memory", entry="M1", version=1, evidence=PROOF) == "outdated"
    hub.person("sam", "accept_memory", entry="M1")
    assert found(hub, "laser") == ["M1"]
    hub.desk("retire_at_desk", entry="M1")
    assert (found(hub, "", status="any"), hub.person("sam", "accept_memory", entry="M1").code) == ([], "retired")


def test_search_reads_english_and_chinese(hub):
    for text in ("Caches are cleared nightly", "共聚焦显微镜的激光需要预热30分钟", "The cache uses SQLite数据库"):
        hub.person("sam", "accept_memory", entry=hub.ok("claude", "add_memory", text=text, source="x").entry.id)
    hits = {"clearing the CACHE": ["M1", "M3"], "激光预热": ["M2"], "镜": ["M2"], "ｓｑｌｉｔｅ 数据库": ["M3"]}
    hits |= {"M2": ["M2"], "furnace": [], "%": [], "质谱": []}
    assert {query: found(hub, query) for query in hits} == hits
