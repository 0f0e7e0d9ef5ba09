"""Where input comes from: files, folders, globs and standard input, compressed or not."""

import glob
import io
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, cast

from xopen import xopen

from ciliu.errors import CiliuError

PathLike = str | os.PathLike[str]

COMPRESSED = (".gz", ".xz", ".bz2", ".zst")
_CLUTTER = (".", "~$", "Thumbs.db", "desktop.ini", "__MACOSX")  # what systems and editors leave in folders


@dataclass(frozen=True)
class Source:
    path: str  # "-" for standard input
    data: bytes | None = None  # content that is at hand; `path` then only names it

    def __str__(self) -> str:
        return "standard input" if self.path == "-" else self.path

    @property
    def suffix(self) -> str:
        """In lower case, and less any suffix for compression."""
        name = Path(self.path.lower())
        return Path(name.stem).suffix if name.suffix in COMPRESSED else name.suffix

    def error(self, line: int, cause: str) -> CiliuError:
        return CiliuError(f"{self}, line {line}: {cause}")

    @contextmanager
    def open(self) -> Iterator[BinaryIO]:
        if self.data is not None:
            yield io.BytesIO(self.data)
            return
        try:
            raw = sys.stdin.buffer if self.path == "-" else Path(self.path).open("rb")
        except OSError as error:
            raise CiliuError(f"{self}: {error.strerror}") from error
        with raw, xopen(raw, "rb", threads=0) as file:
            yield cast(BinaryIO, file)


def _files_under(folder: str) -> Iterator[str]:
    def refuse(error: OSError) -> None:
        raise CiliuError(f"{error.filename}: {error.strerror}")

    for parent, folders, names in os.walk(folder, onerror=refuse):
        folders[:] = sorted(name for name in folders if not name.startswith(_CLUTTER))
        yield from (f"{parent.rstrip(os.sep)}{os.sep}{name}" for name in sorted(names) if not name.startswith(_CLUTTER))


def find_sources(paths: Iterable[PathLike]) -> list[Source]:
    """Every file that these paths name, in a fixed order. No path at all means standard input."""
    found: list[str] = []
    for path in map(str, paths):
        exists = path == "-" or Path(path).exists()
        matches = [path] if exists else sorted(glob.glob(path, recursive=True))  # noqa: PTH207
        files = [file for match in matches for file in (_files_under(match) if Path(match).is_dir() else [match])]
        if not files:
            raise CiliuError(f"{path}: {'the folder has no files' if matches else 'no such file or folder'}")
        found += dict.fromkeys(files)
    return [Source(path) for path in found or ["-"]]
