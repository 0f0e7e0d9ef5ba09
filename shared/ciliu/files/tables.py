"""CSV, TSV and xlsx as rows of cells, and finding the header among the first rows."""

import csv
import io
import re
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any

from ciliu.errors import CiliuError
from ciliu.files.fields import find_field
from ciliu.files.sources import Source

Row = tuple[int, list[Any]]  # a line number and cells

_PREAMBLE = 30  # rows that may stand above the header
_DELIMITERS = ",\t;|"


@dataclass(frozen=True)
class Table:
    above: list[Row]  # titles and blank rows
    header: Row
    rows: Iterator[Row]
    name: str = ""  # of the sheet
    delimiter: str = ","


def filled(cells: Sequence[Any]) -> int:
    return sum(cell is not None and str(cell).strip() != "" for cell in cells)


def cell_text(cell: Any) -> str:
    """A cell as its user sees it: a whole number has no decimal point."""
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return "" if cell is None else str(cell)


def _header_rank(cells: list[Any], wanted: Sequence[str]) -> tuple[bool, int]:
    """The header is the first widest row with a wanted name or, failing that, the first widest row."""
    return find_field(cells, wanted) is not None, filled(cells)


def _table(rows: Iterator[Row], wanted: Sequence[str], **about: str) -> Table | None:
    first = list(islice(rows, _PREAMBLE))
    if not any(filled(cells) for _, cells in first):
        return _table(rows, wanted, **about) if first else None
    place = max(range(len(first)), key=lambda i: _header_rank(first[i][1], wanted))
    return Table(first[:place], first[place], chain(first[place + 1 :], rows), **about)


def _rows(source: Source, lines: Iterator[str], delimiter: str) -> Iterator[Row]:
    csv.field_size_limit(2**31 - 1)
    reader = csv.reader(
        (line + "\n" for line in lines), delimiter=delimiter, strict=True, skipinitialspace=delimiter != "\t"
    )
    line = 1
    try:
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise source.error(line, f"a quotation mark is out of place ({error})") from error


def delimited_tables(source: Source, lines: Iterator[str], wanted: Sequence[str]) -> Iterator[Table]:
    first = list(islice(lines, _PREAMBLE))
    if first and re.fullmatch(r'"?sep=."?', first[0]):  # a hint for Excel
        first[0] = ""

    def fit(delimiter: str) -> tuple[bool, int]:
        split = csv.reader([line[:4000].replace("\0", "") for line in first], delimiter=delimiter)
        return max((_header_rank(cells, wanted) for cells in split), default=(False, 0))

    delimiter = max(("\t" if source.suffix == ".tsv" else "") + _DELIMITERS, key=fit)
    if table := _table(_rows(source, chain(first, lines), delimiter), wanted, delimiter=delimiter):
        yield table


def workbook_tables(source: Source, wanted: Sequence[str]) -> Iterator[Table]:
    """A table for each sheet that has cells. A formula gives its last saved value."""
    import openpyxl

    def guarded(rows: Iterator[tuple[Any, ...]]) -> Iterator[Row]:
        try:
            yield from ((number, list(cells)) for number, cells in enumerate(rows, 1))
        except Exception as error:
            raise CiliuError(f"{source}: the workbook is damaged") from error

    with source.open() as file, warnings.catch_warnings(action="ignore"):
        try:
            book = openpyxl.load_workbook(
                file if file.seekable() else io.BytesIO(file.read()), read_only=True, data_only=True
            )
        except Exception as error:  # zip, XML and openpyxl each have their own
            raise CiliuError(f"{source}: not an xlsx workbook, or a damaged one") from error
        for sheet in book.worksheets:
            sheet.reset_dimensions()  # some programs write a wrong size, which would hide rows
            if table := _table(guarded(sheet.iter_rows(values_only=True)), wanted, name=sheet.title):
                yield table
