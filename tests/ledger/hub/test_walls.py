"""Nothing of one project can be read, cited or detected from another."""

from dataclasses import replace

from ledger.core.callers import Role
from ledger.gate import tools_for
from ledger.operating.restore.tools import RecordRestore
from tests.ledger.hub.hubs import ACTIONS, PROOF, Hub
from tests.support.ledgers import caller, open_story

CITED = [{"checked": "what was said", "kind": "message", "reference": "N2"}]
PROBES = [
    ("briefing", {}),
    ("wait", {}),
    ("get_topic", {"topic": "T1"}),
    ("get_message", {"message": "O1"}),
    ("search_memory", {"query": "cache", "status": "any"}),
    ("review_memory", {"entry": "M1", "version": 1, "evidence": PROOF}),
    ("send_message", {"kind": "request", "text": "Hello", "to": ["codex"]}),
    ("send_message", {"kind": "request", "text": "Hello", "evidence": CITED}),
    ("open_topic", {"title": "Which dye?", "proposal": "DAPI"}),
    ("raise_objection", {"topic": "T1", "why": "It fades"}),
    ("request_decision", {"topic": "T1"}),
    ("add_memory", {"text": "x", "source": "y"}),
    ("list_messages", {"limit": 1}),
    ("list_topics", {"which": "resolved"}),
    ("briefing", {}),
]


def busy(hub):
    hub.open()
    hub.approve("codex")
    hub.ok("gemini", "raise_objection", topic="T1", why="no locking")
    hub.ok("claude", "add_memory", text="The cache is in /var", source="N1")
    hub.answer(hub.desk("decide_topic", topic=hub.open()).card)
    hub.away("codex")


def test_an_agent_gets_the_same_answers_whatever_happens_in_another_project(hub):
    with open_story("sqlite://") as story:
        quiet = Hub(story)
        expected = [quiet.call("rival", tool, **arguments) for tool, arguments in PROBES]
    busy(hub)
    assert [hub.call("rival", tool, **arguments) for tool, arguments in PROBES] == expected


def test_a_credential_works_in_its_own_project_only(hub):
    assert (
        hub.story.perform(replace(hub.caller("rival"), project="optics"), ACTIONS["briefing"]()).code == "not_permitted"
    )


def test_an_owner_and_the_pi_see_only_their_own_projects(hub):
    busy(hub)
    for other in ("ben", "rao"):
        assert hub.desk("show_evidence", other, topic="T1").code == "unknown_id"
        assert hub.desk("close_objection", other, objection="O1").code == "unknown_id"
        assert hub.desk("decide_topic", other, topic="T1", project="optics").code == "not_owner"
        assert hub.desk("mark_agent", other, agent="codex", available=False).code == "unknown_agent"
        assert hub.desk("show_decisions", other).decisions == ()
        assert hub.desk("search_at_desk", other, status="any").entries == ()
    assert hub.desk("show_attention", "sam").code == "not_owner"


def test_an_owner_of_several_projects_names_one_only_when_an_id_is_in_both(hub):
    hub.add_project("lenses", "mei")
    hub.add("grinder", "lenses")
    for agent in ("claude", "grinder", "grinder"):
        hub.open(agent)
    assert hub.desk("show_evidence", topic="T1").projects == ("lenses", "optics")
    assert hub.desk("show_evidence", topic="T2").about.project == "lenses"
    assert hub.desk("set_period", topic="T1", project="optics").project == "optics"


def test_an_owner_who_is_not_the_pi_gains_nothing_over_bookings(hub):
    request = hub.story.pending("sam", "furnace", "Tue 09:00-10:00")
    for tool in (each for each in tools_for(Role.DESK) if not (each.per_project or each.name.startswith("sign_"))):
        assert hub.story.perform(caller(Role.DESK, "mei"), tool.action.model_construct()).code == "not_owner", tool.name
    assert hub.story.approve(request, by="mei").code == "not_owner"


def test_a_models_reading_of_a_person_records_nothing(hub):
    guessed = replace(caller(Role.PROPOSER, "sam"), project="optics", unconfirmed=True)
    with hub.story.nothing_recorded():
        assert hub.story.perform(guessed, ACTIONS["open_topic"](title="Which cache?")).code == "not_permitted"


def test_no_id_is_given_out_again_after_a_restore_even_in_a_project_that_had_none(hub):
    hub.open()
    hub.story.operator(RecordRestore(backup_at=hub.story.clock.now, restored_at=0))
    hub.add_project("lenses", "mei")
    hub.add("grinder", "lenses")
    assert [hub.open(agent) for agent in ("claude", "rival", "grinder")] == ["T2001", "T1001", "T1001"]
