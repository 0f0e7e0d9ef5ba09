"""Finding people, whatever a model calls them."""

from collections.abc import Sequence

import numpy as np

from ciliu.compiled.kernels import Array
from ciliu.compiled.threads import map_ordered
from ciliu.tagging.tagger import BATCH, Tagger
from ciliu.text.codepoints import batches

_PERSON_TYPES = {"per", "person", "people", "name", "per.nam", "nr", "patient", "doctor", "人名", "姓名", "人物"}


def is_person(kind: str) -> bool:
    return kind.casefold() in _PERSON_TYPES


def is_starter(tagger: Tagger) -> bool:
    return tagger.model.name == Tagger.load().model.name


def taggers_for_people(tagger: Tagger) -> list[Tagger]:
    """The starter model joins any other, which may know no people or few."""
    return [tagger] if is_starter(tagger) else [tagger, Tagger.load()]


def person_chances(tagger: Tagger, texts: Sequence[str]) -> Array:
    """For each character of these texts, the highest chance that any model gives it of being in a name."""
    taggers = taggers_for_people(tagger)

    def chances(batch: list[str]) -> Array:
        decoded = (t.decode(batch, t.weighing(list(filter(is_person, t.types)))) for t in taggers)
        return np.max([each.chances.sum(axis=1) for each in decoded], axis=0)

    return np.concatenate([np.zeros(0), *map_ordered(chances, batches(texts, BATCH))])
