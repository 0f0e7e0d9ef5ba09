"""Everything that touches numba itself: compiler options and the cache of machine code.

numba's own cache needs a writable folder even to read, and misses changes to a function that a
kernel calls. This one lives in `cache_folder()` and has neither fault. It uses numba's internals,
which is why the dependency is held to one minor version.
"""

import logging
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pickle import UnpicklingError
from typing import Any

import numba
from llvmlite import ir
from numba.core import caching, cgutils
from numba.core.runtime import rtsys
from numba.extending import intrinsic

from ciliu.compiled.cache import cache_folder, source_stamp

log = logging.getLogger(__name__)
_njit: Any = numba.njit  # its type hints omit the options that we need


@cache
def _say_compiling() -> None:
    log.warning("Compiling kernels for this machine. This happens once; they are kept in %s", cache_folder())


class _KernelCache(caching.FunctionCache):
    def __init__(self, function: Callable[..., Any], stamp: str) -> None:
        self._py_func = function
        self._folder = cache_folder() / f"kernels-{numba.__version__}"
        self._impl = caching.CompileResultCacheImpl.__new__(caching.CompileResultCacheImpl)
        self._cache_path = str(self._folder)
        name = f"{function.__module__}.{function.__name__}-{stamp}"
        self._cache_file = caching.IndexDataCacheFile(self._cache_path, name, stamp)
        self.enable()

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        # numba would load its whole compiler here, though running cached code needs only the allocator.
        rtsys.initialize(target_context)
        with suppress(OSError, EOFError, UnpicklingError):
            if (found := self._load_overload(sig, target_context)) is not None:
                return found
        _say_compiling()
        return None

    def save_overload(self, sig: Any, data: Any) -> None:
        from filelock import FileLock

        with suppress(OSError, EOFError, UnpicklingError):
            self._folder.mkdir(parents=True, exist_ok=True)
            with FileLock(self._folder / "lock"):
                self._cache_file.save(self._index_key(sig, data.codegen), self._impl.reduce(data))


def cached_dispatcher(function: Callable[..., Any], sources: list[str], options: dict[str, Any]) -> Any:
    dispatcher: Any = _njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True, **options)(function)
    dispatcher._cache = _KernelCache(function, source_stamp(*sources))
    return dispatcher


def inner_dispatcher(function: Callable[..., Any], options: dict[str, Any]) -> Any:
    bare = {"_nrt": False, "no_cpython_wrapper": True, "no_cfunc_wrapper": True, "forceinline": True}
    return _njit(error_model="numpy", **bare, **options)(function)


@intrinsic
def _prefetch(typing_context: Any, table: Any, row: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        array = context.make_array(table)(context, builder, args[0])
        distance = builder.mul(args[1], builder.extract_value(array.strides, 0))
        address = cgutils.pointer_add(builder, array.data, distance, cgutils.voidptr_t)
        word = ir.IntType(32)
        shape = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, word, word, word])
        instruction = cgutils.get_or_insert_function(builder.module, shape, "llvm.prefetch.p0")
        builder.call(instruction, [address, word(0), word(3), word(1)])  # read, keep, data
        return context.get_dummy_value()

    return numba.void(table, numba.int64), generate


def prefetch_row(table: Any, row: int) -> None:
    _prefetch(table, row)  # type: ignore[call-arg]
