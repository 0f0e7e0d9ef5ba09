"""What the benchmarks share: their data, running commands, timing, and printing tables."""

import argparse
import json
import lzma
import os
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

CILIU = str(Path(sys.executable).with_name("ciliu"))


@dataclass
class Run:
    seconds: float
    megabytes: float


class Bench:
    """`--data` holds the corpora; the independent scorer and the plain classic method are in `tools` beside it."""

    def __init__(self, description, parts=()):
        parser = argparse.ArgumentParser(description=description)
        parser.add_argument("--data", type=Path, required=True)
        parser.add_argument("parts", nargs="*", help=f"any of: {', '.join(parts)}; by default all")
        arguments = parser.parse_args()
        self.data, self.parts = arguments.data.resolve(), arguments.parts or list(parts)
        self.tools = self.data.parent / "tools"
        self._folder = tempfile.TemporaryDirectory(prefix="ciliu-bench-")
        self.folder = Path(self._folder.name)

    def raw(self, name):
        """A raw corpus, unpacked."""
        if not (path := self.folder / name).exists():
            with lzma.open(self.data / "raw" / f"{name}.xz") as packed, path.open("wb") as plain:
                shutil.copyfileobj(packed, plain)
        return path

    def lines(self, name):
        return self.raw(name).read_text(encoding="utf-8").split("\n")[:-1]

    def write(self, name, lines):
        (path := self.folder / name).write_text("".join(line + "\n" for line in lines), encoding="utf-8")
        return path

    def score(self, mode, gold, output):
        return json.loads(subprocess.check_output([sys.executable, self.tools / "score.py", mode, gold, output]))


def run(*command, output=os.devnull):
    """Wall time and peak memory of a whole process. GNU time measures it, so that our own memory is not counted."""
    with tempfile.NamedTemporaryFile("r") as peak, Path(output).open("wb") as out:
        started = time.perf_counter()
        done = subprocess.run(
            ["/usr/bin/time", "-f", "%M", "-o", peak.name, *map(str, command)],
            stdout=out,
            stderr=subprocess.PIPE,
            check=False,
        )
        if done.returncode:
            sys.exit(done.stderr.decode())
        return Run(time.perf_counter() - started, int(peak.read()) / 1024)


def best_runs(*commands, rounds=3):
    """The quickest of several rounds, taken in turn so that all meet the same machine."""
    taken = [[run(*command) for command in commands] for _ in range(rounds)]
    return [min(own, key=lambda each: each.seconds) for own in zip(*taken, strict=True)]


def best_times(*actions, rounds=5):
    def timed(action):
        started = time.perf_counter()
        action()
        return time.perf_counter() - started

    return [min(own) for own in zip(*([timed(action) for action in actions] for _ in range(rounds)), strict=True)]


def heading(*columns):
    print()
    row(*columns)
    row(*["---"] * len(columns))


def row(*cells):
    print(
        "| "
        + " | ".join(
            f"{cell:.3g}"
            if isinstance(cell, float) and cell < 1000
            else f"{cell:,.0f}"
            if isinstance(cell, int | float)
            else str(cell)
            for cell in cells
        )
        + " |",
        flush=True,
    )


def first_characters(lines, size):
    taken, total = [], 0
    for line in lines:
        if total >= size:
            break
        taken.append(line)
        total += len(line)
    return taken
