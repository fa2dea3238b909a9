"""deploy/ keeps up with the project. None of this builds an image or starts a service."""

import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.support.basics import missing

ROOT = Path(__file__).parents[3]
DEPLOY = ROOT / "deploy"
PYPROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
EXTRAS = PYPROJECT["project"]["optional-dependencies"]
NEEDED = {
    "requirements.txt": PYPROJECT["project"]["dependencies"] + [each for extra in EXTRAS.values() for each in extra],
    "build-requirements.txt": PYPROJECT["build-system"]["requires"],
}


def entries(name):
    return (DEPLOY / name).read_text(encoding="utf-8").replace("\\\n", "").splitlines()


@pytest.mark.parametrize("name", NEEDED)
def test_every_dependency_is_pinned_at_a_version_that_it_allows(name):
    pinned = dict(each.split()[0].split("==") for each in entries(name))
    stale = [
        str(each)
        for each in map(Requirement, NEEDED[name])
        if (key := canonicalize_name(each.name)) not in pinned or pinned[key] not in each.specifier
    ]
    assert stale == [], f"deploy/{name} is out of date. Run deploy/pin.sh, which writes it again with `uv export`."


@pytest.mark.parametrize("name", NEEDED)
def test_every_line_is_a_version_with_hashes_and_names_no_index(name):
    form = re.compile(r"[a-z0-9-]+==[\w.!+]+( ; [^/]+?)?(\s+--hash=sha256:[0-9a-f]{64})+")
    assert [each[:60] for each in entries(name) if not form.fullmatch(each)] == []


def test_the_image_gets_every_package_and_extra_and_fetches_nothing_unbound():
    dockerfile = (DEPLOY / "Dockerfile").read_text(encoding="utf-8")
    let_in = (DEPLOY / "Dockerfile.dockerignore").read_text(encoding="utf-8").splitlines()
    for package in PYPROJECT["tool"]["hatch"]["build"]["targets"]["wheel"]["packages"]:
        assert f"COPY {package} {package}\n" in dockerfile
        assert f"!{package}" in let_in
    assert set(re.search(r"\.whl\)\[(.*?)\]", dockerfile)[1].split(",")) == set(EXTRAS)
    installs = re.findall("pip install .*", dockerfile)
    assert [bool(re.search("--require-hashes|--no-index", each)) for each in installs] == [True] * 3


@pytest.mark.skipif(sys.platform != "linux", reason="systemd is for Linux")
@pytest.mark.parametrize("name", ["labquorum.service", "labquorum-user.service"])
def test_systemd_accepts_the_unit(tmp_path, name):
    if not shutil.which("systemd-analyze"):
        missing("systemd-analyze")
    # It insists that the program exists, and `lq` is not installed where the unit expects it.
    unit, count = re.subn(r"(?m)^ExecStart=\S+/lq run$", f'ExecStart="{sys.executable}"', (DEPLOY / name).read_text())
    (tmp_path / name).write_text(unit)
    checked = subprocess.run(["systemd-analyze", "verify", tmp_path / name], capture_output=True, text=True)
    assert (count, checked.returncode) == (1, 0), checked.stderr
    assert name not in checked.stderr  # An unknown key is only a warning.
