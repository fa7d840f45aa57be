"""The paper's settings."""

import math
from dataclasses import dataclass

LARGE_WINDOW = 5  # times the small one
SEARCHES = 5  # two window sizes and three kinds of streak
MIN_LOG2 = 0.1  # a smaller median is neither gain nor loss


@dataclass(frozen=True)
class PublishedPodParameters:
    alpha: float = 0.1  # the chance of any false call in one person
    window: int = 100  # markers
    heterozygous_sds: float = math.sqrt(2)
    homozygous_sds: float = 4.0
    max_no_calls: float = 0.03
    max_mendelian_errors: float = 0.02

    @property
    def search_alpha(self) -> float:
        return self.alpha / SEARCHES
