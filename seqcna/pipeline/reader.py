"""Going through the families of a run, and reading more of the files wherever their parts fall short."""

import logging
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from seqcna.model import InputError
from seqcna.normalise.depth import focus
from seqcna.normalise.study import Study
from seqcna.pipeline.excerpts import Needs, beyond
from seqcna.pipeline.families import Family, Roll
from seqcna.pipeline.joint import People
from seqcna.pipeline.setup import Setup, UnrepresentativeError

logger = logging.getLogger(__name__)


@dataclass(eq=False)
class Reader:
    """`prepare` lays out the run's bins for other `needs`."""

    roll: Roll
    needs: Needs
    prepare: Callable[..., Setup]

    def __post_init__(self) -> None:
        if self.roll.setup.territory.has_baseline:
            return
        reason = "most of the windows that give the baseline are masked or excluded"
        if not self._can_read_more:
            raise InputError(f"in the counts that were made with --region, {reason}; count again without it")
        self._read_whole(reason)

    @property
    def _can_read_more(self) -> bool:
        is_stored = any(source.excerpt for source in self.roll.sources.values())
        return self.roll.setup.territory.excerpt is not None and not is_stored

    def _read(self, needs: Needs) -> None:
        self.roll, self.needs = self.roll.on(self.prepare(needs=needs)), needs

    def _read_whole(self, reason: str) -> None:
        """Only whole files can show what is wrong with one, if anything is."""
        logger.info("reading the files whole, since their parts are not enough (%s)", reason)
        self._read(replace(self.needs, streams=True))

    def studies(self, study_of: Callable[[Family, Path], Study]) -> Iterator[Study]:
        """A family's scratch folder goes when the next one comes."""
        done = 0
        while done < len(self.roll.groups):
            try:
                for family in self.roll.families(done):
                    with TemporaryDirectory(dir=self.roll.scratch) as folder:
                        study = study_of(family, Path(folder))
                        if self._can_read_more and self._reads_more(family, study):
                            study.close()
                            break
                        yield study
                    done += 1
                    del family, study  # so that two families are never in memory together
            except (InputError, UnrepresentativeError) as error:
                if not self._can_read_more:
                    raise
                self._read_whole(str(error))

    def _reads_more(self, family: Family, study: Study) -> bool:
        if failed := [name for name in study.failures if name not in family.failures]:
            self._read_whole(study.failures[failed[0]])
            return True
        ends = [end for profile in study.profiles.values() for end in profile.open_ends]
        if ends:
            logger.info("reading on past %s, which a change may reach", focus.places(ends))
            self._read(replace(self.needs, wider=[*self.needs.wider, *beyond(ends, study.genome)]))
        return bool(ends)

    def people(self) -> People:
        """Parts of files are counted at once, since that may show that they are not enough."""
        if not self._can_read_more:
            return self.roll.people()
        try:
            for sample in self.roll.sources:
                with suppress(InputError):  # the roll keeps the failure, and reports it with the sample
                    self.roll.counts(sample)
        except UnrepresentativeError as error:
            self._read_whole(str(error))
        return self.roll.people()
