"""Services that read `text`: documents in, outputs out, and a rejection for whatever cannot be done."""

import logging
from collections.abc import Sequence

import msgspec

from ciliu_services.runtime import metrics
from ciliu_services.runtime.logs.interface import Batch, Member, Output, Record
from ciliu_services.runtime.loop import Service, Work
from ciliu_services.runtime.messages.documents import Document, read_document
from ciliu_services.runtime.messages.rejections import Rejected, Rejection

log = logging.getLogger(__name__)

Read = list[tuple[Record, Document]]


class DocumentService(Service):
    def read(self, records: Sequence[Record], work: Work) -> Read:
        read = []
        for record in records:
            try:
                read.append((record, read_document(record, self.settings.max_characters)))
            except Rejected as error:
                self.reject(record, error, work)
            except Exception:
                self.reject_as_bug(record, work)
        metrics.DOCUMENTS_IN.labels(self.name).inc(len(records))
        metrics.CHARACTERS_IN.labels(self.name).inc(sum(len(document.text) for _, document in read))
        return read

    def reject(self, record: Record, error: Rejected, work: Work) -> None:
        work.rejections.append(Rejection.of(record, error, self.name, self.settings.prefix))
        work.afterwards.append(metrics.REJECTED.labels(self.name, error.reason).inc)

    def reject_as_bug(self, record: Record, work: Work) -> None:
        log.exception("Cannot process a record", extra={"service": self.name, "offset": record.offset})
        self.reject(record, Rejected("internal_error"), work)

    def done(self, documents: Sequence[Document], work: Work) -> None:
        work.afterwards.append(lambda: metrics.DOCUMENTS_OUT.labels(self.name).inc(len(documents)))
        work.afterwards.append(
            lambda: metrics.CHARACTERS_OUT.labels(self.name).inc(sum(len(d.text) for d in documents))
        )


class ResultService(DocumentService):
    """Gives each document one record on each of its `results` topics, or none at all."""

    results: tuple[str, ...]

    def transform(self, documents: list[Document], work: Work) -> Sequence[Sequence[msgspec.Struct]]:
        """For each topic in `results`, a value for each document."""
        raise NotImplementedError

    def process(self, batch: Batch, member: Member) -> Work:
        work = Work()
        if read := self.read(batch.records, work):
            self._transform(read, work)
        return work

    def _transform(self, read: Read, work: Work) -> None:
        try:
            values = [
                list(map(msgspec.json.encode, own)) for own in self.transform([document for _, document in read], work)
            ]
        except Exception:  # halve the batch until the document at fault stands alone
            if len(read) > 1:
                self._transform(read[: len(read) // 2], work)
                self._transform(read[len(read) // 2 :], work)
            else:
                self.reject_as_bug(read[0][0], work)
            return
        done = []
        for (record, document), *own in zip(read, *values, strict=True):
            outputs = [Output(topic, value, record.partition) for topic, value in zip(self.results, own, strict=True)]
            if all(map(self.log.fits, outputs)):
                work.outputs += outputs
                done.append(document)
            else:
                self.reject(record, Rejected("output_too_large"), work)
        self.done(done, work)
