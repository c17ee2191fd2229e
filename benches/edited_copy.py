"""An edited copy of pycocoevalcap on Java, and the same under `capscore run`. Needs Java.

The copy's own Python runs on both sides, on the COCO Karpathy test split. Each time is that of a
whole process, and the two sides take turns.
"""

import argparse
import json
import shutil
import sys
import tempfile
from importlib import import_module
from pathlib import Path
from statistics import median

from capscore.compat.pycocoevalcap.tokenizer import PTBTokenizer
from harness import captions, header, row, timed_process

_PROGRAM = """
import json, sys
gts, res = json.load(open(sys.argv[2]))
if sys.argv[1] == "PTBTokenizer":
    from evalcap.tokenizer.ptbtokenizer import PTBTokenizer
    answer = [PTBTokenizer().tokenize(side) for side in (gts, res)]
else:
    from evalcap.meteor.meteor import Meteor
    answer = Meteor().compute_score(gts, res)
print(json.dumps(answer))
"""


def write_program(folder: Path) -> None:
    """A program, the copy that it imports, and for each tool a file of its input."""
    installed = next(iter(import_module("pycocoevalcap").__path__))
    copy = shutil.copytree(installed, folder / "evalcap", ignore=shutil.ignore_patterns("spice"))
    for file in copy.rglob("*.py"):
        file.write_bytes(file.read_bytes() + b"\n# Edited.\n")
    (folder / "program.py").write_text(_PROGRAM)
    candidates, references = captions()
    raw = [
        {key: [{"caption": text} for text in group] for key, group in enumerate(groups)}
        for groups in (references, [[text] for text in candidates])
    ]
    (folder / "PTBTokenizer.json").write_text(json.dumps(raw))
    (folder / "Meteor.json").write_text(json.dumps([*map(PTBTokenizer().tokenize, raw)]))


def race(folder: Path, tool: str, repeats: int) -> None:
    plain: list[str | Path] = [sys.executable, folder / "program.py", tool, folder / f"{tool}.json"]
    commands = plain, [sys.executable, "-m", "capscore", "run", "--", *plain]
    rounds = [[timed_process(command, 1) for command in commands] for _ in range(repeats)]
    if any(theirs.answer != ours.answer for theirs, ours in rounds):
        sys.exit(f"{tool}: the answers differ")
    times = (median(timing.seconds for timing in side) for side in zip(*rounds, strict=True))
    row(f"`{tool}`, COCO", *times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=3)
    repeats = parser.parse_args().repeats
    with tempfile.TemporaryDirectory() as folder:
        write_program(Path(folder))
        header("Job", "On Java", "Under `capscore run`", "Ratio")
        for tool in "PTBTokenizer", "Meteor":
            race(Path(folder), tool, repeats)


if __name__ == "__main__":
    main()
