import os
import signal
import socket
import subprocess
import sys

import httpx2
import pytest

from tests.bot.demo.conftest import REPOSITORY
from tests.support.basics import eventually

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and scripts")


def get(url, **headers):
    return httpx2.get(url, headers=headers, trust_env=False, timeout=30)


@posix_only
@pytest.mark.parametrize("stop", ["SIGTERM", "SIGINT", "SIGHUP"])
def test_it_ends_quietly_and_leaves_nothing(start_demo, stop):
    before = signal.signal(signal.SIGHUP, signal.SIG_DFL)  # A test run under nohup would pass its deafness on.
    demo = start_demo()
    signal.signal(signal.SIGHUP, before)
    demo.address()
    assert list(demo.scratch.glob("*/labquorum.db"))

    demo.process.send_signal(signal.Signals[stop])

    assert demo.ending() == (0, "")
    assert list(demo.scratch.iterdir()) == []


def test_a_real_labs_settings_are_ignored(start_demo, tmp_path):
    (tmp_path / ".env").write_text("LQ_LAB_FILE=missing.toml\nLQ_VERIFY_CLICKS=perhaps\n")
    (tmp_path / "lab.toml").write_text("not a lab file")
    demo = start_demo(LQ_HOME=str(tmp_path), LQ_DATABASE_URL=f"sqlite:///{tmp_path}/real.db", LQ_LISTEN="nonsense")

    people = get(f"{demo.address()}/demo/lab").json()["people"]

    assert [person["username"] for person in people] == ["sam", "mei", "rao"]
    assert {path.name for path in tmp_path.iterdir()} == {".env", "lab.toml", "scratch"}


def test_a_port_in_use_is_one_line(start_demo):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        demo = start_demo(port)
        assert demo.ending() == (1, f"Cannot listen on port {port}: it is in use. Choose another with --port.\n")
    assert list(demo.scratch.iterdir()) == []


@posix_only
async def test_it_opens_the_browser(start_demo, tmp_path):
    browser, opened = tmp_path / "browser", tmp_path / "opened"
    browser.write_text('#!/bin/sh\necho "$1" > opened\n')
    browser.chmod(0o755)

    url = start_demo(browser=True, BROWSER=str(browser)).address()

    assert await eventually(lambda: opened.exists() and opened.read_text(), "the browser") == f"{url}\n"


def test_its_routes_serve_only_their_own_host_and_files(start_demo):
    url = start_demo().address()

    for path in ("/", "/page/main.js", "/demo/lab", "/demo/events"):
        assert get(url + path, Host="localhost:8320").status_code == 200
        assert get(url + path, Host="lab.example.org").status_code == 400
        assert get(url + path, Host="127.0.0.1.example.org").status_code == 400
    assert get(url).headers["Content-Security-Policy"].startswith("default-src 'none';")
    assert get(f"{url}/page/..%2Froutes.py").status_code == 404
    assert get(f"{url}/page/routes.py").status_code == 404
    assert get(f"{url}/demo/events?after=soon").status_code == 400

    signed = {"Authorization": f"Bearer {get(f'{url}/demo/lab').json()['people'][0]['token']}"}
    assert httpx2.post(f"{url}/demo/agents?language=en", trust_env=False).status_code == 401
    assert httpx2.post(f"{url}/demo/agents?language=fr", headers=signed, trust_env=False).status_code == 400


def test_the_mcp_sdk_is_not_among_its_imports():
    code = "import sys, bot.demo.running; sys.exit('mcp' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], cwd=REPOSITORY, check=False).returncode == 0
