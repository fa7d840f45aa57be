"""A sample's sex, and the copies that its normal cells have at each place."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from seqcna.model.errors import InputError
from seqcna.model.genome import Genome, Region
from seqcna.model.ploidy import Sex

OTHER_SEX: dict[Sex, Sex] = {"male": "female", "female": "male"}

LEAST_Y_WITH_ONE_X = 0.05  # copies; misplaced reads give a woman far less
LEAST_Y_WITH_TWO_X = 0.5  # an XXY man has Y in most cells; a pregnant woman's plasma has less
LEAST_TWO_X, SURE_TWO_X = 1.25, 1.75  # copies
LEAST_IDENTICAL_X = 1.5  # copies without heterozygotes; capture can make a single X look like 1.3
MOST_STRAY_Y = 0.25  # copies; more than a son gives his mother's plasma


class StatedSex(NamedTuple):
    """The pedigree's sex counts where the data cannot tell. That of --sex always counts.

    That of a tumour's `matched` normal leaves no doubt, since tumours lose and gain X and Y.
    """

    pedigree: Sex | None = None
    option: Sex | None = None
    matched: Sex | None = None

    @property
    def sex(self) -> Sex | None:
        return self.option or self.pedigree


@dataclass(frozen=True)
class Karyotype:
    """`x` and `y` are mean copies per cell outside the pseudoautosomal regions; None if not measured.

    `doubt` says how the stated sex and the data disagree, or that the sex was assumed.
    `x_doubt` says that `x` was assumed.
    """

    sex: Sex | None = None
    x: float | None = None
    y: float | None = None
    doubt: str = ""
    x_doubt: str = ""

    @classmethod
    def decide(
        cls,
        genome: Genome,
        x: float | None,
        y: float | None,
        stated: StatedSex,
        heterozygous_x: bool | None = None,
    ) -> "Karyotype":
        """The one rule for sex, whatever measured the copies. With Z and W, it is the female who has `y`.

        `heterozygous_x` is None unless X clearly has heterozygotes, or clearly lacks them.
        """
        with_y, scale = genome.ploidy.heterogametic, 2 / genome.ploidy.autosomes
        least = LEAST_TWO_X if heterozygous_x is None else LEAST_IDENTICAL_X
        two_x = heterozygous_x or (x is not None and x * scale >= least)
        some_y = 0.0 if y is None else y * scale
        suggests_y = some_y >= MOST_STRAY_Y or heterozygous_x is False
        # A man's tumour may gain part of X and lose most of Y, and a woman's may lose part of X.
        is_between = (
            x is not None
            and not heterozygous_x
            and some_y >= LEAST_Y_WITH_ONE_X
            and (x * scale < SURE_TWO_X or suggests_y)
        )
        certain: Sex | None = None
        if some_y >= (LEAST_Y_WITH_TWO_X if two_x else LEAST_Y_WITH_ONE_X):
            certain = with_y
        elif two_x and not is_between:
            certain = OTHER_SEX[with_y]
        if stated.matched:
            if stated.matched != with_y and some_y >= LEAST_Y_WITH_TWO_X:
                raise InputError(
                    "the tumour has a Y that its normal lacks, so they are different people; mend the pair"
                )
            return cls(stated.matched, x, y)
        likely, cause = certain, ""
        if certain is None and two_x:
            likely = with_y if suggests_y else OTHER_SEX[with_y]
            cause = "X and Y that fit neither sex"
        elif certain is None and y is not None:  # a woman who lost an X, or a man who lost his Y
            likely, cause = OTHER_SEX[with_y], "one X and no Y"
        elif certain is None and x is not None:
            likely, cause = with_y, "one X and nothing to show a Y"
        sex, doubt = stated.option or certain or stated.pedigree or likely, ""
        if likely and stated.sex not in (None, likely):
            doubt = f"stated as {stated.sex} but looks {likely}"
        elif likely and not certain and not stated.sex:
            doubt = f"sex assumed to be {likely}, from {cause}"
        return cls(sex, x, y, doubt)

    @property
    def qc(self) -> dict[str, str | float | None]:
        return {"sex": self.sex, "x_copies": self.x, "y_copies": self.y}


def is_pseudoautosomal(genome: Genome, chrom: str, positions: np.ndarray) -> np.ndarray:
    """Flags the positions of a sex chromosome at which both sexes have the same copies."""
    if genome.role(chrom) == "autosome":
        return np.zeros(positions.size, bool)
    male, female = (genome.ploidy.copies(sex, genome.key(chrom), positions) for sex in OTHER_SEX)
    shared: np.ndarray = male == female
    return shared


def normal_copies(genome: Genome, sex: Sex | None, chrom: str, positions: np.ndarray) -> np.ndarray:
    """At each position. It is 0, which no detector looks at, on a woman's Y, and on X and Y without a sex."""
    copies = genome.ploidy.copies(sex or "female", genome.key(chrom), positions)
    if sex is None and genome.role(chrom) != "autosome":
        copies *= is_pseudoautosomal(genome, chrom, positions)
    return copies


def usual_normal_copies(genome: Genome, sex: Sex | None, region: Region) -> int:
    """The normal copies of most of a region."""
    positions = np.linspace(region.start, region.end, 99, endpoint=False)
    return int(np.median(normal_copies(genome, sex, region.chrom, positions)))
