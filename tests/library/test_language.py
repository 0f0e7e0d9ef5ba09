import random

import pytest

from ciliu.counting.block import Block
from ciliu.counting.corpus import Corpus
from ciliu.language.arpa import arpa_text
from ciliu.language.scoring import LanguageModel, has_kenlm
from ciliu.text import samples
from ciliu_services.discoverer.drift import Drift, language_model
from tests.support.running import ciliu
from tests.support.waiting import missing


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    if not has_kenlm():
        missing("the lm extra")
    paths = {order: tmp_path_factory.mktemp("lm") / "model.arpa" for order in (2, 3, 4)}
    with Corpus.of_texts(samples.news()[:8000]) as corpus:
        for order, path in paths.items():
            path.write_text("".join(arpa_text(corpus, order)), encoding="utf-8")
    return paths


@pytest.mark.parametrize("context", ["", "中", "中 国", "人 民 政", "龘", "的 龘 中"])
def test_probabilities_sum_to_one(models, context):
    import kenlm

    model = kenlm.Model(str(models[4]))
    units = [
        line.split("\t")[1]
        for line in models[4].read_text(encoding="utf-8").split("\\1-grams:\n")[1].split("\n\n")[0].split("\n")
    ]
    assert sum(
        10 ** list(model.full_scores(f"{context} {unit}", False, False))[-1][0] for unit in units
    ) == pytest.approx(1, abs=1e-3)


def test_held_out_perplexity_falls_with_the_order(models):
    two, three, four = (
        LanguageModel(path).perplexities(["\n".join(samples.news()[8000:9000])])[0] for path in models.values()
    )
    assert two > three > four


def test_score_puts_garbled_lines_first(models, tmp_path):
    ciliu("lm", "-o", tmp_path / "model.arpa", stdin="\n".join(samples.news()[:2000]))
    garbled = "我们的经济发展很快".encode().decode("gbk", "replace")
    rows = ciliu("score", "--lm", tmp_path / "model.arpa", stdin=f"我们的\0经济发展很快\n{garbled}\n……\n").split("\n")
    assert [row.split("\t")[1] for row in rows[1:4]] == ["2", "1", "3"]


def test_drift_is_quiet_on_more_of_the_same_and_jumps_on_another_domain(models, tmp_path):
    news, drift = random.Random(0).sample(samples.news(), 16_000), Drift(2.5)
    with Corpus.of_texts(news[:12_000]) as corpus:
        drift.model = language_model(corpus, tmp_path)
    assert not any(drift.jumps_with(Block.of(news[i : i + 400])) for i in range(12_000, 16_000, 400))
    laptops = [text for text in samples.reviews() if "屏" in text or "散热" in text]
    assert sum(drift.jumps_with(Block.of(laptops)) for _ in range(4)) == 1


def test_without_kenlm_the_error_says_how_to_install_it(monkeypatch):
    monkeypatch.setattr("ciliu.language.scoring.has_kenlm", lambda: False)
    with pytest.raises(ValueError, match=r"\[lm\]"):
        LanguageModel("model.arpa")
