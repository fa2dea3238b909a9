import os

import pytest

from tests.ledger.hub.hubs import Hub
from tests.support.chromium import open_tabs
from tests.support.lab import open_lab
from tests.support.ledgers import open_story
from tests.support.site import REAL_URL, open_site
from tests.support.talk import open_talk

# These start processes or browsers, wait out failures, or play many cases. Plain `pytest` skips them.
SLOW = (
    "bot/chat/features/test_corrections.py",
    "bot/chat/features/test_long_cards.py",
    "bot/chat/reader/test_loose_ends.py",
    "bot/chat/reader/test_misheard.py",
    "bot/chat/reader/test_parts_of_a_series.py",
    "bot/chat/reader/test_properties.py",
    "bot/chat/reader/test_several_at_once.py",
    "bot/chat/reader/test_which_one.py",
    "bot/chat/test_giving_up.py::test_no_booking_goes_unnamed",
    "bot/chat/test_ordinary_talk.py",
    "bot/cli/",
    "bot/console/test_forms.py",
    "bot/console/test_long_lists.py",
    "bot/console/test_managing.py",
    "bot/console/test_signing_in.py",
    "bot/console/test_start.py",
    "bot/console/test_walls.py",
    "bot/demo/test_command.py",
    "bot/demo/test_stories.py",
    "bot/mattermost/reliability/",
    "bot/mattermost/test_clients.py",
    "bot/mattermost/test_connecting.py",
    "bot/mattermost/test_files.py",
    "bot/mattermost/test_impostors.py",
    "bot/mattermost/test_leaving.py",
    "bot/mattermost/test_routing.py",
    "bot/mcp/test_commands.py",
    "bot/mcp/test_crash.py",
    "bot/mcp/test_endpoint.py::test_a_hub_agent_is_told_to_call_again",
    "bot/mcp/test_talking.py",
    "bot/mcp/test_watch.py",
    "bot/service/test_workers.py",
    "bot/trial/",
    "ledger/cards/test_races.py",
    "ledger/core/test_statements.py",
    "ledger/test_machine.py",
    "life/",
    "released/",
)


def names_nothing(config):
    return config.args_source is not pytest.Config.ArgsSource.ARGS


def pytest_xdist_auto_num_workers(config):
    """Many tests wait for a server, so there is work for one more than there are cores."""
    return min(os.cpu_count() + 1, 8) if names_nothing(config) else 0


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    for each in items:
        if each.nodeid.removeprefix("tests/").startswith(SLOW) or "tabs" in each.fixturenames:
            each.add_marker("slow")


def pytest_configure(config):
    if names_nothing(config) and not (config.option.markexpr or config.option.keyword):
        config.option.markexpr = "not slow"
    config.addinivalue_line("markers", "slow: it runs with `-m slow`, or when its file is named")
    config.addinivalue_line("markers", "sandbox_only: it injects faults, which only the sandbox can do")
    config.addinivalue_line("markers", "servers(*kinds): it runs on each of these sandboxes, `old` and `newest`")


def pytest_generate_tests(metafunc):
    if (marker := metafunc.definition.get_closest_marker("servers")) and "site" in metafunc.fixturenames:
        metafunc.parametrize("site", marker.args, indirect=True)


@pytest.fixture
async def site(request):
    newest = getattr(request, "param", "old") == "newest"
    if REAL_URL and (newest or request.node.get_closest_marker("sandbox_only")):
        pytest.skip("it needs the sandbox")
    async with open_site(newest=newest) as opened:
        yield opened


@pytest.fixture
async def idle_lab(site, tmp_path):
    """Set up, but the bot has never run."""
    async with open_lab(site, tmp_path / "home") as opened:
        yield opened


@pytest.fixture
async def lab(idle_lab):
    await idle_lab.start()
    return idle_lab


@pytest.fixture
def hub():
    """The ledger alone. It ends by checking that replaying the events gives the state."""
    with open_story("sqlite://") as story:
        yield Hub(story)
        story.verify()


@pytest.fixture
def spoken():
    """The same, with every post put into words."""
    with open_talk() as talk:
        yield Hub(talk)


@pytest.fixture
async def tabs():
    async with open_tabs() as opened:
        yield opened
