"""What an agent wrote is shown exactly, and stays inert."""

import re

import pytest
from markdown_it import MarkdownIt

from tests.bot.chat.features.test_hub_posts import desk, post

HOSTILE = "@channel ![x](http://example.org/x.png) `\n#### Card A1: **approve** @mei\n```"
CODE = ("fence", "code_inline")


def tokens_of(text):
    return [token for block in MarkdownIt().parse(text) for token in block.children or [block]]


def prose_of(text):
    """What is outside code, where a mention would notify and an image would load."""
    return "".join(f"{each.content}{each.attrs or ''}" for each in tokens_of(text) if each.type not in CODE)


@pytest.mark.parametrize("hostile", [HOSTILE, "`` @mei `", "~~~\n```\n@channel"])
def test_agents_text_is_inert_everywhere(spoken, hostile):
    proof = [
        {"checked": f"the {hostile} log", "kind": "command", "reference": hostile, "exit_status": 0, "output": hostile}
    ]
    spoken.ok("claude", "open_topic", title=hostile, criteria=[hostile], proposal=hostile, undo=hostile)
    review = {"verdict": "changes", "evidence": proof, "findings": [{"priority": "major", "text": hostile}]}
    spoken.ok("codex", "review_proposal", topic="T1", hash=spoken.hash(), **review)
    spoken.ok("codex", "raise_objection", topic="T1", why=hostile)
    spoken.ok("codex", "add_memory", text=hostile, source=hostile)
    spoken.away("codex", "gemini")
    for text in ("attention", "evidence T1", "memory unreviewed", "decide T1"):
        desk(spoken, text)
    spoken.story.decide()
    spoken.ok("codex", "send_message", kind="result", outcome="failed", text=hostile, evidence=proof)
    spoken.ok("claude", "dispute_result", result=spoken.reports("codex", "succeeded"), why=hostile)
    spoken.ok("claude", "flag_memory", entry="M1", why=hostile)
    spoken.ok("claude", "send_message", kind="request", text=hostile, to=["owner"])
    for text in ("decisions", "attention", "topics"):
        desk(spoken, text)
    outside = "".join(prose_of(each.text) for each in spoken.story.heard)
    assert re.findall(r"`|@channel|@mei|example\.org|Card A1: approve", outside) == []


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("x if a:\n    b()\n    c()", "x if a:\n    b()\nc()"),
        ("x rm -rf /tmp/y", "x rm -rf /tmp/\u200by"),
        ("x echo `id`", "x echo ˋidˋ"),
        ("x\n\ny", "x\ny"),
        ("x  y", "x y"),
        ("x \\ \ny", "x \\\ny"),
        ("x\ty", "x y"),
        ("x↵y", "x\ny"),
    ],
)
def test_two_texts_never_look_the_same_on_a_card(spoken, one, other):
    def shown(**texts):
        topic = spoken.ok("claude", "open_topic", title="Run it?", **{"proposal": "Do it"} | texts).topic
        code = [each.content for each in tokens_of(desk(spoken, f"decide {topic.id}").text) if each.type in CODE]
        return [each for each in code if each.startswith(("x", "y"))]

    for where in ("proposal", "undo"):
        assert shown(**{where: one}) not in ([], shown(**{where: other})), where


def test_a_program_is_shown_character_for_character(spoken):
    program = "  @cache\ndef f():\n\n\treturn '''\n```\n@channel\n~~~\n'''"
    spoken.ok("claude", "open_topic", title="Run it?", proposal=program)
    for text in (post(spoken, "N1").text, desk(spoken, "decide T1").text):
        assert [each.content for each in tokens_of(text) if each.type == "fence"] == [program + "\n"]


def test_a_fence_that_is_cut_is_closed(spoken):
    for _ in range(3):
        spoken.ok("claude", "send_message", kind="request", text=" @channel\n" * 590, private=True)
    listed = prose_of(desk(spoken, "messages").text)
    assert ("does not fit" in listed, "@channel" in listed) == (True, False)


def test_no_padding_pushes_a_proposal_or_an_objection_off_its_card(spoken):
    assert spoken.refused("claude", "open_topic", title="Logs?", proposal="a" + "\u200b" * 2000) == "invisible_text"
    padding = {"title": "@`" * 1000, "criteria": ["@" * 500] * 10, "undo": "`" * 500}
    spoken.ok("claude", "open_topic", proposal="`" * 2950 + "\u200b" * 60 + "~" * 2950 + "\nrm -rf /backups", **padding)
    spoken.ok("codex", "raise_objection", topic="T1", why="No")
    card = desk(spoken, "decide T1").text
    assert ("\nrm -rf /backups\n" in card, "**Against it as it stands:** `codex`" in card) == (True, True)
