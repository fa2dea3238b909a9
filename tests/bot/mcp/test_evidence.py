"""With `--repo`, a cited commit or file hash is looked up among what is committed."""

import hashlib
import shutil

import pytest

from tests.support.processes import lq
from tests.support.repositories import Repository

pytestmark = pytest.mark.asyncio(loop_scope="module")


def citing(kind, reference):
    return [{"checked": "it does what the proposal says", "kind": kind, "reference": reference}]


def sha256(text):
    return hashlib.sha256(text.encode()).hexdigest()


async def with_a_repository(shared, folder):
    project, *agents = await shared.team(2)
    repository = Repository(folder / "the repo")
    run = await lq("project", "add", project.name, "--repo", str(repository.path), **shared.lab.environment())
    assert run.status == 0, run
    return repository, project, *agents


async def test_only_what_is_committed_is_found_and_nothing_is_run(shared, tmp_path):
    repository, project, author, _ = await with_a_repository(shared, tmp_path)
    old = repository.commit("src/my cache.py", "one")
    blob = repository.git("rev-parse", "HEAD:src/my cache.py")
    amended = repository.commit("src/my cache.py", "wrong")
    repository.git("reset", "--hard", "HEAD~")
    repository.git("switch", "-c", "topic")
    branch = repository.commit("notes.md", "two")
    repository.git("switch", "main")
    repository.commit(".gitattributes", "* filter=trap diff=trap")
    repository.git("gc")
    (repository.path / ".git/refs/heads/broken").write_text("1" * 40)
    repository.stage("staged.py", "three")
    for key in ("filter.trap.smudge", "filter.trap.clean", "diff.trap.textconv", "core.fsmonitor"):
        repository.git("config", key, f"touch {tmp_path / 'sprung'}")
    expected = {
        ("commit", old): True,
        ("commit", branch[:7].upper()): True,
        ("commit", amended): False,
        ("commit", blob): False,
        ("commit", f"{old} and 1234abcd"): False,
        ("file_hash", f"src/my cache.py {sha256('one')}"): True,
        ("file_hash", f"{sha256('two')}  ./notes.md"): True,
        ("file_hash", blob): True,
        ("file_hash", f"notes.md {sha256('one')}"): False,
        ("file_hash", f"staged.py {sha256('three')}"): False,
        ("file_hash", f"Makefile {sha256('two')}"): False,
        ("file_hash", f"prod/notes.md {sha256('two')}"): False,
        ("file_hash", f"sha256 of notes.md: {sha256('two')}"): True,
        ("link", "https://example.org/build/1"): None,
    }

    found = {}
    for cited in expected:
        sent = await author.do("send_message", kind="result", text="Look", evidence=citing(*cited))
        found[cited] = sent["message"]["evidence"][0]["found"]

    assert (found, (tmp_path / "sprung").exists()) == (expected, False)
    await shared.lab.settled()
    said = "".join(each.text for each in await shared.lab.said_in(project.channel))
    assert [said.count(each) for each in ("**Found in", "**Not found in", "Claimed:")] == [6, 7, 1]


async def test_one_that_is_not_there_supports_no_approval_of_an_agent_or_a_person(shared, tmp_path):
    repository, project, author, reviewer = await with_a_repository(shared, tmp_path)
    commit, topic = repository.commit("cache.py", "one"), await author.proposes()

    assert (await reviewer.reviews(topic, evidence=citing("commit", "3bfc001")))["code"] == "no_evidence"
    assert (await reviewer.reviews(topic, evidence=[citing("commit", "3bfc001")[0] | {"found": True}]))["code"]
    for words in (
        "read commit 3bfc001",
        "read commit 3bfc001 at https://example.org/x",
        "ran `pytest`, exit 0: fine, then ran `mypy`, exit 1: 3 errors",
        f"pytest exited 1 on commit {commit}",
    ):
        assert (await shared.in_channel(project, f"review T1 r1 ok {words}")).code == "no_evidence", words
    assert (await shared.in_channel(project, f"review T1 r1 ok read commit {commit}")).code is None
    assert "code" not in await reviewer.reviews(topic, evidence=citing("commit", commit))
    shutil.rmtree(repository.path)
    assert (await reviewer.reviews(topic, evidence=citing("commit", commit)))["code"] == "no_evidence"


async def test_a_folder_that_is_no_repository_is_named(shared, tmp_path):
    run = await lq("project", "add", "lab", "--repo", str(tmp_path), **shared.lab.environment())
    assert (run.status != 0, "is not a git repository" in run.err) == (True, True)
