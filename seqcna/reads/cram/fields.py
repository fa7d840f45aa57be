"""The numbers and strings in a CRAM's headers (CRAM specification, section 2)."""

import re
from functools import lru_cache

_CUT = "a header ends early"
_INTEGER = rb"[\0-\x7f]|[\x80-\xbf].|[\xc0-\xdf]..|[\xe0-\xef]...|[\xf0-\xff]...."


class UndecodableError(Exception):
    """The kernels do not cover these bytes, or they make no sense. htslib then has the last word."""


def require(condition: object, reason: str) -> None:
    if not condition:
        raise UndecodableError(reason)


class Fields:
    """Reads values one after another."""

    def __init__(self, data: bytes | memoryview) -> None:
        self.data, self.at = data, 0

    def take(self, size: int) -> bytes | memoryview:
        start, self.at = self.at, self.at + size
        if not start <= self.at <= len(self.data):
            raise UndecodableError(_CUT)
        return self.data[start : self.at]

    def rest(self) -> bytes | memoryview:
        return self.take(len(self.data) - self.at)

    def byte(self) -> int:
        if (at := self.at) >= len(self.data):
            raise UndecodableError(_CUT)
        self.at = at + 1
        return self.data[at]

    def fixed(self) -> int:
        return int.from_bytes(self.take(4), "little")

    def integer(self, is_long: bool = False) -> int:
        """ITF-8 or LTF-8: the first byte's leading ones say how many bytes follow."""
        if (first := self.byte()) < 0x80:
            return first
        following = 8 - (first ^ 0xFF).bit_length()
        if following >= 4 and not is_long:  # the fifth byte gives only its lower half
            value = ((first & 15) << 24 | int.from_bytes(self.take(3))) << 4 | self.byte() & 15
            return (value ^ 1 << 31) - (1 << 31)
        return (first & 0xFF >> following) << 8 * following | int.from_bytes(self.take(following))

    def integers(self) -> list[int]:
        return [self.integer() for _ in range(self.integer())]

    def skip_integers(self) -> None:
        if not (found := _several_integers(self.integer()).match(self.data, self.at)):
            raise UndecodableError(_CUT)
        self.at = found.end()

    def sized(self) -> bytes:
        return bytes(self.take(self.integer()))

    def uint7(self) -> int:
        """Seven bits a byte, the highest first, as the codecs of CRAM 3.1 write their sizes."""
        value = 0
        for _ in range(5):
            value = value << 7 | (byte := self.byte()) & 0x7F
            if byte < 0x80:
                break
        return value


@lru_cache(256)
def _several_integers(count: int) -> re.Pattern[bytes]:
    require(count >= 0, "a negative count")
    return re.compile(b"(?:%b){%d}" % (_INTEGER, count), re.DOTALL)
