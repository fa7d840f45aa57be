"""Kernels that parse the text of VCF records (VCF 4.4, section 1.6).

cyvcf2 makes Python objects for each record, which adds a third to a half to the CPU time of a whole call on
one sample: 1.56 s in place of 0.37 for 550,000 records, in a run of 2.4 s.
"""

import numpy as np

from seqcna.support.kernels import kernel

TAB, NEWLINE, COLON, SEMICOLON, COMMA, EQUALS, DOT, PLUS, MINUS, SLASH, BAR, ZERO = b"\t\n:;,=.+-/|0"
MISSING_ALLELE = -1
BAD_COLUMNS, BAD_POSITION, BAD_GENOTYPE, BAD_NUMBER = 1, 2, 3, 4
GENOTYPE_KEYS = ("GT", "PS", "PID")  # PID is GATK's name for a phase set
_FIRST_NUMBER = len(GENOTYPE_KEYS)
_GENOTYPE, _SKIPPED = -_FIRST_NUMBER, -_FIRST_NUMBER - 1
_POWERS = 10.0 ** np.arange(-300, 301)


@kernel
def _digits(data: np.ndarray, at: int) -> tuple[float, int]:
    value = 0.0
    while ZERO <= data[at] <= ZERO + 9:
        value = value * 10 + (data[at] - ZERO)
        at += 1
    return value, at


@kernel
def _number(data: np.ndarray, at: int) -> tuple[float, int]:
    """The value, NaN for a dot, NaN or infinity, and where it stops. The caller checks what follows."""
    sign = -1.0 if data[at] == MINUS else 1.0
    start = at + (data[at] == MINUS or data[at] == PLUS)
    if data[start] | 32 == ord("n") or data[start] | 32 == ord("i"):
        while ord("a") <= data[start] | 32 <= ord("z"):
            start += 1
        return np.nan, start
    value, at = _digits(data, start)
    count = at - start
    if data[at] == DOT:
        start = at + 1
        fraction, at = _digits(data, start)
        value += fraction * _POWERS[300 - min(at - start, 300)]
        count += at - start
    if not count:
        return np.nan, at
    if data[at] | 32 == ord("e"):
        direction = -1 if data[at + 1] == MINUS else 1
        exponent, at = _digits(data, at + 1 + (data[at + 1] == MINUS or data[at + 1] == PLUS))
        value *= _POWERS[300 + direction * int(min(exponent, 300.0))]
    return sign * value, at


@kernel
def _key(data: np.ndarray, at: int, keys: np.ndarray) -> tuple[int, int]:
    """Which row of `keys` (zero-padded) stands here, or -1, and where the word stops."""
    stop = at
    while data[stop] > NEWLINE and data[stop] != COLON and data[stop] != SEMICOLON and data[stop] != EQUALS:
        stop += 1
    for index in range(len(keys) if stop - at < keys.shape[1] else 0):
        same = keys[index, stop - at] == 0
        for offset in range(stop - at):
            same &= keys[index, offset] == data[at + offset]
        if same:
            return index, stop
    return -1, stop


@kernel
def base_at(data: np.ndarray, start: int, stop: int) -> int:
    """The capital letter of an allele that is one of A, C, G and T; else 0."""
    letter = data[start] & ~32 if stop == start + 1 else 0
    return letter if letter == 65 or letter == 67 or letter == 71 or letter == 84 else 0


@kernel
def parse_sites(
    data: np.ndarray,
    columns: np.ndarray,
    positions: np.ndarray,
    bases: np.ndarray,
    keys: np.ndarray,
    info: np.ndarray,
) -> tuple[int, int]:
    """Given each line's start in columns[:, 0], fill in the next nine. Returns a fault and its row, or 0."""
    for row in range(len(columns)):
        at = columns[row, 0]
        for column in range(1, 10):
            while data[at] != TAB and data[at] != NEWLINE:
                at += 1
            if data[at] == NEWLINE and column < 8:
                return BAD_COLUMNS, row
            at += data[at] == TAB
            columns[row, column] = at
        position, at = _digits(data, columns[row, 1])
        if data[at] != TAB or at == columns[row, 1] or position > 2.0**53:
            return BAD_POSITION, row
        positions[row] = position
        at = columns[row, 3]
        for allele in range(bases.shape[1]):
            start = at
            while data[at] != TAB and data[at] != COMMA:
                at += 1
            bases[row, allele] = base_at(data, start, at)
            at += 1
            if at == columns[row, 5]:
                break
        at = columns[row, 7]
        while len(keys) and at < columns[row, 8]:
            index, at = _key(data, at, keys)
            if index >= 0:
                info[row, index] = _number(data, at + 1)[0] if data[at] == EQUALS else 1.0
            while data[at] > NEWLINE and data[at] != SEMICOLON:
                at += 1
            at += 1
    return 0, 0


@kernel
def _layout(data: np.ndarray, at: int, keys: np.ndarray, layout: np.ndarray) -> int:
    """Note what each subfield of a FORMAT cell is, and count them. `keys` begin with GENOTYPE_KEYS."""
    for field in range(len(layout)):
        index, at = _key(data, at, keys)
        layout[field] = index - _FIRST_NUMBER if index >= 0 else _SKIPPED
        if data[at] != COLON:
            return field + 1
        at += 1
    return len(layout)


@kernel
def _digest(data: np.ndarray, at: int) -> tuple[int, int]:
    """A number for a subfield's text, and where it stops."""
    value = 0
    while data[at] > NEWLINE and data[at] != COLON:
        value = (value * 131 + data[at]) & 0x7FFFFFFF
        at += 1
    return value, at


@kernel
def parse_samples(
    data: np.ndarray,
    columns: np.ndarray,
    keys: np.ndarray,
    slots: np.ndarray,
    alleles: np.ndarray,
    phased: np.ndarray,
    ploidies: np.ndarray,
    phase_sets: np.ndarray,
    values: np.ndarray,
) -> tuple[int, int]:
    """Numeric field i fills values[slots[i]:slots[i + 1]]. Returns a fault and its row, or 0."""
    layout = np.empty(256, np.int64)
    samples = phased.shape[1]
    for row in range(len(columns)):
        fields = _layout(data, columns[row, 8], keys, layout)
        at = columns[row, 9]
        for sample in range(samples):
            field = 0
            while True:
                kind = layout[field] if field < fields else _SKIPPED
                if kind == _GENOTYPE:
                    at += data[at] == BAR or data[at] == SLASH  # VCF 4.4 allows a leading separator
                    ploidy = 0
                    while True:
                        start, allele = at, 0
                        while ZERO <= data[at] <= ZERO + 9:
                            allele = min(allele * 10 + data[at] - ZERO, 127)
                            at += 1
                        if at == start:
                            allele = MISSING_ALLELE
                            at += data[at] == DOT
                        if ploidy == 0:
                            alleles[row, sample, 0] = allele
                        alleles[row, sample, 1] = allele if ploidy < 2 else MISSING_ALLELE
                        ploidy += 1
                        if data[at] != BAR and data[at] != SLASH:
                            break
                        phased[row, sample] = data[at] == BAR
                        at += 1
                    if alleles[row, sample, 0] != MISSING_ALLELE:
                        ploidies[row, sample] = min(ploidy, 127)
                elif kind >= 0:
                    slot = slots[kind]
                    while True:
                        value, at = _number(data, at)
                        if slot < slots[kind + 1]:
                            values[slot, row, sample] = value
                        slot += 1
                        if data[at] != COMMA:
                            break
                        if slots[kind + 1] - slots[kind] == 1:  # a decimal comma, which VCF forbids
                            return BAD_NUMBER, row
                        at += 1
                elif kind != _SKIPPED and data[at] != DOT:
                    phase_sets[row, sample], at = _digest(data, at)
                else:
                    while data[at] > NEWLINE and data[at] != COLON:
                        at += 1
                if data[at] != COLON:
                    break
                at += 1
                field += 1
            if data[at] != TAB and data[at] != NEWLINE:
                return (BAD_GENOTYPE if kind == _GENOTYPE else BAD_NUMBER), row
            if (data[at] == NEWLINE) != (sample == samples - 1):
                return BAD_COLUMNS, row
            at += 1
    return 0, 0


@kernel
def gather(data: np.ndarray, starts: np.ndarray, sizes: np.ndarray, cells: np.ndarray) -> None:
    for row in range(len(starts)):
        for offset in range(min(sizes[row], cells.shape[1])):
            cells[row, offset] = data[starts[row] + offset]


@kernel
def number_blocks(sets: np.ndarray, phased: np.ndarray, last: np.ndarray, numbers: np.ndarray) -> None:
    """Count each sample's changes of phase set. `last` carries its set and its count from call to call."""
    for row in range(len(sets)):
        for sample in range(sets.shape[1]):
            if phased[row, sample] and sets[row, sample] != last[sample, 0]:
                last[sample, 0] = sets[row, sample]
                last[sample, 1] += 1
            numbers[row, sample] = last[sample, 1]
