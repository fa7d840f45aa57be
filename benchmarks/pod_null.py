"""The share of simulated normal trios in which the POD detector makes a false call.

python -m benchmarks.pod_null --method published
"""

import argparse
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.figures import Figure
from benchmarks.inputs import Input
from seqcna.detectors.pod import default
from seqcna.detectors.pod.published import trio
from seqcna.model import Alleles, Segments
from seqcna.simulate.population import Population

TRIOS, CHROMOSOMES = 200, 6


def calls_by_role(method: str, child: Alleles, father: Alleles, mother: Alleles) -> dict[str, Segments]:
    if method == "default":
        return {"child": default.detect(child, {"father": father, "mother": mother})}
    return dict(zip(("child", "father", "mother"), trio.detect(child, father, mother), strict=True))


def false_trios(method: str, trios: int = TRIOS, chromosomes: int = CHROMOSOMES) -> Counter[str]:
    """By role, the trios in which that person has a call."""
    population = Population.random({str(index + 1): 50_000_000 for index in range(chromosomes)})
    false: Counter[str] = Counter()
    for replicate in range(trios):
        rng = np.random.default_rng([1, replicate])
        father, mother = population.founder(rng), population.founder(rng)
        people = {"child": population.child(father, mother, rng), "father": father, "mother": mother}
        measured = [population.measure(name, haplotypes, rng) for name, haplotypes in people.items()]
        for role, calls in calls_by_role(method, *measured).items():
            false[role] += any(not call.filter for call in calls)
    return false


def figures(_: Input, scratch: Path) -> Iterator[Figure]:
    for method in ("default", "published"):
        yield Figure(
            "Mosaics in trios",
            "Children with a false call",
            method.capitalize(),
            false_trios(method)["child"],
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--method", choices=("default", "published"), default="default")
    parser.add_argument("--trios", type=int, default=TRIOS)
    parser.add_argument(
        "--chromosomes", type=int, default=CHROMOSOMES, help="of 50 Mb and 10,000 markers each"
    )
    options = parser.parse_args()
    for role, count in false_trios(options.method, options.trios, options.chromosomes).items():
        print(f"{role}: a false call in {count} of {options.trios} trios ({count / options.trios:.3f})")


if __name__ == "__main__":
    main()
