"""The markers met so far, each with a row number."""

from dataclasses import dataclass, field

import numpy as np

from seqcna.model import InputError
from seqcna.support.text import Labels

MAX_ARRAY_MARKERS = 20_000_000
_MIXER = np.uint64(0x9E3779B97F4A7C15)


@dataclass
class Roster:
    """Markers in order of appearance. Arrays are replaced, never changed, so a shallow copy is independent.

    Of the `compared` positions, which were given for a marker that had one already, `moved` differed.
    """

    names: np.ndarray = field(default_factory=lambda: np.empty(0, "S8"))
    chroms: Labels = field(default_factory=lambda: Labels([""], np.empty(0, np.int32)))
    positions: np.ndarray = field(default_factory=lambda: np.empty(0, np.int64))
    compared: int = 0
    moved: int = 0
    _keys: np.ndarray = field(default_factory=lambda: np.empty(0, np.uint64))  # sorted
    _key_rows: np.ndarray = field(default_factory=lambda: np.empty(0, np.int32))

    def __len__(self) -> int:
        return self.names.size

    def enter(self, names: np.ndarray, chroms: Labels | None, positions: np.ndarray | None) -> np.ndarray:
        """The rows of these markers. New ones are added, and a marker keeps the first place given for it."""
        rows = self._follow(names)
        if (unmatched := rows < 0).any():
            rows[unmatched] = self._look_up(names[unmatched])
        if chroms is not None and positions is not None:
            self._place(rows, chroms, positions)
        return rows

    def _follow(self, names: np.ndarray) -> np.ndarray:
        """The fast path: most samples list the markers in one order. -1 where that guess fails."""
        if not len(self) or not names.size:
            return np.full(names.size, -1, np.int32)
        first = self._search(_hash(names[:1]))[0]
        rows = np.arange(first, first + names.size, dtype=np.int32)
        stretch = self.names[max(first, 0) : first + names.size]
        if first >= 0 and stretch.dtype == names.dtype and stretch.tobytes() == names.tobytes():
            return rows
        rows %= len(self)
        return np.where(self.names[rows] == names, rows, np.int32(-1))

    def _search(self, keys: np.ndarray) -> np.ndarray:
        if not len(self):
            return np.full(keys.size, -1, np.int32)
        places = np.searchsorted(self._keys, keys).clip(max=len(self) - 1)
        return np.where(self._keys[places] == keys, self._key_rows[places], np.int32(-1))

    def _look_up(self, names: np.ndarray) -> np.ndarray:
        keys, first, inverse = np.unique(_hash(names), return_index=True, return_inverse=True)
        rows = self._search(keys)
        if (new := np.flatnonzero(rows < 0)).size:
            if len(self) + new.size > MAX_ARRAY_MARKERS:
                raise InputError(f"more markers than the limit of {MAX_ARRAY_MARKERS:,}; split the batch")
            arrival = new[np.argsort(first[new])]
            rows[arrival] = np.arange(len(self), len(self) + new.size)
            places = np.searchsorted(self._keys, keys[new])
            self._keys = np.insert(self._keys, places, keys[new])
            self._key_rows = np.insert(self._key_rows, places, rows[new])
            self.names = np.concatenate((self.names, names[first[arrival]]))
            self.positions = np.pad(self.positions, (0, new.size))
            self.chroms = Labels(self.chroms.names, np.pad(self.chroms.codes, (0, new.size)))
        rows = rows[inverse]
        if (clash := self.names[rows] != names).any():  # once in some 10^8 arrays
            raise InputError(f"marker {names[clash][0].decode()!r} has another's checksum; rename it")
        return rows

    def _place(self, rows: np.ndarray, chroms: Labels, positions: np.ndarray) -> None:
        known, given = self.positions[rows], positions > 0
        both = given & (known > 0)
        self.compared += int(np.count_nonzero(both))
        self.moved += int(np.count_nonzero(both & (known != positions)))
        if (new := np.flatnonzero(given & ~both)[::-1]).size:  # reversed, so that the first is written last
            codes = {name: code for code, name in enumerate(self.chroms.names)}
            recoded = np.array([codes.setdefault(name, len(codes)) for name in chroms.names], np.int32)
            self.chroms, self.positions = Labels(list(codes), self.chroms.codes.copy()), self.positions.copy()
            self.chroms.codes[rows[new]] = recoded[chroms.codes[new]]
            self.positions[rows[new]] = positions[new]


def _hash(names: np.ndarray) -> np.ndarray:
    """64 bits of each name. Words are taken from the last, so that padding changes nothing."""
    width = -(-names.itemsize // 8)
    words = np.ascontiguousarray(names, f"S{8 * width}").view(np.uint64).reshape(-1, width)
    keys = np.zeros(names.size, np.uint64)
    for word in words.T[::-1]:
        keys ^= word
        for _ in range(2):
            keys *= _MIXER
            keys ^= keys >> np.uint64(32)
    return keys
