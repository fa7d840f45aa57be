"""Typed numbers for the kernels of this package."""

from typing import Any

import numpy as np

# Adding it widens a number. numba would compile a helper anew for each literal or narrower argument.
ZERO: Any = np.int64(0)
FALSE: Any = np.False_  # no literals either
TRUE: Any = np.True_
Index = np.uint64  # unsigned indices spare the test for negative ones
