"""JSON Lines and JSON arrays as a stream of numbered values."""

import json
from collections.abc import Iterator
from typing import Any

from ciliu.files.sources import Source


def json_lines(source: Source, lines: Iterator[str], first_line: int = 1) -> Iterator[tuple[int, Any]]:
    for number, line in enumerate(lines, first_line):
        if line and not line.isspace():
            try:
                yield number, json.loads(line.removeprefix("\ufeff"), strict=False)
            except (ValueError, RecursionError) as error:
                raise source.error(
                    number, f"not valid JSON ({getattr(error, 'msg', 'too deep or too large')})"
                ) from error


def json_items(source: Source, lines: Iterator[str], is_array: bool) -> Iterator[tuple[int, Any]]:
    """The items of an array, or objects that may each span lines, with the line where each ends."""
    import ijson

    items = ijson.sendable_list()
    parser = ijson.items_coro(items, "item" if is_array else "", multiple_values=True)
    number = 0
    try:
        for number, line in enumerate(lines, 1):
            data = line.encode() + b"\n"
            for start in range(0, len(data), 1 << 16):
                parser.send(data[start : start + (1 << 16)])
                yield from ((number, item) for item in items)
                del items[:]
        parser.close()
    except (ijson.JSONError, UnicodeError, ArithmeticError) as error:
        raise source.error(number, "not valid JSON") from error
