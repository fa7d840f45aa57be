"""Large files as bytes in one reused buffer. Decoding them to text would cost more than inflating them."""

from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from xopen import xopen

from seqcna.formats import text
from seqcna.model.errors import InputError
from seqcna.support.kernels import kernel

_TAB, _NEWLINE, _RETURN = b"\t\n\r"
_CHUNK = 64  # bytes that one pass of vector instructions searches
_PIECE = 1 << 18  # bytes that are searched while the processor's cache still holds them


class Window:
    """The first `size` bytes of `buffer` are the next of a file, plain or compressed."""

    def __init__(self, path: Path, length: int) -> None:
        self._path, self.buffer, self.size = path, bytearray(length), 0
        with text.explained(path):
            self.stream: Any = xopen(path.absolute(), "rb", threads=0)

    def close(self) -> None:
        self.stream.close()

    def drop(self, used: int) -> None:
        """Move on. If nothing of a full buffer could be used, it grows."""
        if not used and self.size == len(self.buffer):
            self.buffer = self.buffer + bytes(self.size)
        self.size -= used
        self.buffer[: self.size] = self.buffer[used : used + self.size]

    def fill(self) -> Iterator[tuple[int, int]]:
        """Read until the buffer is full or the stream ends, and yield each piece's start and stop."""
        view = memoryview(self.buffer)
        with text.explained(self._path):
            while count := self.stream.readinto(view[self.size : self.size + _PIECE]):
                self.size += count
                yield self.size - count, self.size


class Lines(NamedTuple):
    """Whole lines, valid until the next are read. Line i is content[edges[i]:edges[i + 1]]."""

    path: Path
    first_line: int
    content: bytearray
    edges: np.ndarray

    @classmethod
    def of(cls, block: text.Block) -> "Lines":
        content = block.text.encode()
        ends = np.flatnonzero(np.frombuffer(content, np.uint8) == _NEWLINE) + 1
        return cls(block.path, block.first_line, bytearray(content), np.append(0, ends))

    def error(self, line_offset: int, message: str) -> InputError:
        return text.line_error(self.path, self.first_line + line_offset, message)


def lines_from(path: Path, first_line: int, length: int) -> Iterator[Lines]:
    """As `text.blocks_from` with whole lines, which takes over at anything but plain lines of ASCII."""
    with closing(Window(path, length)) as window:
        header = (window.stream.readline(text.MAX_LINE_LENGTH) for _ in range(first_line - 1))
        with text.explained(path):
            is_plain = all(line.endswith(b"\n") and b"\r" not in line for line in header)
        while is_plain and (edges := _plain_edges(window)) is not None:
            if not window.size:
                return
            yield Lines(path, first_line, window.buffer, edges)
            first_line += len(edges) - 1
            window.drop(int(edges[-1]))
    yield from map(Lines.of, text.blocks_from(path, first_line, whole_lines=True))


def _plain_edges(window: Window) -> np.ndarray | None:
    """Fill the window and find its lines. None if it holds other bytes, or too long or unfinished a line."""
    data, edges = np.frombuffer(window.buffer, np.int8), [np.zeros(1, np.int64)]
    found = np.empty(_PIECE, np.int64)
    for start, stop in window.fill():
        if (count := _line_ends(data[start:stop], found)) < 0:
            return None
        edges.append(found[:count] + start)
    joined = np.concatenate(edges)
    is_cut = len(edges) == 1 and window.size > 0
    return None if is_cut or np.diff(joined, append=window.size).max() > text.MAX_LINE_LENGTH else joined


@kernel
def _line_ends(data: np.ndarray, ends: np.ndarray) -> int:
    """Note and count them. -1 at a byte such as NUL or CR, or beyond ASCII, where int8 is negative."""
    count = 0
    for start in range(0, len(data), _CHUNK):
        if start + _CHUNK <= len(data):
            is_special = False
            for offset in range(_CHUNK):
                byte = data[np.uint64(start + offset)]  # an unsigned index lets this vectorise
                is_special |= (byte <= _RETURN) & (byte != _TAB)
            if not is_special:
                continue
        for at in range(start, min(start + _CHUNK, len(data))):
            byte = data[np.uint64(at)]
            if byte == _NEWLINE:
                ends[count] = at + 1
                count += 1
            elif (byte <= _RETURN) & (byte != _TAB):
                return -1
    return count
