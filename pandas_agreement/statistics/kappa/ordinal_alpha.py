"""Ordinal alpha: interval alpha of the midranks. These are estimates too, so each subject also acts through them."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from pandas_agreement.encoded.arrays import Array
from pandas_agreement.encoded.ladder import Ladder
from pandas_agreement.encoded.study import Source, Study
from pandas_agreement.statistics.kappa.chance_corrected import ChanceCorrected
from pandas_agreement.statistics.kappa.distances import Conversion


class OrdinalAlpha(ChanceCorrected):
    def _conversion(self, source: Source) -> Conversion:
        self._ladder = Ladder(source)
        self._per_standing = 0.5 / np.maximum(self._ladder.sizes, 1)
        return self._ladder.source, self._percentiles

    def _percentiles(self, study: Study) -> Study:
        return study.with_values(self._ladder.standing(study) * self._per_standing[study.cell_group])

    def reweighting(self) -> None:
        """Each resample has ranks of its own."""

    def _slopes(self, study: Study) -> Array:
        """The derivative of Do − ρ̂De in each rating's percentile, in units of 4 / the number of ratings."""
        cells = self._percentiles(study).cells
        apart = cells.entry * cells.spread(cells.sizes) - cells.spread(cells.by_subject(cells.entry))
        if study.replicated:
            own, _ = cells.listed().readings()
            apart -= own.entry - own.spread(own.by_subject(own.entry))
        ratio = np.nan_to_num(self.observed / self.expected)[study.cell_group]
        return np.asarray(apart / cells.spread(cells.sizes - 1) - ratio * cells.entry)

    @cached_property
    def _pull(self) -> Array:
        """For each step, −2 times the effect of one more rating there, which raises the percentiles of those above."""
        return self._ladder.balance(self._ladder.by_step(self._slopes))

    def _terms(self, study: Study) -> tuple[Array, Array]:
        r, y = super()._terms(study)
        unit = -2 * self.n / (self._paired**2 * self.expected)
        return r + study.cells.by_subject(self._pull.take(self._ladder.steps(study))) * unit[study.subject_group], y

    def _moment_sums(self) -> Array:
        _ = self._pull  # a pass of its own, which must not start inside another
        return super()._moment_sums()
