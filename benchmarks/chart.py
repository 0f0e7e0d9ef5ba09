"""Draws docs/speed.svg from the first table of docs/benchmarks.md, so that the two cannot disagree."""

import re
from pathlib import Path

import matplotlib.pyplot as plt

DOCS = Path(__file__).parents[1] / "docs"


def main():
    table = (DOCS / "benchmarks.md").read_text(encoding="utf-8").split("\n\n|", 1)[1].split("\n\n")[0]
    rows = re.findall(r"^\| (.+?) \| (.+?) \| ([\d.]+) \|", table.replace("`", ""), re.MULTILINE)[::-1]
    plt.rcParams |= {"svg.fonttype": "none", "svg.hashsalt": "ciliu"}
    figure, axes = plt.subplots(figsize=(9, 0.33 * len(rows) + 0.8), layout="constrained")
    bars = axes.barh([job for job, _, _ in rows], [float(ratio) - 1 for *_, ratio in rows], left=1, color="#0b6e69")
    axes.bar_label(bars, [f"{ratio} × {peer}" for _, peer, ratio in rows], padding=4)
    axes.set(xscale="log", xlim=(1, 3000), xlabel="Times as fast as the peer")
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(DOCS / "speed.svg", metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    main()
