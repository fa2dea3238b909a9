"""What leaves the machine is what docs/model.md shows, and nothing else."""

import re
from pathlib import Path

from ledger.core.callers import Role
from ledger.gate import tools_for
from tests.bot.chat.model.mock import UNREAD, calls

PAGE = (Path(__file__).parents[4] / "docs" / "model.md").read_text(encoding="utf-8")
WITHHELD = {"undo", "last_change", "sign_in", "sign_out"}


def shown(label):
    return re.search(rf"^```text {label}\n(.*?)\n```", PAGE, re.DOTALL | re.MULTILINE)[1]


async def test_the_page_shows_every_word_that_is_sent(lab, model):
    await lab.request(lab.sam, "book INS-01 2026-11-09 14:00-15:00 purpose: unpublished-mutant")
    await lab.request(lab.ana, "book INS-02 2026-11-10 09:00-10:00 purpose: secret-compound")
    window = {"instrument": "INS-02", "start": "2026-11-10T08:00", "end": "2026-11-10T12:00"}
    model.will(calls("check_availability", **window), calls("show_result"))
    await lab.tell(lab.sam, lab.labops, UNREAD)
    model.will(calls("get_request", request="R2"), calls("show_result"))
    await lab.tell_desk(UNREAD)

    def sent(request):
        return [(each["role"], each["content"].replace(lab.site.suffix, "")) for each in request["messages"]]

    first, looked, at_desk, desk_looked = model.requests
    assert sent(first) == [("system", f"{shown('always')}\n{shown('proposer')}"), ("user", UNREAD)]
    assert sent(at_desk) == [("system", f"{shown('always')}\n{shown('desk')}"), ("user", UNREAD)]
    assert [role for role, _ in sent(looked)] == ["system", "user", "assistant", "tool"]
    assert sent(looked)[-1][1].strip() == shown("result")
    assert "secret-compound" in sent(desk_looked)[-1][1]

    assert set(first) - {"stream"} == {"model", "messages", "tools", "tool_choice"}
    for request, role in ((first, Role.PROPOSER), (at_desk, Role.DESK)):
        offered = {each["function"]["name"] for each in request["tools"]}
        assert offered == {each.name for each in tools_for(role) if not each.per_project} - WITHHELD | {
            "ask",
            "show_result",
        }
    private = [each for who in (lab.sam, lab.ana, lab.rao, lab.labops, lab.desk) for each in (who.id, who.token)]
    everything = repr((model.requests, model.headers))
    assert [each for each in (*private, lab.channel, lab.site.url, "unpublished-mutant") if each in everything] == []


async def test_a_providers_key_is_not_sent_to_another_server(proposer, model, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "synthetic-key-for-another-service")
    await proposer().say(UNREAD)
    assert "synthetic" not in repr(model.headers[0])


async def test_its_own_key_is(proposer, model):
    await proposer(model_api_key="synthetic-key").say(UNREAD)
    assert model.headers[0]["authorization"] == "Bearer synthetic-key"
