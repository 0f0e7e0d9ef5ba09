"""What the commands that read documents have in common: ids, progress and writing."""

import json
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import msgspec

from ciliu.compiled.threads import map_ordered
from ciliu.files.output import open_output
from ciliu.files.reader import Batch, Reading, read_batches
from ciliu.files.sources import Source, find_sources

_PROGRESS_EVERY = 0.5


def encoded(text: str) -> bytes:
    return text.encode("utf-8", "backslashreplace")


def json_lines(values: Sequence[Any]) -> bytes:
    try:
        return msgspec.json.Encoder(decimal_format="number").encode_lines(values)
    except UnicodeEncodeError:  # a lone surrogate can be written only as an escape
        return b"".join(json.dumps(value, default=msgspec.structs.asdict).encode() + b"\n" for value in values)


def with_progress(batches: Iterable[Batch]) -> Iterator[Batch]:
    """On a terminal, keep a line that says how much has been read."""
    characters, shown = 0, (started := time.monotonic())
    for batch in batches:
        yield batch
        characters += sum(map(len, batch.texts)) if sys.stderr.isatty() else 0
        if characters and time.monotonic() - shown > _PROGRESS_EVERY:
            print(f"Read {characters:,} characters", end="\r", file=sys.stderr)
            shown = time.monotonic()
    if shown > started:
        print(end="\x1b[K", file=sys.stderr)


def texts_of(sources: Sequence[Source], reading: Reading) -> Iterator[str]:
    return (text for batch in with_progress(read_batches(sources, reading)) for text in batch.texts)


def ids_of(batch: Batch, several_files: bool) -> list[Any]:
    """A document with no id gets its line number, after its file's name if there are several."""
    named = (f"{batch.source.path}:{line}" for line in batch.lines) if several_files else batch.lines
    return [line if key is None else key for key, line in zip(batch.ids, named, strict=True)]


def transform(
    files: list[str] | None,
    reading: Reading,
    output: Path | None,
    others: Sequence[str | Path | None],
    render: Callable[[Batch, Callable[[], list[Any]]], bytes],
    header: bytes = b"",
) -> None:
    """Write what `render` makes of each batch and its ids, in order. `others` are further inputs, never overwritten."""
    sources = find_sources(files or ())
    threads = 1 if sources[0].path == "-" else None  # a pipe is answered as it speaks
    with open_output(output, [*(source.path for source in sources), *filter(None, others)]) as out:
        out.write(header)
        batches = with_progress(read_batches(sources, reading))
        for data in map_ordered(lambda batch: render(batch, lambda: ids_of(batch, len(sources) > 1)), batches, threads):
            out.write(data)
            out.flush()
