import asyncio
import logging
import os
import signal
import ssl
import sys
from datetime import datetime, timedelta
from email.utils import parsedate_to_datetime
from ipaddress import ip_address
from pathlib import Path

import httpx2
import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat
from starlette.responses import HTMLResponse
from starlette.routing import Route
from websockets.asyncio.client import connect
from websockets.exceptions import ConnectionClosedError

from adapters.sandbox import Sandbox

CONFORMANCE = Path(__file__).resolve().parents[4] / "shared/mattermost/conformance.py"


@pytest.mark.skipif(not CONFORMANCE.exists(), reason="the conformance script is not beside this checkout")
async def test_passes_the_checks_that_a_real_server_passes():
    env = {key: value for key, value in os.environ.items() if not key.startswith("MATTERMOST_")}
    async with Sandbox(base_path="/chat") as box:
        run = await asyncio.create_subprocess_exec(sys.executable, CONFORMANCE, box.url, stdout=-1, env=env)
        output = (await run.communicate())[0].decode()
    assert output.endswith("35 passed, 0 failed\n"), output


async def test_a_taken_port_raises_oserror():
    async with Sandbox() as box:
        with pytest.raises(OSError, match=r"(?i)address"):
            await Sandbox(port=httpx2.URL(box.url).port).__aenter__()


async def test_extra_routes_share_the_origin_and_the_api_keeps_its_base_path():
    page = Route("/", lambda request: HTMLResponse("demo"))
    async with Sandbox(base_path="chat/", extra_routes=[page]) as box, httpx2.AsyncClient(trust_env=False) as http:
        origin = box.url.removesuffix("/chat")
        assert (await http.get(origin)).text == "demo"
        assert (await http.get(f"{origin}/api/v4/system/ping")).status_code == 404
        ping = await http.get(f"{box.url}/api/v4/system/ping")
    assert parsedate_to_datetime(ping.headers["Date"]).tzinfo
    assert "Server" not in ping.headers


async def test_serves_tls_quietly_and_leaves_nothing_running(tmp_path, caplog):
    key, name = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string("CN=sandbox")
    days = (datetime.now() - timedelta(2), datetime.now() + timedelta(2))
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, *days)
    builder = builder.add_extension(x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1"))]), False)
    (cert := tmp_path / "cert").write_bytes(builder.sign(key, hashes.SHA256()).public_bytes(Encoding.PEM))
    (tmp_path / "key").write_bytes(key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()))
    trust, handler, tasks = (
        ssl.create_default_context(cafile=cert),
        signal.getsignal(signal.SIGINT),
        asyncio.all_tasks(),
    )
    caplog.set_level(logging.DEBUG)

    async with Sandbox(tls=(cert, tmp_path / "key")) as box, httpx2.AsyncClient(verify=trust, trust_env=False) as http:
        ws = await connect(
            f"{box.url.replace('https', 'wss')}/api/v4/websocket", ssl=trust, proxy=None, ping_interval=None
        )
        assert (await http.get(f"{box.url}/api/v4/system/ping")).json()["status"] == "OK"
        assert signal.getsignal(signal.SIGINT) is handler
    with pytest.raises(ConnectionClosedError):
        await ws.recv()
    assert not [task for task in asyncio.all_tasks() - tasks if "run_asgi" in repr(task)]
    assert not [record for record in caplog.records if record.name.startswith(("uvicorn", "sandbox"))]


async def test_a_post_is_not_logged(site, caplog):
    caplog.set_level(logging.DEBUG)
    await site.ada.say("@bot hello")
    assert {record.name.partition(".")[0] for record in caplog.records} <= {"httpx2", "httpcore2"}
