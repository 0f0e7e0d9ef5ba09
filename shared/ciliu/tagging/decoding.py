"""Kernels that score labels and run Viterbi and forward-backward, as CRFsuite does.

Arrays of scores are flat, with `width` values a character: the labels, padded to whole lanes.
Both passes work on probabilities, rescaled at each character.
"""

import numpy as np

from ciliu.compiled.hashing import home, row_of
from ciliu.compiled.kernels import Array, kernel, prefetch, step, vector_step
from ciliu.compiled.lanes import WIDTH, add, larger, largest, load, spread, store, times, total
from ciliu.segmentation.cuts import longest
from ciliu.tagging.features import REACH, key_of

RUN_BITS = 16  # a table value is where a key's weights start, above how many there are
_FLOOR = -30.0  # a label this far below the best is as good as impossible, and stays clear of denormals
_STRETCH = 256


@step
def _add_features(
    values: Array, streams: Array, table: Array, targets: Array, weights: Array, width: int, scores: Array, runs: Array
) -> None:
    """A weight's target is its place in `scores`, counted from REACH characters before its value."""
    size = values.shape[1]
    for first in range(0, size, _STRETCH):
        last = min(first + _STRETCH, size)
        for stream in streams:
            row = values[stream]
            for i in range(first, last):
                prefetch(table, home(table, key_of(stream, row[np.uint32(i)])))
            found = 0
            for i in range(first, last):
                run = table[np.uint32(row_of(table, key_of(stream, row[np.uint32(i)]))), 1]
                runs[found, 0], runs[found, 1] = run, i * width
                found += run != 0
            for k in range(found):
                start, place = runs[k, 0] >> RUN_BITS, np.uint64(runs[k, 1])
                for w in range(start, start + (runs[k, 0] & ((1 << RUN_BITS) - 1))):
                    scores[place + targets[np.uint64(w)]] += weights[np.uint64(w)]


@vector_step
def _exponentiate(scores: Array, width: int, powers: Array) -> None:
    """Replace each score by the exponential of its distance below its character's best."""
    for at in range(0, len(scores), width):
        best = load(scores, at)
        for lane in range(WIDTH, width, WIDTH):
            best = larger(best, load(scores, at + lane))
        shift = spread(-largest(best))
        for lane in range(0, width, WIDTH):
            store(scores, at + lane, larger(add(load(scores, at + lane), shift), spread(_FLOOR)))
    one = np.float32(1)
    bits = powers.view(np.int32)
    for i in range(len(scores)):
        twos = np.floor(scores[i] * np.float32(1.442695041) + np.float32(0.5))
        x = scores[i] - twos * np.float32(0.6931471806)
        series = one / np.float32(24) + x * (one / np.float32(120) + x / np.float32(720))
        scores[i] = one + x * (one + x * (one / np.float32(2) + x * (one / np.float32(6) + x * series)))
        bits[i] = (np.int32(twos) + 127) << 23
    for i in range(len(scores)):
        scores[i] *= powers[i]


@step
def _rescale(values: Array, at: int, width: int) -> None:
    sums = load(values, at)
    for lane in range(WIDTH, width, WIDTH):
        sums = add(sums, load(values, at + lane))
    factor = spread(np.float32(1) / total(sums))
    for lane in range(0, width, WIDTH):
        store(values, at + lane, times(load(values, at + lane), factor))


@step
def _forward(states: Array, moves: Array, labels: int, width: int, alphas: Array, bests: Array) -> None:
    """Fill `alphas` with the sum over the paths to each label, and `bests` with the best of them."""
    for j in range(width):
        alphas[j] = bests[j] = states[j] * (j < labels)
    for at in range(width, len(states), width):
        for lane in range(0, width, WIDTH):
            summed = best = spread(0.0)
            for i in range(labels):
                move = load(moves, i * width + lane)
                summed = add(summed, times(move, spread(alphas[np.uint64(at - width + i)])))
                best = larger(best, times(move, spread(bests[np.uint64(at - width + i)])))
            state = load(states, at + lane)
            store(alphas, at + lane, times(summed, state))
            store(bests, at + lane, times(best, state))
        _rescale(alphas, at, width)
        _rescale(bests, at, width)


@step
def _backward(states: Array, arrivals: Array, labels: int, width: int, alphas: Array, betas: Array) -> None:
    """Turn `alphas` into marginals. `betas` is room for two characters."""
    for lane in range(0, width, WIDTH):
        store(betas, lane, spread(1.0))
    for at in range(len(states) - width, -1, -width):
        for lane in range(0, width, WIDTH):
            beta = load(betas, lane)
            store(alphas, at + lane, times(load(alphas, at + lane), beta))
            store(betas, width + lane, times(load(states, at + lane), beta))
        _rescale(alphas, at, width)
        _rescale(betas, width, width)
        for lane in range(0, width, WIDTH):
            summed = spread(0.0)
            for j in range(labels):
                summed = add(summed, times(load(arrivals, j * width + lane), spread(betas[np.uint64(width + j)])))
            store(betas, lane, summed)


@step
def _trace_back(bests: Array, arrivals: Array, width: int, path: Array) -> None:
    last = (len(path) - 1) * width
    label = 0
    for other in range(1, width):
        label = other if bests[last + other] > bests[last + label] else label
    for t in range(len(path) - 1, 0, -1):
        path[t] = label
        at, into = (t - 1) * width, label * width
        best = spread(0.0)
        for lane in range(0, width, WIDTH):
            best = larger(best, times(load(bests, at + lane), load(arrivals, into + lane)))
        top = largest(best)
        label = 0
        while label < width - 1 and bests[np.uint64(at + label)] * arrivals[np.uint64(into + label)] < top:
            label += 1
    path[0] = label


@kernel
def decode(
    values: Array,
    edges: Array,
    streams: Array,
    table: Array,
    targets: Array,
    weights: Array,
    bias: Array,
    moves: Array,
    arrivals: Array,
    labels: int,
) -> tuple[Array, Array]:
    """The best label of each character, and a row of marginals for each.

    `moves[i * width + j]` is the exponential of the weight from label i to j; `arrivals` is its transpose.
    """
    width, size = len(bias), values.shape[1]
    most = longest(edges)
    path, marginals = np.empty(size, np.int32), np.empty(size * width, np.float32)
    scores = np.empty((most + 2 * REACH) * width, np.float32)
    bests, betas = np.empty(most * width, np.float32), np.empty(2 * width, np.float32)
    runs = np.empty((_STRETCH, 2), np.int64)
    for t in range(len(edges) - 1):
        first, last = edges[t], edges[t + 1]
        if first == last:
            continue
        for at in range(0, (last - first + 2 * REACH) * width, width):
            for lane in range(0, width, WIDTH):
                store(scores, at + lane, load(bias, lane))
        _add_features(values[:, first:last], streams, table, targets, weights, width, scores, runs)
        states, alphas = scores[REACH * width : (REACH + last - first) * width], marginals[first * width : last * width]
        _exponentiate(states, width, bests)
        _forward(states, moves, labels, width, alphas, bests)
        _trace_back(bests, arrivals, width, path[first:last])
        _backward(states, arrivals, labels, width, alphas, betas)
    return path, marginals.reshape(size, width)


@kernel
def read_spans(path: Array, marginals: Array, edges: Array, types: Array, opens: Array, closes: Array) -> tuple[Array, Array]:
    """Rows of starts, ends and types, and each span's confidence: its least likely label's marginal.

    By label: `types` is -1 for O; `opens` says that it never continues a span, `closes` that it ends one.
    """
    spans, confidences = np.empty((3, len(path)), np.int64), np.empty(len(path), np.float64)
    count = 0
    for t in range(len(edges) - 1):
        open_type = -1
        for i in range(edges[t], edges[t + 1]):
            label = path[i]
            if types[label] >= 0:
                if opens[label] or types[label] != open_type:
                    spans[0, count], spans[2, count] = i, types[label]
                    confidences[count] = 1.0
                    count += 1
                spans[1, count - 1] = i + 1
                confidences[count - 1] = min(confidences[count - 1], marginals[i, label])
            open_type = -1 if closes[label] else types[label]
    return spans[:, :count], np.rint(confidences[:count] * 1e4) / 1e4


@kernel
def weigh(marginals: Array, weighing: Array, chances: Array) -> None:
    """Fill each column of `chances` with the sum of the marginals that `weighing` picks for it."""
    chances[:] = 0
    for label in range(weighing.shape[0]):
        for column in range(weighing.shape[1]):
            if weighing[label, column]:
                for i in range(len(chances)):
                    chances[i, column] += marginals[i, label]
