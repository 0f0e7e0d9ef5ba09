"""The newest vocabulary, compiled for cutting."""

import logging
from typing import NamedTuple

from ciliu import Segmenter
from ciliu.segmentation.lexicon import base_lexicon
from ciliu_services.runtime import metrics
from ciliu_services.runtime.logs.interface import LogError
from ciliu_services.runtime.messages.versions import Version

log = logging.getLogger(__name__)


class InUse(NamedTuple):
    version: Version
    segmenter: Segmenter


def report(service: str, version: Version) -> None:
    metrics.VOCABULARY_VERSION.labels(service).set(version.number)
    metrics.VOCABULARY_WORDS.labels(service).set(sum(row[2] != "retired" for row in version.rows()))
    if version.number:
        metrics.VOCABULARY_TIME.labels(service).set(version.header.time)


class LiveVocabulary:
    """The journal's thread compiles each version while the last one keeps serving."""

    def __init__(self, base: str, service: str) -> None:
        self._base, self._service = base_lexicon(base), service
        self._in_use: InUse | None = None

    def take(self, version: Version) -> None:
        context = {"service": self._service, "version": version.number}
        if version.number and version.header.base != self._base.base.hash:
            log.error(
                "This version was made for another base dictionary: give all services the same --base", extra=context
            )
            return
        try:
            segmenter = version.segmenter(self._base)
        except ValueError:
            log.exception("This version cannot be used", extra=context)
            return
        segmenter.compile()
        self._in_use = InUse(version, segmenter)
        report(self._service, version)
        log.info("Using a vocabulary version", extra=context)

    def current(self) -> InUse:
        if not self._in_use:
            raise LogError("no vocabulary for this base dictionary yet")
        return self._in_use
