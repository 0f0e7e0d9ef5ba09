"""`ciliu lm` and `ciliu score`."""

import heapq
from operator import itemgetter
from pathlib import Path
from typing import Annotated, Any

import typer

from ciliu_services.cli.options import Files, OutputPath, with_reading, with_settings
from ciliu_services.runtime.settings import Settings


@with_reading
@with_settings("memory")
def lm(
    settings: Settings,
    reading: Any,
    files: Files = None,
    output: OutputPath = None,
    order: Annotated[int, typer.Option(help="Longest n-gram, from 2 to 6.")] = 3,
    min_count: Annotated[int, typer.Option(min=1, help="Leave rarer n-grams out.")] = 2,
) -> None:
    """Write a smoothed character language model in ARPA format."""
    from ciliu.counting.corpus import Corpus
    from ciliu.files.output import open_output
    from ciliu.files.sources import find_sources
    from ciliu.language.arpa import arpa_text
    from ciliu_services.cli.pipes import encoded, texts_of

    sources = find_sources(files or ())
    with (
        open_output(output, [source.path for source in sources]) as out,
        Corpus.of_texts(texts_of(sources, reading), settings.memory) as corpus,
    ):
        out.writelines(map(encoded, arpa_text(corpus, order, min_count)))


@with_reading
def score(
    reading: Any,
    model: Annotated[Path, typer.Option("--lm", "--model", help="A model that `ciliu lm` wrote.")],
    files: Files = None,
    output: OutputPath = None,
    top: Annotated[int | None, typer.Option(min=0, help="Only this many, the strangest.")] = None,
) -> None:
    """Rank lines by perplexity, strangest first, to find garbled text. Writes a table of perplexity, id and text."""
    from ciliu.files.output import open_output
    from ciliu.files.reader import read_batches
    from ciliu.files.sources import find_sources
    from ciliu.language.scoring import LanguageModel
    from ciliu.vocabulary.formats import table
    from ciliu_services.cli.pipes import encoded, ids_of

    language, sources = LanguageModel(model), find_sources(files or ())
    rows = (
        {"perplexity": round(perplexity, 1), "id": key, "text": " ".join(text.split())}
        for batch in read_batches(sources, reading)
        for perplexity, key, text in zip(
            language.perplexities(batch.texts), ids_of(batch, len(sources) > 1), batch.texts, strict=True
        )
        if text.strip()
    )
    with open_output(output, [model, *(source.path for source in sources)]) as out:
        strangeness = itemgetter("perplexity")
        ranked = sorted(rows, key=strangeness, reverse=True) if top is None else heapq.nlargest(top, rows, strangeness)
        out.write(encoded(table(("perplexity", "id", "text"), ranked, "tsv")))
