"""Many short texts as one array of bytes, which is small in memory and can be stored."""

from collections.abc import Sequence

import numpy as np

_END = "\0"


def packed_names(names: Sequence[str]) -> np.ndarray:
    text = _END.join([*names, ""])
    if text.count(_END) != len(names):
        text = "".join(name.replace(_END, "\ufffd") + _END for name in names)
    return np.frombuffer(text.encode(errors="surrogatepass"), np.uint8)


def unpacked_names(packed: np.ndarray) -> list[str]:
    return packed.tobytes().decode(errors="surrogatepass").split(_END)[:-1]
