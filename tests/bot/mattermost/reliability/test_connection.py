"""The socket comes back by itself, and says what is wrong while it cannot."""

import asyncio
import json
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import pytest
from tenacity import RetryCallState

from adapters.mattermost import retrying, socket
from adapters.mattermost.errors import Rejected, Unreachable, Untrusted, seconds_in
from adapters.mattermost.socket import Pulse
from adapters.sandbox import websocket
from config.errors import ConfigError
from tests.bot.mattermost.reliability.outages import BOOK, metrics, reason, say, sockets_down
from tests.support.basics import eventually
from tests.support.certificates import certificates
from tests.support.lab import open_lab
from tests.support.site import open_site


@pytest.fixture
def pauses(monkeypatch):
    """The retry number of each of the sockets' pauses, which are cut short."""
    asked = []
    monkeypatch.setattr(retrying, "pause", lambda state: asked.append(state.attempt_number - 1) or 0.02)
    return asked


@pytest.mark.sandbox_only
async def test_a_reset_connection_is_made_again(lab, logged):
    """https://github.com/errbotio/err-backend-mattermost/issues/57"""
    lab.faults.cut_sockets()
    await eventually(lambda: len(logged("connected")) == 2)
    assert (await lab.ask(lab.sam, BOOK)).outcome == "pending"


@pytest.mark.sandbox_only
@pytest.mark.parametrize("code", [1000, 1001])
async def test_an_idle_socket_closed_by_a_proxy_does_not_end_the_bot(lab, logged, code):
    """https://github.com/yGuy/chatgpt-mattermost-bot/issues/53"""
    lab.faults.cut_sockets(close_code=code)
    await eventually(lambda: len(logged("connected")) == 2)
    assert (await lab.ask(lab.sam, BOOK)).outcome == "pending"


@pytest.mark.sandbox_only
async def test_a_restarted_server_gets_one_new_connection_and_no_loop(lab, logged):
    """https://github.com/mattermost/mattermost/issues/30388"""
    await lab.request()
    lab.faults.cut_sockets(forget=True)
    await eventually(lambda: len(logged("caught_up")) == 2)
    await lab.tell_desk("A1 1")
    await lab.ask(lab.sam, "mine")
    assert [len(logged(event)) for event in ("disconnected", "connected", "caught_up")] == [2, 2, 2]


@pytest.mark.sandbox_only
async def test_an_upgrade_answered_with_200_is_explained_once_and_backed_off_from(pauses, lab, logged):
    """https://github.com/attzonko/mmpy_bot/issues/334"""
    lab.faults.refuse_sockets(200)
    lab.faults.cut_sockets(user_ids=[lab.desk.id])
    await eventually(lambda: len(pauses) >= 5)

    why = await reason(lab, "desk socket")
    assert all(words in why for words in ("HTTP 200", "LQ_MATTERMOST_URL", "proxy"))
    assert (pauses[:5], [line["reason"] for line in logged("disconnected")].count(why)) == ([0, 1, 2, 3, 4], 1)


@pytest.mark.sandbox_only
async def test_the_back_off_starts_afresh_after_a_success_and_not_after_a_mere_upgrade(pauses, lab, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(websocket, "_greet", lambda *_: False)  # Each socket is upgraded, and dropped without a word.
        lab.faults.cut_sockets(user_ids=[lab.desk.id])
        await eventually(lambda: len(pauses) >= 3)
    await lab.ready()
    failures = len(pauses)

    lab.faults.cut_sockets(user_ids=[lab.desk.id])
    await eventually(lambda: pauses[failures:])

    assert pauses[: failures + 1] == [*range(failures), 0]


def pause_before(retry, error=None):
    state = RetryCallState(None, None, (), {})
    state.attempt_number = retry + 1
    state.set_exception((Exception, error or Exception(), None))
    return retrying.pause(state)


def test_the_first_retry_comes_within_a_second_and_later_ones_back_off_with_jitter():
    drawn = [[pause_before(retry) for _ in range(200)] for retry in (0, 2, 4, 7, 10_000)]
    assert max(drawn[0]) < 1
    assert max(drawn[0]) <= min(drawn[1]) <= max(drawn[1]) <= min(drawn[2]) <= max(drawn[2]) <= min(drawn[3])
    assert max(drawn[4]) <= 30
    assert all(len(set(each)) > 100 for each in drawn)


def test_retry_after_lengthens_a_pause_and_never_shortens_it():
    assert 7 <= pause_before(0, Rejected("GET /", 429, retry_after=7)) < 8
    assert pause_before(10, Rejected("GET /", 429, retry_after=0)) >= 15


def test_retry_after_is_read_as_seconds_or_a_date_and_is_capped():
    headers = ["3", "-3", "9" * 400, "soon", "", None, "Wed, 21 Oct 99999999999999999999 07:28:00 GMT"]
    assert [seconds_in(each) for each in headers] == [3, 0, 3600, None, None, None, None]
    assert seconds_in(format_datetime(datetime.now(UTC) + timedelta(minutes=30))) == pytest.approx(1800, abs=100)


@pytest.mark.sandbox_only
async def test_a_silent_socket_is_noticed_and_what_it_lost_is_fetched(idle_lab, logged):
    lab = idle_lab
    lab.pulse = Pulse(every=0.1, answer_within=1)
    await lab.start()
    lab.faults.silence_sockets()
    assert (await lab.ask(lab.sam, BOOK)).outcome == "pending"
    assert any("gone silent" in line["reason"] for line in logged("disconnected"))


async def test_a_revoked_token_is_named_never_logged_and_loses_nothing(idle_lab, logged, monkeypatch):
    monkeypatch.setattr(websocket, "AUTHENTICATION_SECONDS", 0.1)
    lab = idle_lab
    lab.pulse = Pulse(every=0.1)
    await lab.start()
    (token,) = await lab.admin.call(f"GET /users/{lab.desk.id}/tokens")
    await lab.admin.call("POST /users/tokens/disable", {"token_id": token["id"]})
    assert "no longer accepts this bot's token" in await reason(lab, "desk socket")
    post = await lab.rao.post(lab.desk_channel, "queue")

    await lab.admin.call("POST /users/tokens/enable", {"token_id": token["id"]})

    await lab.ready()
    assert (await lab.only_reply_to(post)).outcome == "info"
    assert lab.desk.token not in json.dumps(logged(), default=str)


@pytest.mark.sandbox_only
async def test_a_token_revoked_while_the_socket_was_down_is_not_taken_for_a_network_fault(lab, logged, monkeypatch):
    monkeypatch.setattr(websocket, "AUTHENTICATION_SECONDS", 0.1)
    (token,) = await lab.admin.call(f"GET /users/{lab.desk.id}/tokens")
    await lab.admin.call("POST /users/tokens/revoke", {"token_id": token["id"]})
    lab.faults.cut_sockets()
    await eventually(lambda: any("this bot's token" in line["reason"] for line in logged("disconnected")), patience=12)


@pytest.mark.sandbox_only
async def test_readiness_and_the_metrics_follow_the_sockets_and_liveness_does_not(lab):
    async def state():
        figures = await metrics(lab)
        statuses = [(await lab.site.http.get(lab.url + path)).status_code for path in ("/healthz", "/readyz")]
        return [*statuses, figures["lq_connected", "proposer"], figures["lq_connected", "desk"]]

    async with sockets_down(lab, resumable=True):
        assert await state() == [200, 503, 0, 0]
    assert await state() == [200, 200, 1, 1]


@pytest.mark.sandbox_only
async def test_a_lab_that_has_run_waits_at_its_start_for_mattermost(lab):
    await lab.stop()
    post = await say(lab, lab.sam, BOOK)
    lab.faults.lose_response("GET", "/users/me", times=4)
    await lab.start()
    assert (await lab.only_reply_to(post)).outcome == "pending"


@pytest.mark.sandbox_only
async def test_a_lab_that_has_run_waits_out_a_proxys_404(lab, logged):
    await lab.stop()
    lab.faults.fail("GET", "/users/me", status=404, times=4)
    await lab.start()
    assert ["LQ_MATTERMOST_URL" in line["reason"] for line in logged("waiting_for_mattermost")] == [True]


@pytest.mark.sandbox_only
async def test_a_first_run_outlasts_a_busy_server(idle_lab):
    idle_lab.faults.fail("GET", "/users/me", status=500, times=4)
    await idle_lab.start()
    assert (await idle_lab.ask(idle_lab.sam, "mine")).outcome == "info"


@pytest.mark.sandbox_only
async def test_a_first_run_stops_at_an_address_that_is_not_mattermost(idle_lab):
    idle_lab.options["mattermost_url"] = idle_lab.site.url + "/typo"
    with pytest.raises((ConfigError, Unreachable), match="LQ_MATTERMOST_URL"):
        await idle_lab.start()


@pytest.fixture
async def private_lab(tmp_path):
    """On a sandbox under /chat, whose certificate is from the CA in ca.pem and not from the one in other.pem."""
    _, cert, key = certificates(tmp_path)
    async with (
        open_site(real=False, ca_file=tmp_path / "ca.pem", tls=(cert, key), base_path="/chat") as site,
        open_lab(site, tmp_path / "home") as lab,
    ):
        yield lab


async def test_it_connects_over_wss_with_a_private_ca_under_a_sub_path(private_lab, tmp_path):
    """https://github.com/Vaelor/python-mattermost-driver/pull/122"""
    lab = private_lab
    lab.options["mattermost_ca_file"] = tmp_path / "ca.pem"
    await lab.start()
    _, card = await lab.request()
    await lab.rao.click(card, "approve")
    assert (lab.site.url[:6], lab.site.url[-5:], len(lab.bookings())) == ("https:", "/chat", 1)


@pytest.mark.parametrize("ca_file", [None, "other.pem"])
async def test_an_untrusted_certificate_is_refused_by_naming_the_setting(private_lab, tmp_path, ca_file):
    lab = private_lab
    lab.options["mattermost_ca_file"] = ca_file and tmp_path / ca_file
    with pytest.raises(Untrusted, match="set LQ_MATTERMOST_CA_FILE"):
        await lab.start()

    events = asyncio.Queue()
    server = socket.Server(lab.site.url, lab.options["mattermost_ca_file"])
    listening = asyncio.create_task(socket.EventSocket(server, lab.desk.token, events.put_nowait, Pulse()).run())
    assert "set LQ_MATTERMOST_CA_FILE" in (await events.get()).reason
    listening.cancel()
    assert all(each.token not in (lab.labops.token, lab.desk.token) for each in lab.faults.requests)
