"""Which column or key holds what."""

from collections.abc import Sequence
from dataclasses import dataclass

# In order of preference.
TEXT = (
    *("text", "content", "body", "文本", "正文", "内容", "內容", "文本内容", "评论内容"),
    *("review", "comment", "message", "sentence", "评论", "評論", "留言", "句子"),
)
ID = ("id", "article_id", "doc_id", "_id", "编号", "編號", "序号", "序號")
TIME = ("ts", "timestamp", "time", "date", "datetime", "created_at", "时间", "時間", "日期", "发布时间")


def plain_name(name: object) -> str:
    return "".join(str(name or "").casefold().replace("_", " ").replace("-", " ").split())


def find_field(names: Sequence[object], wanted: Sequence[str]) -> int | None:
    """Where the first of the wanted names stands, in any letter case."""
    plain = [plain_name(name) for name in names]
    return next((plain.index(name) for name in map(plain_name, wanted) if name in plain), None)


@dataclass(frozen=True)
class Fields:
    """The names that the user gave, if any."""

    text: str | None = None
    id: str | None = None
    time: str | None = None

    @property
    def wanted(self) -> tuple[Sequence[str], Sequence[str], Sequence[str]]:
        return ([self.text] if self.text else TEXT, [self.id] if self.id else ID, [self.time] if self.time else TIME)

    def locate(self, names: Sequence[object]) -> tuple[int, int | None, int | None]:
        """Where the text, the id and the time stand. Beside an id or a time, a sole other field is the text."""
        text, key, time = (find_field(names, wanted) for wanted in self.wanted)
        others = [i for i, name in enumerate(names) if name and i not in (key, time)]
        if text is None and not self.text and len(others) == 1 and (key, time) != (None, None):
            text = others[0]
        listed = ", ".join(str(name)[:24] for name in names[:40] if name)
        for given, place in ((self.text, text), (self.id, key), (self.time, time)):
            if given and place is None:
                raise LookupError(f"no field is called {given!r}; the fields are: {listed}")
        if text is None:
            raise LookupError(f"say which field holds the text with --text-field; the fields are: {listed}")
        return text, key, time
