"""The `ciliu` command: its subcommands, and how it ends."""

import atexit
import gc
import logging
import os
import signal
import sys

import typer

from ciliu.errors import CiliuError
from ciliu_services.cli import cutting, demo, discovery, evaluation, language, serving, streams, tagging

app = typer.Typer(
    help="Learn the words of Chinese text, segment with them, and hide personal details.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (
    discovery.discover,
    cutting.segment,
    tagging.train,
    tagging.tag,
    tagging.redact,
    tagging.convert,
    language.lm,
    language.score,
):
    app.command(rich_help_panel="Files")(command)
app.add_typer(evaluation.app, name="evaluate", rich_help_panel="Files")
for stream_command in (serving.up, serving.run, streams.send, streams.tail, demo.demo, serving.prepare):
    app.command(rich_help_panel="Streams")(stream_command)


def main() -> None:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its idle threads would spin beside ours
    gc.set_threshold(50_000, 20, 20)  # most of what we make is long-lived, and none of it cyclic
    atexit.register(gc.freeze)  # spare the last collection
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(encoding="utf-8", errors="backslashreplace")  # type: ignore[union-attr]
    logging.basicConfig(format="%(message)s")
    logging.getLogger("ciliu").setLevel(logging.INFO)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(128 + signal.SIGTERM))  # unwind, so that drafts are removed
    try:
        app(prog_name="ciliu")
    except CiliuError as error:
        sys.exit(f"ciliu: {error}")
    except OSError as error:
        sys.exit(f"ciliu: {error.filename}: {error.strerror}" if error.filename else f"ciliu: {error}")
