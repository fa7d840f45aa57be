"""Ordered work on threads."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from seqcna.model import UsageError
from seqcna.support.stopping import raise_if_stopped

Item = TypeVar("Item")
Value = TypeVar("Value")
MAX_THREADS = 1024


def thread_count(threads: int | None) -> int:
    """The requested number, or else the cores that this process may use."""
    if threads is None:
        return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    if not 1 <= threads <= MAX_THREADS:
        raise UsageError(f"--threads must be 1 to {MAX_THREADS}")
    return threads


def ordered_map(function: Callable[[Item], Value], items: Iterable[Item], threads: int) -> Iterator[Value]:
    """Like `map`, with at most threads + 1 items in flight, so that memory stays bounded."""
    if threads == 1:
        for item in items:
            raise_if_stopped()
            yield function(item)
        return
    pool = ThreadPoolExecutor(threads)
    pending: deque[Future[Value]] = deque()
    try:
        for item in items:
            raise_if_stopped()
            pending.append(pool.submit(function, item))
            if len(pending) > threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
