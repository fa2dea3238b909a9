"""Run with `python -m benchmarks.chaos`: on the sandbox, or on the throw-away server in LQ_TEST_MATTERMOST_URL."""

import argparse
import asyncio
import shutil
import sys
import tempfile
from pathlib import Path

from benchmarks.chaos.run import Plan, run
from tests.support.ledgers import DATABASES
from tests.support.postgres import PROGRAMS, find_programs
from tests.support.site import REAL_URL

_LEAST_PER_ROUND = 8


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.chaos", description=__doc__)
    for name in ("seed", "messages", "approvals", "kills"):
        parser.add_argument(f"--{name}", type=int, default=getattr(Plan, name), help="default: %(default)s")
    parser.add_argument("--restart-command", help="restarts the server, and returns when it is up; run once, halfway")
    parser.add_argument("--database", choices=DATABASES, default=Plan.database, help="default: %(default)s")
    plan = Plan(**vars(parser.parse_args()))
    if min(plan.approvals, plan.kills) < 0 or plan.messages < max(plan.approvals, _LEAST_PER_ROUND * (plan.kills + 1)):
        parser.error(f"--messages must cover --approvals, and {_LEAST_PER_ROUND} for each start of the bot")
    if plan.restart_command and not REAL_URL:
        parser.error("--restart-command needs a server of its own: set LQ_TEST_MATTERMOST_URL")
    if plan.database == "postgresql" and find_programs() is None:
        parser.error(f"--database postgresql needs {PROGRAMS}")

    home = Path(tempfile.mkdtemp(prefix="lq-chaos-"))
    print(f"The lab and its run.log are in {home}, which is kept if the run fails.", file=sys.stderr)
    report = asyncio.run(run(plan, home, lambda line: print(line, file=sys.stderr)))
    findings = report.findings
    print(f"{report.server}, {plan.database}, seed {plan.seed}, {report.seconds} s")
    for title, figures in (("Done", findings.totals), ("Injected", report.injected), ("Must be 0", findings.faults)):
        print(title, *(f"{number:7}  {name}" for name, number in sorted(figures.items())), sep="\n")
    print("PASSED" if findings.passed else "FAILED")
    if not findings.passed:
        return 1
    shutil.rmtree(home)
    return 0


if __name__ == "__main__":
    sys.exit(main())
