"""A block: a batch of documents as packed units, with the counts of its units and their pairs.

Longer n-grams are counted later, from the packed text. Within one block nearly all of them occur
once, so their counts would be larger than the text and no quicker to merge than it is to read.
"""

import struct
from collections.abc import Sequence
from dataclasses import dataclass

import msgspec
import numpy as np
import zstandard

from ciliu.compiled.hashing import empty_table
from ciliu.compiled.kernels import Array
from ciliu.counting.units import END, HAN_UNIT, NUMBER, counted_pairs, run_lengths, spell, split_units
from ciliu.errors import CiliuError
from ciliu.text.characters import character_table
from ciliu.text.codepoints import frozen, pack, unpack

_MAGIC = b"CILIU-BLOCK"
_FORMAT = 1
_HEADER = struct.Struct(f"<{len(_MAGIC)}sH")
_LARGEST = 1 << 29


@dataclass(frozen=True, eq=False)
class Block:
    """Unit numbers are local to the block; `keys` says which units they are."""

    units: Array  # the text, with END after each document
    keys: Array  # by unit number, as are the next three
    roles: Array
    counts: Array
    bounds: Array  # into `spellings`
    spellings: Array
    pairs: Array  # rows of first units, second units and counts
    times: Array  # of each document, in seconds since the epoch; NaN if unknown

    @classmethod
    def of(cls, texts: Sequence[str], times: Sequence[float | None] | None = None) -> "Block":
        points, edges = pack(texts)
        for room in (len(points) // 64, len(points)):
            units, counts, described = split_units(points, edges, character_table(), empty_table(room))
            if len(units):
                break
        keys, roles, starts, ends = described.T.copy()
        bounds = np.concatenate([[0], np.cumsum(ends - starts)])
        spellings = points[np.repeat(starts - bounds[:-1], ends - starts) + np.arange(bounds[-1])]
        pairs = np.empty(len(units), np.uint32 if len(keys) <= 1 << 16 else np.int64)
        pairs = pairs[: counted_pairs(units, roles >= NUMBER, pairs)]
        pairs.sort()
        stamps = np.full(len(texts), np.nan) if times is None else np.array(times, np.float64)
        return cls(units, keys, roles, counts, bounds, spellings, run_lengths(pairs, len(keys)), stamps)

    @property
    def characters(self) -> int:
        return int(self.counts @ np.diff(self.bounds))

    def packed(self) -> tuple[Array, Array]:
        """The documents, as `pack` gives them."""
        lengths = np.cumsum(np.diff(self.bounds)[self.units])
        points = frozen(spell(self.units, self.spellings, self.bounds))
        return points, np.concatenate([[0], lengths[self.units == END]])

    def texts(self) -> list[str]:
        return unpack(*self.packed())

    def arrays(self) -> list[Array]:
        return list(vars(self).values())

    def to_bytes(self) -> bytes:
        """Magic, a 16-bit format version, then checksummed zstd of a MessagePack list of arrays.

        Each array is 64-bit values laid out a byte plane at a time, less planes that are all zero.
        """
        first, second, counts = self.pairs.astype(np.int64)
        gaps = np.diff(first * len(self.keys) + second, prepend=0)
        arrays = self.units, self.keys, self.roles, np.diff(self.bounds), self.spellings, gaps, counts
        planes = [_to_planes(array) for array in (*arrays, self.times.view(np.int64))]
        packer = zstandard.ZstdCompressor(level=1, write_checksum=True)
        return _HEADER.pack(_MAGIC, _FORMAT) + packer.compress(msgspec.msgpack.encode(planes))

    @classmethod
    def from_bytes(cls, data: bytes) -> "Block":
        if len(data) < _HEADER.size or not data.startswith(_MAGIC):
            raise CiliuError("not a block")
        if (version := _HEADER.unpack_from(data)[1]) != _FORMAT:
            raise CiliuError(f"block format {version}, and this Ciliu reads {_FORMAT}")
        try:
            frame = data[_HEADER.size :]
            if not 0 <= zstandard.frame_content_size(frame) <= _LARGEST:
                raise ValueError
            planes = msgspec.msgpack.decode(zstandard.decompress(frame), type=list[list[bytes]])
            return _checked(*map(_from_planes, planes))
        except (ValueError, TypeError, IndexError, zstandard.ZstdError, msgspec.DecodeError) as error:
            raise CiliuError("damaged block") from error


def _to_planes(array: Array) -> list[bytes]:
    width = 8 if array.min(initial=0) < 0 else max(1, (int(array.max(initial=0)).bit_length() + 7) // 8)
    return [(array >> 8 * plane).astype(np.uint8).tobytes() for plane in range(width)]


def _from_planes(planes: list[bytes]) -> Array:
    width = 4 if len(planes) < 4 else 8
    rows = np.zeros((len(planes[0]), width), np.uint8)
    for plane, values in enumerate(planes):
        rows[:, plane] = np.frombuffer(values, np.uint8)
    return rows.view(f"<i{width}").ravel()


def _within(array: Array, limit: int) -> bool:
    return array.min(initial=0) >= 0 and array.max(initial=-1) < limit


def _checked(
    units: Array,
    keys: Array,
    roles: Array,
    lengths: Array,
    spellings: Array,
    gaps: Array,
    pair_counts: Array,
    times: Array,
) -> Block:
    """Kernels check no bounds, so every index that they will follow is checked here."""
    size = len(keys)
    pairs = np.cumsum(gaps, dtype=np.int64)
    if not (
        _within(units, size)
        and _within(roles, HAN_UNIT + 1)
        and _within(lengths, len(spellings) + 1)
        and _within(spellings, 0x110000)
        and _within(pairs, size * size)
        and _within(pair_counts, len(units) + 1)
        and len(roles) == len(lengths) == size
        and keys.min() > 0
        and lengths.sum() == len(spellings)
        and roles[END] == lengths[END] == 0
        and lengths[1:].all()
        and (lengths[roles == HAN_UNIT] == 1).all()
        and (keys[lengths == 1] == spellings[np.cumsum(lengths)[lengths == 1] - 1] + 1).all()
        and (units[-1:] == END).all()
        and (counts := np.bincount(units, minlength=size))[END] == len(times)
        and counts @ lengths <= _LARGEST
    ):
        raise ValueError
    return Block(
        units.astype(np.int32, copy=False),
        keys.astype(np.int64),
        roles.astype(np.int64),
        counts,
        np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)]),
        spellings.astype(np.int32, copy=False),
        np.stack([pairs // size, pairs % size, pair_counts]).astype(np.int32),
        times.astype(np.int64).view(np.float64),
    )
