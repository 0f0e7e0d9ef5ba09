"""A model's weights, laid out for the decoding kernel."""

import numpy as np

from ciliu.compiled.hashing import table_of
from ciliu.compiled.kernels import Array
from ciliu.compiled.lanes import WIDTH, aligned_zeros
from ciliu.tagging import decoding
from ciliu.tagging.features import REACH, STREAMS
from ciliu.tagging.model import Model


class Network:
    def __init__(self, model: Model) -> None:
        self.labels = labels = len(model.labels)
        width = -(-labels // WIDTH) * WIDTH
        weights = model.weights
        keys, owners = np.unique(weights["key"], return_inverse=True)
        places = (REACH - weights["offset"].astype(np.int64)) * width + weights["label"]
        lanes, lane_of = np.unique(owners << 32 | places // WIDTH * WIDTH, return_inverse=True)
        packed = aligned_zeros(len(lanes) * WIDTH)
        packed[lane_of * WIDTH + places % WIDTH] = weights["weight"]
        counts = np.bincount(lanes >> 32, minlength=len(keys))
        busiest = np.argsort(-np.bincount(owners, minlength=len(keys)), kind="stable")
        table = table_of(keys[busiest], ((np.cumsum(counts) - counts) << decoding.RUN_BITS | counts)[busiest], spare=4)
        streams = np.intersect1d((keys & 31) - 1, np.arange(len(STREAMS)))
        bias = np.full(width, -1e4, np.float32)
        bias[:labels] = [model.bonus * (label[0] in "BS") for label in model.labels]
        bias[model.labels.index("O")] = -model.penalty
        moves, arrivals = aligned_zeros(2 * width * width).reshape(2, width, width)
        moves[:labels, :labels] = np.exp(np.maximum(model.transitions - model.transitions.max(), decoding.FLOOR))
        arrivals[:] = moves.T
        self._tables = (streams, table, lanes.astype(np.uint32), packed, bias, moves.ravel(), arrivals.ravel(), labels)

    def decode(self, values: Array, edges: Array) -> tuple[Array, Array]:
        """Each character's best label, and its row of marginals."""
        return decoding.decode(values, edges, *self._tables)
