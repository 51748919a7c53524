"""What is to be maximised, in one working basis, and where to start."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from lrstats.engine.parts import Parts
from lrstats.errors import LrstatsError
from lrstats.estimators.basis import Conditioned
from lrstats.estimators.likelihood.pilot import STRIDE, warm_start
from lrstats.estimators.likelihood.solver import Solver
from lrstats.estimators.likelihood.start import start_values
from lrstats.estimators.parameters import Parameters
from lrstats.families.base import Family
from lrstats.families.total import Total
from lrstats.numerics.cholesky import Cholesky
from lrstats.numerics.linalg import dense
from lrstats.numerics.restriction import supremum
from lrstats.sample.batch import Batch
from lrstats.sample.sample import Sample

_COSTLY_CELLS = 100_000  # rows times parameters, from which the information is worth reusing
_COSTLY_PARAMETERS = 200


class Problem:
    def __init__(
        self,
        sample: Sample,
        family: Family,
        columns: Conditioned,
        pilot: Parts[Batch] | None,
        solver: Solver,
        penalised: type[Total] | None,
    ) -> None:
        basis, sizes, self._mean_gram = columns
        if family.absorbs_intercept:
            basis, sizes = basis.without_intercept(), sizes[basis.kept > 0]
        self.solver, design = solver, sample.batcher.design
        family = family.for_columns(design, basis.kept)
        self.is_penalised = penalised is not None
        self.sample = sample.through(basis.rebase)
        self.pilot = pilot and pilot.map(basis.rebase).cached()
        self.parameters = Parameters(design, family, basis)
        self.report = self.parameters.report[np.flatnonzero(~self.parameters.is_aliased)]
        self.weight = float(sum(sample.tally.class_totals))  # the cost is a mean over this

        sums, scales = self.sample.sums, np.append(sizes, 1.0)[family.columns(len(sizes))]
        cells = len(scales) * sample.rows if sample.sums is sample.batches else 0
        costly = not sample.is_rebuilt and (
            cells > _COSTLY_CELLS or len(scales) > _COSTLY_PARAMETERS
        )
        self.total = Total(family, sums, scales, costly)
        self.objective = penalised(family, sums, scales) if penalised else self.total
        offset, weight = (self.pilot or sums).reduce(_offset_sum) if design.offsets else (0.0, 1.0)
        self.null = self.parameters.null(sample.tally, offset / weight)

    def start(self) -> tuple[np.ndarray, Cholesky | None]:
        """Where to begin, and a guess at the information there."""
        solver, total = self.solver, self.total
        if solver.start is not None:
            theta = np.linalg.solve(dense(self.report), start_values(solver.start, self.parameters))
            if not np.isfinite(total(theta, False).value):
                raise LrstatsError("The likelihood is zero at start=. Cutpoints must increase.")
            return theta, None
        if solver.learning_rate is not None:  # from zeros, but for cutpoints, which must differ
            return self.null * (total.family.columns(len(self.parameters.basis.kept)) < 0), None
        if solver.method == "gd" or (self.pilot is None and not total.information_is_costly):
            return self.null, None
        if self.pilot is None:
            return self.null, self._information_from_gram()
        share, guess = self._pilot_share, self._information_from_gram()
        guess = guess and guess.times(share)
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
            value = parameters.family.null_value(totals, design.has_intercept)
            if value is not None:
                return value
        effects = parameters.rows(parameters.of_terms(design.effects))
        return supremum(objective, effects, np.zeros(len(effects)), [self.null]).value

    @cached_property
    def in_typical_scales(self) -> Total:
        """With medians for scales, so that beside a far point the other values are not all zero."""
        total, basis = self.total, self.parameters.basis
        medians = np.full(len(basis.kept) + 1, np.inf)  # the last is for cutpoints
        for column, found in total.batches.reduce(_median_sizes).items():
            # A replaced column's small values may be rounding noise.
            if column < len(basis.kept) and basis.kept[column] not in basis.recipes:
                medians[column] = np.median(found)
        typical = medians[total.family.columns(len(basis.kept))]
        return replace(total, scales=np.minimum(total.scales, typical))

    def _information_from_gram(self) -> Cholesky | None:
        """For a binary outcome, every row has the same expected curvature under the null model."""
        if "binomial" not in self.total.family.traits:
            return None
        link, (q, p) = (
            self.total.family.link,
            np.divide(self.sample.tally.class_totals, self.weight),
        )
        curvature = link.density(link.link(p, q)) ** 2 / (p * q)
        return Cholesky.of(self._mean_gram).times(float(curvature * self.weight))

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
