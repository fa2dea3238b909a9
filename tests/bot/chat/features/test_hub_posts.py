"""What people read: a topic's thread, the owner's cards and the desk's answers."""

import re
from datetime import timedelta

import pytest

from ledger.cards.terms import Option
from ledger.core.callers import OPERATOR
from ledger.mail import postings
from ledger.mail.pruning import prune
from ledger.operating.binding import SetPi
from ledger.operating.restore.tools import RecordRestore, ResumeAfterRestore
from tests.ledger.hub.hubs import PROOF, Hub
from tests.support.talk import open_talk


def post(hub, name):
    return [each for each in hub.story.heard if each.outgoing.posting == f"hub/optics/{name}"][-1]


def desk(hub, text):
    return hub.story.tell_desk(text, "mei")


def test_the_first_post_is_kept_current_and_replies_show_delivery(spoken):
    spoken.open()
    assert (post(spoken, "T1").state, post(spoken, "N1").outgoing.under) == ("open", "hub/optics/T1")
    spoken.ok("codex", "raise_objection", topic="T1", why="no locking")
    assert "**Objection O1** by `codex`, open: `no locking`" in post(spoken, "T1").text
    spoken.ok("gemini", "acknowledge", messages=["N1"])
    assert "Delivery: `codex` processed; `gemini` received" in post(spoken, "N1").text
    spoken.ok("codex", "withdraw_objection", objection="O1")
    spoken.approve("codex")
    spoken.later(6, silent=["gemini"])
    assert (post(spoken, "T1").state, post(spoken, "T1").outgoing.rewrite) == ("provisional", True)
    assert "`gemini` has been silent since" in post(spoken, "T1").text


def test_a_declined_revision_is_open_again_and_a_decision_names_who_was_against_it(spoken):
    spoken.open()
    spoken.approve("codex", "gemini")
    spoken.decides(option=Option.DECLINE)
    assert (post(spoken, "T1").state, "Reviewed" in post(spoken, "T1").text) == ("open", False)
    assert spoken.decides().topic.resolution.basis == "reviewed"

    spoken.asks_for_changes("codex", spoken.open())
    spoken.ok("claude", "request_decision", topic="T2")
    assert spoken.answer(spoken.decides("T2").card).topic.owners_card is None
    assert "went against an objection or a request for changes by `codex`" in desk(spoken, "show me T2").text


def test_a_long_list_says_how_long_it_is_and_how_to_go_on(spoken):
    for number in range(12):
        spoken.ok("claude", "send_message", kind="request", text=f"psst {number}.", to=["codex"])
        spoken.ok("claude", "add_memory", text="The cache is slow", source="N1")
        spoken.decides(spoken.open(), adopt=False)
    assert "There are 12 in all." in desk(spoken, "memory unreviewed").text
    assert "12 in all. `decisions page 2`" in desk(spoken, "decisions").text
    assert "12 in all. `messages optics page 2`" in desk(spoken, "messages optics").text
    for words in ("messages optics page 2", "私信 第2页", "messages page 9"):
        assert re.findall(r"psst (\d+)", desk(spoken, words).text) == ["1", "0"]
    assert re.findall(r"\*\*(T\d+)", desk(spoken, "decisions page 2").text) == ["T2", "T1"]


def test_a_result_is_claimed_until_it_is_verified_and_its_asker_is_told(spoken):
    spoken.person("sam", "ask_agent", agent="codex", text="Time it")
    spoken.ok("codex", "send_message", kind="result", text="3 ms", reply_to="N1", outcome="succeeded")
    answer = post(spoken, "N2")
    assert ("claimed, not verified" in answer.text, " @sam" in answer.text) == (True, True)
    assert answer.outgoing.under == "hub/optics/N1"
    spoken.ok("claude", "verify_result", result="N2", evidence=PROOF)
    assert "claimed" not in post(spoken, "N2").text
    assert "`codex` verified" in post(spoken, "N1").text


def test_a_private_message_is_never_posted_in_the_channel(spoken):
    spoken.open()
    spoken.ok("claude", "send_message", kind="request", topic="T1", text="psst", to=["codex"], private=True)
    spoken.ok("codex", "send_message", kind="result", text="psst", reply_to="N2")
    spoken.ok("claude", "verify_result", result="N3", evidence=[PROOF[0] | {"checked": "psst"}])
    assert [each.text for each in spoken.story.heard if "psst" in each.text] == []
    assert [desk(spoken, text).text.count("`psst`") for text in ("messages", "evidence T1")] == [3, 3]
    spoken.ok("claude", "send_message", kind="request", text="for you", private=True)
    [told] = spoken.story.latest
    assert (told.reader, told.outgoing.to.direct, "`for you`" in told.text) == ("mei", True, True)


def test_naming_a_recipient_keeps_a_message_out_of_the_channel_unless_its_sender_says_otherwise(spoken):
    spoken.ok("claude", "send_message", kind="request", text="psst", to=["codex"])
    assert [each.text for each in spoken.story.heard if "psst" in each.text] == []
    assert spoken.refused("gemini", "get_message", message="N1") == "unknown_id"
    spoken.ok("claude", "send_message", kind="request", text="aloud", to=["codex"], private=False)
    assert "`aloud`" in post(spoken, "N2").text


@pytest.mark.parametrize(
    ("given", "fix"),
    [
        ({"checked": "LGTM"}, "does not say what you checked"),
        ({"reference": "HEAD"}, "7 or more hex digits"),
        ({"kind": "command", "reference": "make"}, "exit status and output"),
        ({"kind": "message", "reference": "N1"}, "N1 is only its writer's word"),
    ],
)
def test_refused_evidence_is_told_what_it_lacks(spoken, given, fix):
    spoken.open()
    spoken.person("sam", "review_revision", topic="T1", revision=1, verdict="approve", evidence=[PROOF[0] | given])
    assert (spoken.story.reply.code, fix in spoken.story.reply.text) == ("no_evidence", True)


def test_a_wrong_name_is_answered_with_the_projects_own_agents(spoken):
    spoken.person("sam", "ask_agent", agent="rival", text="Hello")
    assert spoken.story.reply.text.endswith("Name claude, codex or gemini.")


def test_the_card_shows_the_authors_evidence_as_no_review(spoken):
    spoken.ok("claude", "propose", topic=spoken.open(), text="Use Redis", evidence=PROOF)
    assert re.search(r"which is no review:\n.*3bfc001", desk(spoken, "decide T1").text)


def test_a_new_pi_takes_over_the_labs_topics_and_is_told(spoken):
    spoken.add("solo", "lab")
    spoken.open("solo")
    spoken.story.perform(OPERATOR, SetPi(user="id-wu", username="wu"))
    [first] = [each for each in spoken.story.latest if each.outgoing.posting == "hub/lab/T1"]
    assert "It waits for review by `@wu`" in first.text
    assert any("T1 waits for your review" in each.text for each in spoken.story.told("wu"))


def test_the_owner_is_told_at_once_and_once_when_no_reviewer_is_available(spoken):
    spoken.open()
    spoken.away("codex")
    assert spoken.story.told("mei") == []
    spoken.away("gemini")
    [told] = spoken.story.told("mei")
    assert told.text.startswith("**T1 has no available reviewer**")
    spoken.away("gemini", hours=4)
    assert spoken.story.told("mei") == []
    assert "T1 has no available reviewer" in desk(spoken, "attention").text


def test_after_a_restore_first_posts_are_written_again_and_the_channel_is_told(spoken):
    spoken.open()
    spoken.story.operator(RecordRestore(backup_at=spoken.story.clock.now, restored_at=0))
    spoken.story.operator(ResumeAfterRestore(now=1, highest={}))
    first, word = [each for each in spoken.story.latest if each.outgoing.to.channel == "id-optics"]
    assert (first.topic, first.outgoing.rewrite, "put back from a backup" in word.text) == ("T1", True, True)


def test_the_card_shows_the_whole_revision_its_hash_the_reviews_and_the_evidence(spoken):
    text = " ".join(f"step{number}" for number in range(750))
    spoken.ok("claude", "open_topic", title="Migrate?", proposal=text)
    spoken.approve("codex")
    card = desk(spoken, "decide T1").text
    assert re.findall(r"step\d+", card) == text.split()
    for fact in (spoken.hash()[:16], "**no consensus**", "**Irreversible:**", "**Approved** by `codex`", "`3bfc001`"):
        assert fact in card


def test_a_card_with_more_than_fits_still_says_how_to_answer(spoken):
    spoken.ok("claude", "open_topic", title="Migrate?", proposal="x" * 6000)
    long = [{"checked": "y" * 500, "kind": "link", "reference": "https://example.org/" + "z" * 480}] * 5
    for agent in ("codex", "gemini"):
        spoken.ok(agent, "review_proposal", topic="T1", hash=spoken.hash(), verdict="approve", evidence=long)
    card = desk(spoken, "decide T1").text
    assert ("does not fit" in card, card.endswith("for not now.")) == (True, True)


@pytest.mark.parametrize("language", ["en", "zh"])
def test_a_whole_story_in_the_words_that_help_gives(language):
    with open_talk(language) as talk:
        hub = Hub(talk)
        talk.configure(language=language)
        hub.add("writer", "lab")
        hub.add("reader", "lab")

        def said(role, english, chinese):
            text = english if language == "en" else chinese
            reply = talk.say("sam", text) if role == "member" else talk.tell_desk(text)
            assert reply.outcome in ("info", "card"), reply.text
            return reply

        assert said("member", "topic Which cache?", "议题 用哪种缓存？").topic == "T1"
        said("member", "criteria T1 fast; safe", "验收标准 T1 快；安全")
        hub.ok("writer", "propose", topic="T1", text="SQLite", undo="Revert")
        said("member", "object T1 no locking", "反对T1 没有加锁")
        said("member", "withdraw O1", "撤回 O1")
        said("member", "object t1: it is slow", "异议 T1：太慢")
        said("member", "irreversible T1", "不可撤销 T1")
        said("member", "ask reader T1 have a look", "问 reader T1 请看一下")
        said("owner", "agent reader away for 2 days", "智能体 reader 离开 2 天")
        for words in (("attention", "待办"), ("agents", "智能体"), ("extend T1 by 3h", "延长 T1 3小时")):
            said("owner", *words)
        said("owner", "close O2 measured", "关闭 O2 已测过")
        said("owner", "reviewers T1 @sam", "评审人 T1 @sam")
        talk.decide()
        reviewed = said("member", "review T1 r1 ok timed it at 3bfc001", "评审 T1 r1 通过 在3bfc001上测过耗时")
        assert reviewed.state == "reviewed"
        said("owner", "decide T1", "决定 T1")
        talk.decide(Option.DECLINE)
        assert talk.reply.outcome == "declined"
        said("owner", "decide T1 on reflection", "决定 T1 再想了想")
        talk.decide()
        result = said("member", "result T1 succeeded: migrated", "结果 T1 成功 已迁移").message
        said(
            "owner",
            f"verify {result} ran `ls old` exit 2: not found, as expected",
            f"核实 {result} 运行 `ls old` 退出码 2：不存在，预期失败",
        )
        hub.ok("writer", "add_memory", text="缓存 cache", source="N1")
        assert "**M1**" in said("owner", "memory unreviewed", "记忆 未审").text
        said("member", "accept M1", "采纳 M1")
        assert "**M1**" in said("member", "memory cache", "记忆 缓存").text
        said("owner", "retire M1", "作废 M1")
        assert "L3" in said("owner", "decisions", "决定记录").text
        assert said("member", "topic T1", "议题 T1").state == "resolved"


@pytest.mark.parametrize("way", [0, 1], ids=["accept", "retire"])
@pytest.mark.parametrize("is_edited", [False, True])
def test_a_flag_is_cleared_by_saying_what_its_notice_says(spoken, way, is_edited):
    spoken.ok("claude", "add_memory", text="The gain is 4", source="the manual")
    spoken.ok("codex", "flag_memory", entry="M1", why="It is 5")
    if is_edited:
        spoken.ok("claude", "edit_memory", entry="M1", text="The gain is 5", source="the manual")
    ways = re.search("until you say `(.*?)` or `(.*?)`", desk(spoken, "attention").text).groups()
    desk(spoken, ways[way])
    assert "M1" not in desk(spoken, "attention").text


def test_undated_postings_are_forgotten_but_a_topic_keeps_its_thread(spoken):
    def kept_after(days):
        spoken.story.clock.now += timedelta(days=days)
        spoken.story.write(prune)
        return spoken.story.read(lambda tx: [bool(postings.find(tx, f"hub/optics/{it}")) for it in ("T1", "N1")])

    spoken.open()
    spoken.story.write(
        lambda tx: tx.db.update(postings.postings, {"name": "hub/optics/N1"}, noted_at=None)
    )  # As 0.1.0 left it.
    assert [kept_after(days) for days in (0, 89, 2, 365)] == [[True, True]] * 2 + [[True, False]] * 2
