import pytest

from tests.ledger.hub.hubs import Hub
from tests.support.chromium import open_tabs
from tests.support.lab import open_lab
from tests.support.ledgers import open_story
from tests.support.site import REAL_URL, open_site
from tests.support.talk import open_talk


def pytest_configure(config):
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
