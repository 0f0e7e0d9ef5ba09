"""`ciliu segment`."""

from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from ciliu_services.cli.options import Files, OutputPath, with_reading, with_settings
from ciliu_services.runtime.settings import Settings

VocabPath = Annotated[Path | None, typer.Option(help="More words: what `discover` wrote, or any dictionary.")]


@with_reading
@with_settings("base")
def segment(
    settings: Settings,
    reading: Any,
    files: Files = None,
    output: OutputPath = None,
    vocab: VocabPath = None,
    mode: Annotated[
        Literal["default", "search"], typer.Option(help="Search mode adds the words inside long words.")
    ] = "default",
    format: Annotated[
        Literal["text", "jsonl"], typer.Option(help="Text drops white space; JSON Lines keeps every token.")
    ] = "text",
    offsets: Annotated[bool, typer.Option("--offsets", help="In JSON Lines, add each token's start and end.")] = False,
) -> None:
    """Cut text into words."""
    from ciliu import Segmenter
    from ciliu_services.cli.pipes import encoded, json_lines, transform

    segmenter = Segmenter(vocab, settings.base)

    def render(batch: Any, ids: Any) -> bytes:
        if format == "text" and not offsets:
            return encoded(segmenter.lines(batch.texts, mode))
        records = [
            {"id": key, "tokens": tokens}
            for key, tokens in zip(ids(), segmenter.cut_many(batch.texts, mode, 1), strict=True)
        ]
        for record, text in zip(records, batch.texts if offsets else (), strict=False):
            record["offsets"] = [token[1:] for token in segmenter.tokenize(text, mode)]
        return json_lines(records)

    transform(files, reading, output, [vocab, settings.base], render)
