"""Pauses, claims, questions to the owner and flagged memory."""

import pytest

from tests.ledger.hub.hubs import PROOF


def work(hub, agent):
    return hub.ok(agent, "wait_for_work").work


@pytest.fixture
def asked(hub):
    return hub.person("sam", "ask_agent", agent="all", text="Time the build").message.id


@pytest.mark.parametrize(("whom", "others_work"), [("codex", True), ("all", False), ("optics", False)])
def test_a_pause_stops_writes_and_waking_until_it_ends(hub, asked, whom, others_work):
    hub.desk("pause", agent=whom)
    assert hub.refused("codex", "add_memory", text="x", source="y") == "paused"
    assert (work(hub, "codex"), hub.ok("codex", "wait").paused, bool(work(hub, "gemini"))) == ((), True, others_work)
    assert hub.refused("codex", "report_availability", status="available") == "paused"
    hub.ok("rival", "add_memory", text="x", source="y")
    hub.desk("pause", agent=whom, paused=False)
    assert work(hub, "codex") == (asked,)


def test_a_pause_opens_no_way_round_a_reviewer(hub):
    hub.open()
    hub.approve("codex")
    hub.desk("pause", agent="gemini")
    hub.later(25)
    assert hub.state() == "open"
    hub.desk("pause", agent="gemini", paused=False)
    hub.desk("set_period", topic="T1", extend=True)
    hub.desk("pause", agent="all")
    hub.later(48, silent=["claude", "codex", "gemini"])
    hub.desk("pause", agent="all", paused=False)
    hub.tick()
    assert hub.resolves(basis="provisional") == "not_reviewed"


def test_one_agent_claims_a_request_and_it_is_done_once(hub, asked):
    hub.ok("codex", "claim_request", request=asked)
    assert (hub.refused("gemini", "claim_request", request=asked), work(hub, "gemini")) == ("claimed", ())
    assert hub.refused("gemini", "claim_request", request=asked, release=True) == "claimed"
    hub.reports("codex", "succeeded", topic=None, reply_to=asked)
    hub.away("codex")
    assert hub.refused("gemini", "claim_request", request=asked) == "claimed"


@pytest.mark.parametrize("how", ["away", "silent", "revoked", "paused", "released", "failed"])
def test_a_claim_ends_when_its_agent_goes_away(hub, asked, how):
    hub.ok("codex", "claim_request", request=asked)
    hub.ok("gemini", "acknowledge", messages=[asked])
    {
        "away": lambda: hub.away("codex"),
        "silent": lambda: hub.later(7, silent=["codex"]),
        "revoked": lambda: (hub.revoke("codex"), hub.tick()),
        "paused": lambda: hub.desk("pause", agent="codex"),
        "released": lambda: hub.ok("codex", "claim_request", request=asked, release=True),
        "failed": lambda: hub.reports("codex", "failed", topic=None, reply_to=asked),
    }[how]()
    assert [each.message.happened for each in hub.ok("gemini", "wait").messages] == ["claim_ended"]
    assert hub.ok("gemini", "claim_request", request=asked).message.claim.by.name == "gemini"


def test_a_claimed_topic_is_its_claimants_to_propose(hub):
    question = hub.person("sam", "open_topic", title="Which cache?").message
    hub.ok("codex", "claim_request", request=question)
    assert (hub.refused("gemini", "propose", topic="T1", text="Redis"), work(hub, "gemini")) == ("claimed", ())
    hub.ok("codex", "propose", topic="T1", text="SQLite")


@pytest.mark.parametrize("how", [{"private": True}, {"to": ["owner"]}, {"to": ["@mei"], "private": False}])
def test_a_question_to_the_owner_needs_them_until_it_is_answered(hub, how):
    question = hub.ok("codex", "send_message", kind="request", text="Which branch?", **how).message.id
    assert hub.attention() == [(question, "question")]
    hub.desk("answer_agent", message=question, text="main")
    [answer] = hub.ok("codex", "wait").messages
    assert (hub.attention(), answer.message.reply_to, answer.message.text.raw) == ([], question, "main")


def test_a_flagged_entry_is_out_of_search_until_a_person_has_looked(hub):
    def found():
        return [each.entry.id for each in hub.ok("gemini", "search_memory", query="cache", status="any").entries]

    hub.ok("claude", "add_memory", text="The cache is Redis", source="N1")
    hub.ok("codex", "review_memory", entry="M1", version=1, evidence=PROOF)
    hub.ok("gemini", "flag_memory", entry="M1", why="It is SQLite")
    hub.ok("claude", "edit_memory", entry="M1", text="The cache is Redis 7", source="N1")
    assert hub.refused("codex", "review_memory", entry="M1", version=2, evidence=PROOF) == "flagged"
    assert hub.refused("claude", "retire_memory", entry="M1") == "flagged"
    assert hub.refused("claude", "add_memory", text="the cache is Redis 7.", source="N1") == "flagged"
    assert (found(), hub.attention()) == ([], [("M1", "flagged")])
    hub.desk("accept_at_desk", entry="M1")
    assert (found(), hub.attention()) == (["M1"], [])


def test_an_agent_that_was_paused_by_name_stays_so_when_the_project_goes_on(hub):
    for whom, paused in (("codex", True), ("all", True), ("all", False)):
        last = hub.desk("pause", agent=whom, paused=paused)
    assert last.now_paused == ("codex",)


def test_only_a_recipients_undisputed_success_ends_a_request(hub):
    asked = hub.person("sam", "ask_agent", agent="codex", text="Time it").message.id
    hub.reports("claude", "succeeded", topic=None, reply_to=asked)
    hub.ok("codex", "claim_request", request=asked)
    hub.ok("gemini", "dispute_result", result=hub.reports("codex", "succeeded", topic=None, reply_to=asked), why="No")
    hub.ok("codex", "claim_request", request=asked)


def test_a_request_can_be_taken_back(hub, asked):
    assert hub.person("ana", "take_back_request", message=asked).code == "not_author"
    hub.person("sam", "take_back_request", message=asked)
    assert hub.refused("codex", "claim_request", request=asked) == "claimed"
    assert hub.ok("codex", "wait").messages[-1].message.happened == "request_withdrawn"


def test_what_the_owner_answers_at_the_desk_is_private(hub):
    hub.desk("answer_agent", message=hub.reports("codex", "failed", topic=None), text="Between us")
    seen = {name: len(hub.ok(name, "list_messages").messages) for name in ("codex", "gemini")}
    assert seen == {"codex": 2, "gemini": 1}
