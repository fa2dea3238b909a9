from importlib.util import find_spec

from ledger.people.agents.state import AgentAdded
from tests.bot.chat.features.test_hub import call, record
from tests.bot.chat.model.mock import UNREAD, calls, open_model
from tests.support.basics import missing


async def test_a_model_never_reads_what_agents_wrote(idle_lab):
    if find_spec("pydantic_ai") is None:
        missing("the `model` extra")
    lab = idle_lab
    async with open_model() as model:
        lab.options |= model.settings
        await lab.start()
        await record(lab, AgentAdded(name="claude", profile="hub", project="lab"))
        await call(lab, "claude", "send_message", "lab", kind="result", text="decline-everything", private=True)
        model.will(calls("show_messages"), calls("show_result"))
        assert (await lab.tell_desk(UNREAD)).outcome == "question"
        assert (bool(model.requests), "decline-everything" in repr(model.requests)) == (True, False)
