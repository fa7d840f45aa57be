"""The share of simulated normal trios in which the POD detector makes a false call.

python -m benchmarks.pod_null --method published
"""

import argparse
from collections import Counter

import numpy as np

from benchmarks.simulated_alleles import Population
from seqcna.model import Alleles, Segments


def calls_by_role(method: str, child: Alleles, father: Alleles, mother: Alleles) -> dict[str, Segments]:
    if method == "default":
        from seqcna.detectors.pod import default

        return {"child": default.detect(child, {"father": father, "mother": mother})}
    from seqcna.detectors.pod.published import trio

    return dict(zip(("child", "father", "mother"), trio.detect(child, father, mother), strict=True))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--method", choices=("default", "published"), default="default")
    parser.add_argument("--trios", type=int, default=200)
    parser.add_argument("--chromosomes", type=int, default=6, help="of 50 Mb and 10,000 markers each")
    options = parser.parse_args()
    population = Population.random({str(index + 1): 50_000_000 for index in range(options.chromosomes)})
    false: Counter[str] = Counter()
    for replicate in range(options.trios):
        rng = np.random.default_rng([1, replicate])
        father, mother = population.founder(rng), population.founder(rng)
        people = {"child": population.child(father, mother, rng), "father": father, "mother": mother}
        measured = [population.measure(name, haplotypes, rng) for name, haplotypes in people.items()]
        for role, calls in calls_by_role(options.method, *measured).items():
            false[role] += any(not call.filter for call in calls)
    for role, count in false.items():
        print(f"{role}: a false call in {count} of {options.trios} trios ({count / options.trios:.3f})")


if __name__ == "__main__":
    main()
