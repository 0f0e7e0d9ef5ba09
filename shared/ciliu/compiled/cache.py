"""The disk cache of tables that are slow to build. Without a writable folder they are rebuilt."""

import os
import tempfile
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path

import numpy as np
import platformdirs


def cache_folder() -> Path:
    return Path(os.environ.get("CILIU_CACHE") or platformdirs.user_cache_dir("ciliu"))


@cache
def source_stamp(*files: str) -> str:
    """Changes whenever one of these source files does."""
    return f"{zlib.crc32(b''.join(Path(file).read_bytes() for file in files)):08x}"


def cached_arrays(name: str, count: int, build: Callable[[], list[np.ndarray]]) -> list[np.ndarray]:
    """The `count` arrays that `build` returns, mapped from disk. `name` must change when they would."""
    paths = [cache_folder() / f"{name}.{i}.npy" for i in range(count)]
    with suppress(OSError, ValueError, EOFError):
        return [np.asarray(np.load(path, mmap_mode="c")) for path in paths]
    arrays = build()
    with suppress(OSError):
        cache_folder().mkdir(parents=True, exist_ok=True)
        for path, array in zip(paths, arrays, strict=True):
            with tempfile.TemporaryDirectory(dir=path.parent) as folder:
                draft = Path(folder, path.name)
                np.save(draft, array)
                draft.replace(path)
    return arrays
