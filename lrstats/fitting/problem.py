"""What is to be maximised, in one working basis, and where to start."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from lrstats.engine.parts import Parts
from lrstats.errors import LrstatsError
from lrstats.fitting.basis import Conditioned
from lrstats.fitting.firth import Firth
from lrstats.fitting.model import null_start
from lrstats.fitting.objective import Total
from lrstats.fitting.parameters import Parameters
from lrstats.fitting.pilot import STRIDE, warm_start
from lrstats.fitting.requests import start_values
from lrstats.fitting.restriction import supremum
from lrstats.linalg import Cholesky, dense
from lrstats.models.base import Likelihood
from lrstats.sample.batch import Batch
from lrstats.sample.sample import Sample

_COSTLY_CELLS = 100_000  # rows times parameters, from which the information is worth reusing
_COSTLY_PARAMETERS = 200


class Problem:
    def __init__(
        self,
        sample: Sample,
        likelihood: Likelihood,
        columns: Conditioned,
        pilot: Parts[Batch] | None,
    ) -> None:
        basis, sizes, self._mean_gram = columns
        if likelihood.absorbs_intercept:
            basis, sizes = basis.without_intercept(), sizes[basis.kept > 0]
        self.options, design = sample.batcher.options, sample.batcher.design
        self.sample = sample.through(basis.rebase)
        self.pilot = pilot and pilot.map(basis.rebase).cached()
        self.parameters = Parameters(design, likelihood, basis)
        self.report = self.parameters.report[np.flatnonzero(~self.parameters.is_aliased)]
        self.weight = float(sum(sample.tally.class_totals))  # the cost is a mean over this

        sums, units = self.sample.sums, np.append(sizes, 1.0)[likelihood.columns(len(sizes))]
        cells = len(units) * sample.rows if sample.sums is sample.batches else 0
        costly = not sample.is_rebuilt and (
            cells > _COSTLY_CELLS or len(units) > _COSTLY_PARAMETERS
        )
        self.total = Total(likelihood, sums, units, costly)
        self.objective = Firth(likelihood, sums, units) if self.options.firth else self.total
        offset, weight = (self.pilot or sums).reduce(_offset_sum) if design.offsets else (0.0, 1.0)
        self.null = null_start(likelihood, basis, design, sample.tally, offset / weight)

    def start(self) -> tuple[np.ndarray, Cholesky | None]:
        """Where to begin, and a guess at the information there."""
        options, total = self.options, self.total
        if options.start is not None:
            theta = np.linalg.solve(
                dense(self.report), start_values(options.start, self.parameters)
            )
            if not np.isfinite(total(theta, False).value):
                raise LrstatsError("The likelihood is zero at start=. Cutpoints must increase.")
            return theta, None
        if options.learning_rate is not None:  # from zeros, but for cutpoints, which must differ
            return self.null * (total.likelihood.columns(len(self.parameters.basis.kept)) < 0), None
        if options.method == "gd" or (self.pilot is None and not total.information_is_costly):
            return self.null, None
        if self.pilot is None:
            return self.null, self._information_from_gram()
        share = self._pilot_share
        guess = self.null_information().times(share)
        theta, found = warm_start(total.on(self.pilot), self.null, guess, self._is_level())
        # On streamed data a pass costs the same with the information as without.
        return theta, None if found is None or self.pilot.streamed else found.times(1 / share)

    def null_information(self) -> Cholesky:
        """Roughly the null model's, in all the rows."""
        if factor := self._information_from_gram():
            return factor
        if self.pilot is not None:
            factor = Cholesky.of(self.total.on(self.pilot)(self.null, True).information)
            if factor.pivot:
                return factor.times(1 / self._pilot_share)
        return Cholesky.of(self.total(self.null, True).information)

    def null_value(self, objective: Total) -> float:
        """The objective's best with only the intercepts and offsets."""
        parameters, design = self.parameters, self.parameters.design
        if objective is self.total and not design.offsets:
            totals = np.array(self.sample.tally.class_totals)
            value = parameters.likelihood.null_value(totals, design.has_intercept)
            if value is not None:
                return value
        effects = parameters.rows(parameters.of_terms(design.effects))
        return supremum(objective, effects, np.zeros(len(effects)), [self.null]).value

    @cached_property
    def in_typical_units(self) -> Total:
        """With medians for units, so that beside a far point the other values are not all zero."""
        total, basis = self.total, self.parameters.basis
        medians = np.full(len(basis.kept) + 1, np.inf)  # the last is for cutpoints
        for column, found in total.batches.reduce(_median_sizes).items():
            # A replaced column's small values may be rounding noise.
            if column < len(basis.kept) and basis.kept[column] not in basis.recipes:
                medians[column] = np.median(found)
        typical = medians[total.likelihood.columns(len(basis.kept))]
        return replace(total, units=np.minimum(total.units, typical))

    def _information_from_gram(self) -> Cholesky | None:
        """For a binary outcome, every row has the same variance under the null model."""
        if "binary" not in self.total.likelihood.traits:
            return None
        variances = np.prod(self.sample.tally.class_totals) / self.weight
        return Cholesky.of(self._mean_gram).times(float(variances))

    @cached_property
    def _pilot_share(self) -> float:
        """Of the weight. Partitions are taken to weigh alike, since asking would cost a pass."""
        assert self.pilot is not None
        if self.pilot.streamed:
            return 1 / STRIDE
        return self.pilot.reduce(lambda batch: batch.weight) / self.sample.tally.nobs

    def _is_level(self) -> np.ndarray:
        parameters, factors = self.parameters, self.parameters.design.factors
        terms = (t for t in parameters.design.effects if all(factors[f].levels for f in t.factors))
        is_level = np.zeros(len(parameters.columns), bool)
        is_level[parameters.of_terms(terms)] = True
        return is_level[~parameters.is_aliased]


def _median_sizes(batch: Batch) -> dict[int, list[float]]:
    """For each column of numbers, roughly the median size of those that are not zero."""
    stride = len(batch) // 256 + 1
    sizes = {k: np.abs(values[::stride]) for k, values in batch.x.stored_columns().items()}
    return {k: [np.quantile(v[v > 0], 0.5, method="lower")] for k, v in sizes.items() if v.any()}


def _offset_sum(batch: Batch) -> tuple[float, float]:
    assert batch.offset is not None
    return batch.total(batch.offset), batch.weight
