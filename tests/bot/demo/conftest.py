import os
import re
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.support.basics import PATIENCE

REPOSITORY = Path(__file__).parents[3]


class Demo:
    """An `lq demo` process, which keeps its temporary folder under `scratch`."""

    def __init__(self, folder, arguments, variables):
        self.scratch = folder / "scratch"
        self.scratch.mkdir(exist_ok=True)
        self.process = subprocess.Popen(
            [sys.executable, "-c", "from bot.cli import main; main()", "demo", *arguments],
            cwd=folder,
            env=os.environ | {"PYTHONPATH": str(REPOSITORY), "TMPDIR": str(self.scratch)} | variables,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )

    def address(self):
        line = self.process.stdout.readline()
        assert line, self.process.stderr.read()
        return re.fullmatch(r"The demo is at (http://127\.0\.0\.1:\d+)\n", line)[1]

    def ending(self):
        """Its exit status, and what it wrote to standard error."""
        _, errors = self.process.communicate(timeout=PATIENCE)
        return self.process.returncode, errors


@pytest.fixture
def start_demo(tmp_path):
    with ExitStack() as stack:

        def start(port=0, *, browser=False, **variables):
            demo = Demo(tmp_path, ["--port", str(port), *([] if browser else ["--no-browser"])], variables)
            stack.enter_context(demo.process)
            stack.callback(demo.process.kill)
            return demo

        yield start
