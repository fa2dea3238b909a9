"""Scores the reader on files of conversations. README.md has their format. Exits with 1 after an unmeant write."""

import argparse
import asyncio
import sys
from pathlib import Path

from benchmarks.talk.scoring import score
from config.logs import set_up_logging

parser = argparse.ArgumentParser(prog="python -m benchmarks.talk", description=__doc__)
parser.add_argument("files", nargs="+", type=Path, metavar="FILE")
parser.add_argument("--misses", action="store_true", help="also show each conversation that went wrong")
options, unmeant = parser.parse_args(), 0
set_up_logging("json", "error")
for path in options.files:
    marks = asyncio.run(score(path))
    for each in marks if options.misses else ():
        if each.unmeant or not each.at_once:
            print("UNMEANT" if each.unmeant else "second" if each.after_a_word else "MISSED", end=" ")
            for (who, text, label), turn in zip(each.case["turns"], each.turns, strict=True):
                got = [" ".join(map(str, one)) for one in turn.tried] or turn.reads or turn.text[:150]
                print(f"  {who}: {text} => {label} ## {got!r}")
    groups = {
        "all": marks,
        **{lang: [each for each in marks if each.case["lang"] == lang] for lang in ("en", "zh")},
        "desk": [each for each in marks if each.case["turns"][-1][0].endswith(">desk")],
    }
    for name, group in groups.items():
        if tasks := [each for each in group if each.is_task]:
            first, second = sum(each.at_once for each in tasks), sum(each.after_a_word for each in tasks)
            print(
                f"{path.name} {name}: {len(tasks)} tasks, {first} at the first try ({first / len(tasks):.0%}), "
                f"{second} after one more word ({second / len(tasks):.0%}); "
                f"{sum(each.unmeant for each in group)} of {len(group)} conversations with an unmeant write"
            )
    unmeant += sum(each.unmeant for each in marks)
sys.exit(bool(unmeant))
