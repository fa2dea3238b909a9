import pytest
import pytest_asyncio

from tests.bot.mcp.clients import Outside
from tests.support.lab import open_lab
from tests.support.site import open_site


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def shared(tmp_path_factory):
    """One running lab for a module, whose tests each make agents and projects of their own."""
    async with open_site() as site, open_lab(site, tmp_path_factory.mktemp("home")) as lab:
        await lab.start()
        yield Outside(lab)


@pytest.fixture
def outside(idle_lab):
    """A lab of the test's own, for it to start."""
    return Outside(idle_lab)
