"""Routes that take documents: to the log, or to be cut, tagged or redacted at once."""

from collections.abc import Callable, Sequence
from itertools import chain
from typing import Any, Literal

import msgspec
from fastapi import APIRouter, Request, Response
from starlette.concurrency import run_in_threadpool

from ciliu.files.lines import line_batches
from ciliu.files.sources import Source
from ciliu_services.gateway.service import Gateway
from ciliu_services.gateway.wire import described, gateway_of, json_response
from ciliu_services.runtime import metrics
from ciliu_services.runtime.messages.documents import (
    Document,
    Entities,
    Redacted,
    Segments,
    check,
    decode_json,
    looks_like_json,
    text_outputs,
)
from ciliu_services.runtime.messages.rejections import Rejected

router = APIRouter()

Documents: Any = Document | list[Document]
_DOCUMENTS, _ONE = msgspec.json.Decoder(Documents), msgspec.json.Decoder(Document)
_QUICK = 16_000  # bytes; a smaller body is served sooner than it could be handed to a thread
_MOST_DOCUMENTS = 100_000


class Accepted(msgspec.Struct):
    accepted: int


def _checked(documents: Sequence[Document], gateway: Gateway) -> Sequence[Document]:
    if len(documents) > _MOST_DOCUMENTS:
        raise Rejected("too_long", f"more than {_MOST_DOCUMENTS} documents; send them in parts")
    for number, document in enumerate(documents, 1):
        try:
            check(document, gateway.settings.max_characters)
        except Rejected as error:
            raise Rejected(error.reason, f"document {number}: {error}") from error
    return documents


def _json_lines(body: bytes) -> list[Document]:
    documents = []
    for number, line in enumerate(body.splitlines(), 1):
        try:
            documents += [decode_json(_ONE, line)] if line.strip() else []
        except Rejected as error:
            raise Rejected(error.reason, f"line {number}: {error}") from error
    return documents


def _read_text(body: bytes, content_type: str) -> list[Document]:
    kind, _, parameters = content_type.lower().partition(";")
    if "json" not in kind and (kind.strip() == "text/plain" or not looks_like_json(body)):
        charset = parameters.partition("charset=")[2].split(";")[0].strip('" ') or None
        lines = chain.from_iterable(line_batches(Source("the body", body), charset))
        return [Document(line) for line in lines if line.strip()]
    try:
        found = decode_json(_DOCUMENTS, body)
    except Rejected:
        if b"\n" not in body.strip() or not body.strip().split(b"\n", 1)[0].rstrip().endswith(b"}"):
            raise
        return _json_lines(body)
    return found if isinstance(found, list) else [found]


@router.post(
    "/v1/text", **described(Accepted, Documents, status=202, also_takes=("application/x-ndjson", "text/plain"))
)
async def send_text(request: Request) -> Response:
    """Add documents to the stream: a JSON object, an array, JSON Lines, or plain text with one a line.

    The answer is 202 only once the log has them all. If one is wrong, none is taken.
    """
    gateway, body = gateway_of(request), await request.body()

    def accept() -> Response:
        documents = _checked(_read_text(body, request.headers.get("content-type", "")), gateway)
        outputs = text_outputs(documents)
        if not all(map(gateway.log.fits, outputs)):
            raise Rejected("too_long", "a document is larger than the topic's max.message.bytes")
        gateway.log.append(outputs)
        metrics.DOCUMENTS_IN.labels(gateway.name).inc(len(documents))
        metrics.CHARACTERS_IN.labels(gateway.name).inc(sum(len(document.text) for document in documents))
        return json_response(Accepted(len(documents)), 202)

    return await run_in_threadpool(accept)


async def _answer(request: Request, results: Callable[[Gateway, Sequence[Document]], Sequence[object]]) -> Response:
    """One result for an object, and a list for a list."""
    gateway, body = gateway_of(request), await request.body()

    def respond() -> Response:
        found = decode_json(_DOCUMENTS, body)
        answers = results(gateway, _checked(found if isinstance(found, list) else [found], gateway))
        return json_response(answers if isinstance(found, list) else answers[0])

    return respond() if len(body) <= _QUICK else await run_in_threadpool(respond)


@router.post("/v1/segment", **described(Segments | list[Segments], Documents))
async def segment(request: Request, mode: Literal["default", "search"] = "default") -> Response:
    """Cut with the newest vocabulary. Nothing is stored."""

    def results(gateway: Gateway, documents: Sequence[Document]) -> list[Segments]:
        version, segmenter = gateway.vocabulary.current()
        return [Segments(d.id, segmenter.cut(d.text, mode), version.number) for d in documents]

    return await _answer(request, results)


@router.post("/v1/tag", **described(Entities | list[Entities], Documents))
async def tag(request: Request) -> Response:
    """Find entities. Nothing is stored."""

    def results(gateway: Gateway, documents: Sequence[Document]) -> list[Entities]:
        tagger = gateway.model.current().tagger
        found = tagger.tag_many([d.text for d in documents], threads=1)
        return [Entities(d.id, own, tagger.model.name) for d, own in zip(documents, found, strict=True)]

    return await _answer(request, results)


@router.post("/v1/redact", **described(Redacted | list[Redacted], Documents))
async def redact(request: Request) -> Response:
    """Hide personal details, as the `redacted` topic does. Nothing is stored."""

    def results(gateway: Gateway, documents: Sequence[Document]) -> list[Redacted]:
        redactor = gateway.model.current()
        texts = redactor.redact_many([d.text for d in documents], threads=1)
        return [Redacted(d.id, text, redactor.tagger.model.name) for d, text in zip(documents, texts, strict=True)]

    return await _answer(request, results)
