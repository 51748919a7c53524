"""Functions that depend on the whole column, such as scale(), ns() and x.mean().

Each is replaced, once, by a function of one row and some constants. So a prediction never depends
on the rows beside it, and a saved model needs no data.
"""

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from lrstats import limits
from lrstats.data.distribution import Distribution
from lrstats.formula import curves
from lrstats.formula.knots import harrell_knots, listed_knots, quantile_knots, whole
from lrstats.formula.tree import Constant, Node, call


@dataclass(frozen=True)
class Argument:
    """An argument that is an expression of columns, with a way to study its values."""

    node: Node
    study: Callable[[Node], Distribution]
    has_learned_company: bool = False  # another argument, such as the breaks, came from the data

    @functools.cached_property
    def values(self) -> Distribution:
        return self.study(self.node)


def _standardize(x: Argument, center: bool = True, rescale: bool = True, ddof: int = 0) -> Node:
    spread = _varying(x, np.sqrt(x.values.variance(ddof))) if rescale else 1.0
    return _rescaled(x, x.values.mean if center else 0.0, spread)


def _scale(x: Argument, center: Any = True, scale: Any = True) -> Node:
    """R's: with no centring the divisor is the root mean square."""
    shift = x.values.mean if center is True else float(center)
    if scale is True:
        count = x.values.count
        mean_square = x.values.mean_of(lambda v: (v.T - shift).T ** 2)
        scale = _varying(x, np.sqrt(mean_square * count / (count - 1)))
    return _rescaled(x, shift, 1.0 if scale is False else scale)


def _varying(x: Argument, spread: Any) -> Any:
    if not np.all(spread > 1e-14 * np.abs(x.values.mean)):  # anything less is rounding
        raise ValueError("its variable does not vary; leave the term out")
    return spread


def _rescaled(x: Argument, shift: Any, scale: Any) -> Node:
    shift, scale = (np.array(each, float).tolist() for each in (shift, scale))
    return call("rescaled by", x.node, shift=shift, scale=scale)


def _poly(x: Argument, degree: int = 1, raw: bool = False) -> Node:
    degree = whole("the degree", degree, 1, limits.POLYNOMIAL_DEGREE)
    if raw:
        return call("power basis", x.node, degree=degree)
    if x.values.distinct(degree) is not None:
        raise ValueError("the degree must be less than the number of different values")
    middle, count = float(x.values.mean), x.values.count
    centres, norms = [middle], [count]

    def moments(values: np.ndarray) -> np.ndarray:
        squares = curves.monic(values, centres, norms)[-1] ** 2
        return np.array([squares, squares * (values - middle)])

    for _ in range(degree):
        square, tilt = x.values.mean_of(moments).tolist()
        centres.append(middle + tilt / square)
        norms.append(square * count)
    return call("orthogonal basis", x.node, centres=centres[:-1], norms=norms)


def _bs(
    x: Argument,
    df: Any = None,
    knots: Any = None,
    degree: int = 3,
    include_intercept: bool = False,
    lower_bound: Any = None,
    upper_bound: Any = None,
    intercept: bool = False,
    Boundary_knots: Any = None,
) -> Node:
    degree, intercept = whole("the degree", degree, 0, 10), bool(intercept or include_intercept)
    fixed = degree + intercept
    count = 0 if df is None else whole("df", df, max(fixed, 1)) - fixed
    bounds = (lower_bound, upper_bound) if Boundary_knots is None else tuple(Boundary_knots)
    placed = quantile_knots(x.values, count, knots, bounds)
    return call("bs basis", x.node, knots=placed, degree=degree, intercept=intercept)


def _ns(
    x: Argument,
    df: Any = None,
    knots: Any = None,
    intercept: bool = False,
    Boundary_knots: Any = (None, None),
) -> Node:
    count = 0 if df is None else whole("df", df, 1 + intercept) - 1 - intercept
    placed = quantile_knots(x.values, count, knots, tuple(Boundary_knots))
    return call("ns basis", x.node, knots=placed, intercept=bool(intercept))


def _rcs(x: Argument, parms: Any = 5, knots: Any = None) -> Node:
    given = parms if knots is None else knots
    if np.ndim(given) == 0:
        placed = harrell_knots(x.values, whole("the number of knots", given, 3))
    elif len(placed := np.unique(listed_knots(given)).tolist()) < 3:
        raise ValueError("it needs at least three different knots")
    return call("rcs basis", x.node, knots=placed)


def _cubic_regression(
    cyclic: bool,
    x: Argument,
    df: Any = None,
    knots: Any = None,
    lower_bound: Any = None,
    upper_bound: Any = None,
    constraints: Any = None,
) -> Node:
    if df is None and knots is None:
        raise ValueError("it needs df= or knots=")
    lost = cyclic + (0 if constraints is None else len(np.atleast_2d(constraints)))
    count = 0 if df is None else whole("df", df, max(2 - lost, 1)) - 2 + lost
    placed = quantile_knots(x.values, count, knots, (lower_bound, upper_bound), distinct=True)
    spline = functools.partial(call, "cr basis", x.node, knots=placed, cyclic=cyclic)
    return _constrained(spline, constraints, x)


def _tensor(*margins: Argument, constraints: Any = None) -> Node:
    if not all(isinstance(each, Argument) for each in margins):
        raise TypeError("it takes splines, as in te(cr(x, df=3), cr(z, df=3))")
    if math.prod(np.size(each.values.mean) for each in margins) > limits.TENSOR_COLUMNS:
        raise ValueError(f"it may have at most {limits.TENSOR_COLUMNS:,} columns")
    spline = functools.partial(call, "te basis", *(each.node for each in margins))
    return _constrained(spline, constraints, margins[0])


def _constrained(spline: Callable[..., Node], constraints: Any, x: Argument) -> Node:
    if isinstance(constraints, str) and constraints == "center":
        constraints = x.study(spline(constraints=None)).mean
    return spline(constraints=None if constraints is None else np.atleast_2d(constraints).tolist())


def _cut(
    x: Argument, breaks: Any, labels: Any = None, include_lowest: bool = False, right: bool = True
) -> Node:
    if np.ndim(breaks) == 0:
        breaks, x = _equal_bins(x, breaks, widen_low=True, widen_high=True), _with_own_edges(x)
    return _bins(x, breaks, labels, right, include_lowest, first_number=1)


def _pandas_cut(
    x: Argument, bins: Any, right: bool = True, labels: Any = None, include_lowest: bool = False
) -> Node:
    if np.ndim(bins) == 0:
        bins, x = _equal_bins(x, bins, widen_low=right, widen_high=not right), _with_own_edges(x)
    return _bins(x, bins, labels, right, include_lowest, first_number=0)


def _qcut(x: Argument, q: Any, labels: Any = None) -> Node:
    shares = np.linspace(0, 1, whole("the number of bins", q, 2) + 1) if np.ndim(q) == 0 else q
    edges = _quantile(x.values, shares)
    return _pandas_cut(_with_own_edges(x), edges, labels=labels, include_lowest=True)


def _with_own_edges(x: Argument) -> Argument:
    return Argument(x.node, lambda _: x.values, has_learned_company=True)


def _endless(x: Argument, edges: np.ndarray, right: bool, closed: bool) -> list[bool]:
    """A learned outer edge that just takes in the extreme value means "and beyond"."""
    if not x.has_learned_company:
        return [False, False]
    low, high = x.values.range
    margin = (high - low) / 999  # see _equal_bins
    has_low = edges[0] < low or (edges[0] == low and (closed or not right))
    has_high = edges[-1] > high or (edges[-1] == high and (closed or right))
    return [bool(has_low and low - edges[0] < margin), bool(has_high and edges[-1] - high < margin)]


def _equal_bins(x: Argument, count: Any, widen_low: bool, widen_high: bool) -> np.ndarray:
    """Edges at equal steps, with ends moved out by a thousandth of the range."""
    low, high = x.values.range
    edges = np.linspace(low, high, whole("the number of bins", count, 2) + 1)
    edges[0] -= widen_low * (high - low) / 1000
    edges[-1] += widen_high * (high - low) / 1000
    return edges


def _bins(
    x: Argument, breaks: Any, labels: Any, right: bool, closed: bool, first_number: int
) -> Node:
    """With `labels` False the result is the bin's number, which R counts from 1, pandas from 0."""
    edges = np.array(breaks, float)
    if not 2 <= len(edges) <= limits.LEVELS or not (np.diff(edges) > 0).all():
        raise ValueError(
            "the edges of its bins must increase; sort them or, if quantiles tie, use fewer"
        )
    if labels is False:
        names = list(range(first_number, first_number + len(edges) - 1))
    elif labels is None:
        names = pd.cut([], breaks, right, include_lowest=closed).categories.astype(str).tolist()
    else:
        names = np.array(labels, object).tolist()
    if not len(set(names)) == len(names) == len(edges) - 1:
        raise ValueError("it needs one label for each bin, and no two alike")
    binned = call(
        "binned by",
        x.node,
        edges.tolist(),
        names,
        bool(right),
        bool(closed),
        _endless(x, edges, right, closed),
    )
    return call("level values", binned) if labels is False else binned


def _quantile(values: Distribution, q: Any = 0.5) -> Any:
    shares = np.array(q, float)
    if not ((shares >= 0) & (shares <= 1)).all():
        raise ValueError("a quantile lies between 0 and 1")
    return values.quantiles(shares.ravel()).reshape(shares.shape)


def _extreme(values: Distribution, others: tuple[Any, ...], by_row: str, end: int) -> float:
    if others:
        raise TypeError(f"it gives one value for the whole column; row by row, use {by_row}()")
    return values.range[end]


def _statistic(function: Callable[..., Any]) -> Callable[..., Node]:
    def learn(x: Argument, *args: Any, na_rm: bool = True, **kwargs: Any) -> Node:
        if any(isinstance(each, Argument) for each in args):
            raise TypeError("it summarises one whole column; row by row, use +, pmin() or pmax()")
        return Constant(np.array(function(x.values, *args, **kwargs)).tolist())

    return learn


_STATISTICS: dict[str, Callable[..., Any]] = {
    "mean .mean np.mean np.nanmean": lambda x: x.mean,
    "sum .sum np.sum np.nansum": lambda x: x.mean * x.count,
    "min .min np.min np.nanmin": lambda x, *others: _extreme(x, others, "pmin", 0),
    "max .max np.max np.nanmax": lambda x, *others: _extreme(x, others, "pmax", 1),
    "median .median np.median np.nanmedian": lambda x: _quantile(x, 0.5),
    "quantile": lambda x, probs=(0, 0.25, 0.5, 0.75, 1), names=True: _quantile(x, probs),
    ".quantile np.quantile np.nanquantile": _quantile,
    "np.percentile np.nanpercentile": lambda x, q: _quantile(x, np.divide(q, 100)),
    "IQR": lambda x: np.diff(_quantile(x, [0.25, 0.75]))[0],
    "var .var": lambda x, *, ddof=1: x.variance(ddof),
    "np.var np.nanvar": lambda x, *, ddof=0: x.variance(ddof),
    "sd .std": lambda x, *, ddof=1: np.sqrt(x.variance(ddof)),
    "np.std np.nanstd": lambda x, *, ddof=0: np.sqrt(x.variance(ddof)),
}

LEARNERS: dict[str, Callable[..., Node]] = {
    **{name: _statistic(f) for names, f in _STATISTICS.items() for name in names.split()},
    "range of": _statistic(lambda x: x.range),
    "center": lambda x: _standardize(x, rescale=False),
    "standardize": _standardize,
    "scale": _scale,
    "poly": _poly,
    "bs": _bs,
    "ns": _ns,
    "rcs": _rcs,
    "cr": functools.partial(_cubic_regression, False),
    "cc": functools.partial(_cubic_regression, True),
    "te": _tensor,
    "cut": _cut,
    "pd.cut": _pandas_cut,
    "pd.qcut": _qcut,
}
