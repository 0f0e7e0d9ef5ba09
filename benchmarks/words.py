"""Quality of discovery and segmentation, by the independent scorer."""

from benchmarks.harness import CILIU, Bench, heading, row, run

RAW = {"pku": "pku.txt", "cityu": "traditional.txt", "dm": "dm.txt", "pt": "pt.txt"}


def main():
    bench = Bench(__doc__)
    vocabulary, output = bench.folder / "vocabulary", bench.folder / "output"
    heading("Set", "No dictionary", "Base alone", "Base and discovery", "Best 100: exact", "fragments")
    for name, raw in RAW.items():
        gold = bench.data / "gold" / f"{name}.txt"
        test = bench.write("test", gold.read_text(encoding="utf-8").replace(" ", "").split("\n"))

        def f1(*options, test=test, gold=gold):
            run(CILIU, "segment", test, *options, output=output)
            return f"{bench.score('segments', gold, output)['f1']:.4f}"

        scores = {}
        for base in ("none", "jieba"):
            run(CILIU, "discover", bench.raw(raw), test, "--base", base, "-o", vocabulary)
            scores[base] = f1("--base", base, "--vocab", vocabulary)
        run(CILIU, "discover", bench.raw(raw), test, "--new-only", "-o", vocabulary)
        best = bench.score("words", gold, vocabulary)
        row(name, scores["none"], f1(), scores["jieba"], best["exact"], best["fragments"])


if __name__ == "__main__":
    main()
