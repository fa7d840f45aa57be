"""How often shuffled values would hold an arc as extreme as the one observed.

Plain shuffling spends 99 of 100 permutations on misses. Here each permutation is built around one arc
whose members are drawn with a tilt towards extreme values, and is weighted back (importance sampling):

    P(some arc exceeds) = sum over arcs of E[1(this arc exceeds) / number of arcs that exceed]

Only the arc's neighbourhood is drawn in a long segment, so a permutation's cost does not grow with it.
Scores are those of `cbs_arcs`, for values scaled to mean 0 and variance 1.
"""

import math

import numpy as np

from seqcna.support.kernels import kernel, vector_kernel

BUCKETS = 24  # values of a bucket share a tilt; this affects the estimate's variance, not its mean
TILTS = 0.15 * 1.35 ** np.arange(14)  # per standard deviation
MAX_EXPONENT = 40.0
BATCH = 48  # tilted permutations between looks at the estimate
CLEAR = 3.0  # standard errors between estimate and level at which sampling stops
UNSEEN = 8.0  # size of a term that sampling may have missed, in multiples of the level
TIES = 1 - 1e-9  # a permutation that ties with the observed score counts, whatever the rounding
GRID = 100


@kernel
def long_arc_tail(statistic: float, count: int, shortest: int) -> float:
    """P(|t| > statistic for an arc with `shortest` or more values a side); Venkatraman & Olshen 2007."""
    step = (0.5 - shortest / count) / GRID
    integral, previous = 0.0, 0.0
    for cell in range(GRID):
        edge = 0.5 - (cell + 1) * step
        middle = edge + step / 2
        half = statistic / math.sqrt(count * middle * (1 - middle)) / 2
        below = 0.5 * math.erfc(-half / math.sqrt(2))
        density = math.exp(-half * half / 2) / math.sqrt(2 * math.pi)
        overshoot = (below - 0.5) / half / (half * below + density)  # Siegmund's nu
        area = 1 / edge - 1 / (1 - edge) + 2 * math.log((1 - edge) / edge)  # of (t (1 - t))^-2, up to 1/2
        integral += overshoot * overshoot * (area - previous)
        previous = area
    return statistic**3 * math.exp(-statistic * statistic / 2) / math.sqrt(2 * math.pi) * integral / 2


@kernel
def _uniform(state: np.ndarray) -> float:
    """The next number of a SplitMix64 stream, in [0, 1)."""
    state[0] += np.uint64(0x9E3779B97F4A7C15)
    bits = state[0]
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.int64(bits >> np.uint64(11)) * 2.0**-53  # type: ignore[return-value]


@kernel
def standardise(values: np.ndarray) -> tuple[np.ndarray, float]:
    """Values scaled to mean 0 and variance 1, and the variance that they had."""
    mean, variance, scaled = 0.0, 0.0, np.empty(len(values))
    for value in values:
        mean += value - values[0]
    mean /= len(values)
    for i in range(len(values)):
        scaled[i] = values[i] - values[0] - mean
        variance += scaled[i] * scaled[i]
    variance /= len(values)
    scale = 1 / math.sqrt(variance)
    for i in range(len(values)):
        scaled[i] *= scale
    return scaled, variance


@kernel
def _bucket(values: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The values grouped into equal ranges, where each group starts, and each group's mean."""
    low = high = values[0]
    for value in values:
        low, high = min(low, value), max(high, value)
    scale = (BUCKETS - 0.5) / (high - low)
    starts, means = np.zeros(BUCKETS + 1, np.int64), np.zeros(BUCKETS)
    for value in values:
        starts[int((value - low) * scale)] += 1
        means[int((value - low) * scale)] += value
    for bucket in range(BUCKETS):
        means[bucket] /= max(starts[bucket], 1)
    for bucket in range(BUCKETS):
        starts[bucket + 1] += starts[bucket]
    # Each entry now marks its group's end; filling backwards leaves it at the start.
    pool = np.empty(len(values))
    for value in values:
        bucket = int((value - low) * scale)
        starts[bucket] -= 1
        pool[starts[bucket]] = value
    return pool, starts, means


@vector_kernel
def _choose_tilts(starts: np.ndarray, means: np.ndarray, limits: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Odds by side, tilt and bucket; and by side and length, the tilt whose typical sum meets the limit."""
    odds = np.empty((2, len(TILTS), BUCKETS))
    chosen, left = np.zeros((2, len(limits)), np.int64), np.empty(BUCKETS)
    for side in range(2):
        previous = np.zeros(len(limits))
        for tilt in range(len(TILTS)):
            row, expected = odds[side, tilt], 0.0
            for bucket in range(BUCKETS):
                exponent = (1 - 2 * side) * TILTS[tilt] * means[bucket]
                row[bucket] = math.exp(max(-MAX_EXPONENT, min(exponent, MAX_EXPONENT)))
                left[bucket] = starts[bucket + 1] - starts[bucket]
            for length in range(1, len(limits)):  # draw fractions of values, in step with their odds
                mass = 0.0
                for bucket in range(BUCKETS):
                    mass += left[bucket] * row[bucket]
                for bucket in range(BUCKETS):
                    taken = left[bucket] * min(1.0, row[bucket] / mass)
                    left[bucket] -= taken
                    expected += (1 - 2 * side) * taken * means[bucket]
                if previous[length] < limits[length] and previous[length] + expected < 2 * limits[length]:
                    chosen[side, length] = tilt
                previous[length] = max(previous[length], expected)
    return odds, chosen


@vector_kernel
def _exceeding_arcs(sums: np.ndarray, size: int, starts: int, limits: np.ndarray, min_width: int) -> int:
    """Arcs among `size` values that begin at one of the first `starts` and reach their length's limit."""
    found = 0
    for length in range(min_width, len(limits)):
        ends, limit = sums[length:], limits[length]
        for i in range(min(starts, size - length + 1)):
            found += abs(ends[i] - sums[i]) >= limit
    return found


@vector_kernel
def _draw_arc(
    pool: np.ndarray,
    starts: np.ndarray,
    odds: np.ndarray,
    left: np.ndarray,
    arc: np.ndarray,
    state: np.ndarray,
) -> float:
    """Fill `arc` without replacement; return its chance under shuffling over its chance under the tilt.

    Afterwards the first left[bucket] values of each bucket are those not drawn.
    """
    for bucket in range(BUCKETS):
        left[bucket] = starts[bucket + 1] - starts[bucket]
    ratio = 1.0
    for i in range(len(arc)):
        mass = 0.0
        for bucket in range(BUCKETS):
            mass += left[bucket] * odds[bucket]
        target, bucket = _uniform(state) * mass, 0
        for candidate in range(BUCKETS):
            if left[candidate] > 0:
                bucket = candidate
                target -= left[bucket] * odds[bucket]
                if target < 0:
                    break
        ratio *= mass / (odds[bucket] * (len(pool) - i))
        pick = starts[bucket] + int(_uniform(state) * left[bucket])
        left[bucket] -= 1
        last = starts[bucket] + int(left[bucket])
        arc[i] = pool[pick]
        pool[pick], pool[last] = pool[last], pool[pick]
    return ratio


@kernel
def _draw_rest(
    pool: np.ndarray, starts: np.ndarray, left: np.ndarray, rest: np.ndarray, state: np.ndarray
) -> None:
    """Fill `rest` evenly from the values that the arc left; without replacement if it takes them all."""
    unused = 0
    for bucket in range(BUCKETS):
        unused += int(left[bucket])
    filled = 0
    if len(rest) == unused:
        for bucket in range(BUCKETS):
            for i in range(starts[bucket], starts[bucket] + int(left[bucket])):
                place = int(_uniform(state) * (filled + 1))
                rest[filled] = rest[place]
                rest[place] = pool[i]
                filled += 1
    while filled < len(rest):
        pick, bucket = int(_uniform(state) * len(pool)), 0
        for later in range(1, BUCKETS):
            bucket += starts[later] <= pick
        if pick - starts[bucket] < left[bucket]:
            rest[filled] = pool[pick]
            filled += 1


@kernel
def short_arc_tail(
    values: np.ndarray,
    score: float,
    min_width: int,
    longest: int,
    level: float,
    draws: int,
    state: np.ndarray,
) -> float:
    """P(a shuffle has an arc of min_width to `longest` values with this score), sampled until it is
    clearly on one side of `level`, or `draws` times. `longest` is at most half of the values.
    """
    count = len(values)
    limits = np.empty(longest + 1)
    for length in range(longest + 1):
        limits[length] = math.sqrt(score * length * (count - length) / count) * TIES
    pool, starts, means = _bucket(values)
    odds, chosen = _choose_tilts(starts, means, limits)
    whole = 2 * longest + 1 >= count
    circle, sums, left = np.empty(3 * longest + 1), np.zeros(3 * longest + 2), np.empty(BUCKETS)
    span = math.log((longest + 1) / min_width)
    total, squares = 0.0, 0.0
    for draw in range(1, draws + 1):
        # Lengths are spread evenly in logarithm over each batch: short arcs hold most of the probability.
        side, quantile = draw % 2, (draw % BATCH // 2 + _uniform(state)) / (BATCH // 2)
        length = min(int(min_width * math.exp(quantile * span)), longest)
        ratio = _draw_arc(pool, starts, odds[side, chosen[side, length]], left, circle[:length], state)
        excess = 0.0
        for i in range(length):
            excess += circle[i]
        if (1 - 2 * side) * excess >= limits[length]:
            drawn = count if whole else length + 2 * longest
            _draw_rest(pool, starts, left, circle[length:drawn], state)
            size = count + longest if whole else drawn
            for i in range(size):  # with the arc `longest` values in, so that it has both its flanks
                place = i - longest
                sums[i + 1] = sums[i] + circle[place + drawn if place < 0 else place]
            arcs = max(1, _exceeding_arcs(sums, size, drawn, limits, min_width))
            term = ratio * count * 2 * span / math.log((length + 1) / length) / arcs
            total, squares = total + term, squares + term * term
        if draw % BATCH == 0:
            # A few rare, heavy terms may be unseen as yet: a low estimate gets the benefit of one.
            spread = math.sqrt(max(squares - total * total / draw, 0.0) + (level * UNSEEN) ** 2)
            if abs(total - level * draw) > CLEAR * spread:
                return total / draw
    return total / draws


@kernel
def two_sample_tail(
    values: np.ndarray, size: int, excess: float, level: float, draws: int, state: np.ndarray
) -> float:
    """P(`size` of the values sum to `excess` or more, either way), by plain draws. Reorders `values`."""
    hits = 0
    for draw in range(1, draws + 1):
        total = 0.0
        for i in range(size):
            pick = i + int(_uniform(state) * (len(values) - i))
            values[i], values[pick] = values[pick], values[i]
            total += values[i]
        hits += abs(total) >= excess * TIES
        if draw * level >= 1 and (hits - draw * level) ** 2 > CLEAR * CLEAR * draw * level:
            return hits / draw
    return hits / draws
