"""Redacting a file and writing it back in its own shape. Every field is redacted unless it is kept."""

import csv
import io
import json
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any, BinaryIO

from ciliu.compiled.threads import map_ordered
from ciliu.files.articles import article_text
from ciliu.files.fields import plain_name
from ciliu.files.output import as_text_cell
from ciliu.files.reader import Opened
from ciliu.files.tables import Table, cell_text
from ciliu.privacy.recognisers import recognise
from ciliu.privacy.redactor import Redactor

# A name alone in a cell gives the model no context, so these headings settle it.
_NAME_FIELDS = {
    "name",
    "fullname",
    "patient",
    "patientname",
    "customername",
    "姓名",
    "名字",
    "患者",
    "联系人",
    "聯絡人",
    "收件人",
}
_DEEPEST = 64
_ROWS_AT_ONCE = 256
_SURE = 0.9

Leaf = tuple[Any, Any, str]  # a list or a dict, a place in it, and the heading there


def _is_name(heading: str) -> bool:
    return heading in _NAME_FIELDS or heading.endswith("姓名")


class FileRedaction:
    def __init__(self, redactor: Redactor, opened: Opened, keep: Collection[str] = ()) -> None:
        self._redactor, self._opened = redactor, opened
        self._keep = set(map(plain_name, keep))
        self._ids = [plain_name(name) for name in opened.reading.fields.wanted[1]]

    def _kept(self, headings: Iterable[str]) -> set[str]:
        present = set(headings)
        return self._keep | set(islice((name for name in self._ids if name in present), 1))

    def _redact(self, records: Sequence[list[Leaf]]) -> None:
        """Change in place each value that has something to hide."""
        documents = [[cell_text(holder[place]) for holder, place, _ in leaves] for leaves in records]
        leaves = list(chain.from_iterable(records))
        findings = self._redactor.find(documents, [i for i, leaf in enumerate(leaves) if _is_name(leaf[2])])
        texts = chain.from_iterable(self._redactor.rewrite(documents, findings))
        for (holder, place, _), text, hidden in zip(leaves, texts, findings.hidden, strict=True):
            if hidden:
                holder[place] = text

    def _leaves(self, holder: Any, heading: str, line: int, depth: int = 0) -> Iterator[Leaf]:
        if depth > _DEEPEST:
            raise self._opened.source.error(line, f"nested more than {_DEEPEST} deep")
        is_dict = isinstance(holder, dict)
        kept = self._kept(map(plain_name, holder)) if is_dict and depth == 1 else self._keep
        places: Iterable[Any] = list(holder) if is_dict else range(len(holder))
        for number, place in enumerate(places):
            name = plain_name(place) if is_dict else heading
            if is_dict and any(e.confidence > 0.5 for e in recognise(place)):  # a key can be a phone number too
                holder[hidden := f"{self._redactor.redact(place)}#{number}"] = holder.pop(place)
                place = hidden
            value = holder[place]
            if name in kept or value is None or isinstance(value, bool):
                continue
            yield from (
                self._leaves(value, name, line, depth + 1)
                if isinstance(value, dict | list)
                else [(holder, place, name)]
            )

    def _json_values(self) -> Iterator[str]:
        def redact(numbered: list[tuple[int, Any]]) -> list[str]:
            holders = [[value] for _, value in numbered]
            self._redact(
                [list(self._leaves(holder, "", line)) for holder, (line, _) in zip(holders, numbered, strict=True)]
            )
            return [json.dumps(holder[0], ensure_ascii=False, default=float) for holder in holders]

        return chain.from_iterable(map_ordered(redact, _chunks(self._opened.objects())))

    def _table_rows(self, table: Table) -> Iterator[list[Any]]:
        header = table.header[1]
        cells = [cell_text(cell) for cell in header]
        # A file may have no header. Then its first row is data, and has details to hide like any other.
        is_data = any(e.confidence >= _SURE for found in self._redactor.find([cells]).hidden for e in found)
        is_data &= not any(plain_name(cell) in self._wanted() or _is_name(plain_name(cell)) for cell in cells)
        headings = [] if is_data else list(map(plain_name, header))
        kept = self._kept(headings)

        def redact(rows: list[list[Any]], headings: list[str] = headings) -> list[list[Any]]:
            named = [(row, headings + [""] * (len(row) - len(headings))) for row in rows]
            self._redact(
                [[(row, i, names[i]) for i in range(len(row)) if names[i] not in kept] for row, names in named]
            )
            return rows

        yield from redact([cells for _, cells in table.above], [])
        yield from redact([header]) if is_data else [header]
        yield from chain.from_iterable(map_ordered(redact, _chunks(cells for _, cells in table.rows)))

    def _wanted(self) -> list[str]:
        return [*map(plain_name, chain(*self._opened.reading.fields.wanted)), *self._keep, *_NAME_FIELDS]

    def _write_workbook(self, out: BinaryIO) -> None:
        import openpyxl
        from openpyxl.cell import WriteOnlyCell

        book = openpyxl.Workbook(write_only=True)
        for table in self._opened.tables(self._wanted()):
            is_private = any(e.confidence >= _SURE / 2 for e in self._redactor.find([[table.name]]).hidden[0])
            sheet = book.create_sheet(None if is_private else table.name)
            for row in self._table_rows(table):
                cells = [WriteOnlyCell(sheet, value) for value in row]
                for cell in cells:
                    cell.data_type = "s" if cell.data_type == "f" else cell.data_type
                sheet.append(cells)
        book.save(out)

    def _texts(self) -> Iterator[str]:
        opened = self._opened
        if opened.shape == "csv":
            for table in opened.tables(self._wanted()):
                yield "\ufeff" if table.delimiter != "\t" else ""  # Excel needs the mark to read UTF-8
                for rows in _chunks(self._table_rows(table)):
                    lines = io.StringIO()
                    csv.writer(lines, delimiter=table.delimiter, lineterminator="\n").writerows(
                        map(as_text_cell, row) for row in rows
                    )
                    yield lines.getvalue()
        elif opened.is_array:
            yield "["
            yield from (f"{',' * (i > 0)}\n{value}" for i, value in enumerate(self._json_values()))
            yield "\n]\n"
        elif "json" in opened.shape:
            yield from (value + "\n" for value in self._json_values())
        else:
            for batch in opened.batches():
                texts = self._redactor.redact_many(batch.texts)
                yield (
                    "".join(map(article_text, batch.ids, texts))
                    if opened.shape == "articles"
                    else "\n".join(texts) + "\n"
                )

    def write(self, out: BinaryIO) -> None:
        if self._opened.shape == "xlsx":
            self._write_workbook(out)
        else:
            out.writelines(text.encode("utf-8", "backslashreplace") for text in self._texts())


def _chunks(items: Iterator[Any]) -> Iterator[list[Any]]:
    return iter(lambda: list(islice(items, _ROWS_AT_ONCE)), [])
