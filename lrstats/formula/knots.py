"""Where each kind of spline puts its knots. Every list runs from one outer knot to the other."""

from typing import Any

import numpy as np

from lrstats import limits
from lrstats.data.distribution import Distribution

_COMMON = 0.05  # rms moves an outer knot off an extreme value that has this share of the rows


def whole(name: str, value: Any, least: int, most: int = limits.SPLINE_DF) -> int:
    if not isinstance(value, int | float) or not least <= value <= most or value != int(value):
        raise ValueError(f"{name} must be a whole number from {least} to {most}, not {value!r:.20}")
    return int(value)


def listed_knots(knots: Any) -> np.ndarray:
    values = np.sort(np.array(knots, float).ravel())
    if len(values) > limits.SPLINE_DF or not np.isfinite(values).all():
        raise ValueError(f"it takes at most {limits.SPLINE_DF} knots, all finite")
    return values


def quantile_knots(
    x: Distribution, count: int, given: Any, bounds: tuple[Any, Any], distinct: bool = False
) -> list[float]:
    """`count` inner knots at equal quantiles (of the distinct values, for mgcv), or those given."""
    low, high = (
        end if bound is None else bound for bound, end in zip(bounds, x.range, strict=True)
    )
    if not low < high:
        raise ValueError("its variable must vary between the outer knots")
    if given is not None:
        inner = listed_knots(given)
        if ((inner <= low) | (inner >= high)).any():
            raise ValueError(f"its knots must lie between the outer ones, {low:g} and {high:g}")
        return [low, *inner.tolist(), high]
    if not count:
        return [low, high]
    inside = x if (low, high) == x.range else x.within(low, high)
    shares = np.linspace(0, 1, count + 2)[1:-1]
    inner = np.quantile(_distinct(inside), shares) if distinct else inside.quantiles(shares)
    if (inner == low).all() or (inner == high).all():
        raise ValueError("its variable has too few different values; lower df, or give knots=")
    # As in R, a knot that falls on an outer one moves an eighth of the way to the next.
    inner[inner == low] += (inner[inner > low].min() - low) / 8
    inner[inner == high] -= (high - inner[inner < high].max()) / 8
    return [low, *inner.tolist(), high]


def harrell_knots(x: Distribution, count: int) -> list[float]:
    """rms's knots: set quantiles, moved for common extreme values and in small samples."""
    few = x.distinct(count + 2)
    knots = few[1:-1] if few is not None else _harrell_quantiles(x, count)
    if len(knots := np.unique(knots)) < 3 or x.count < 6:
        raise ValueError("its variable has too few different values for three knots; use C()")
    return list(knots.tolist())


def _harrell_quantiles(x: Distribution, count: int) -> np.ndarray:
    outer = 0.1 if count == 3 else 0.05 if count <= 6 else 0.025
    first, last = _knots_beside_common_extremes(x)
    low, high = first[0] if first else -np.inf, last[0] if last else np.inf
    if first or last:
        x = x.within(np.nextafter(low, np.inf), np.nextafter(high, -np.inf))
    left = count - len(first) - len(last)
    if left == 1:
        return np.array([*first, *x.quantiles([0.5]), *last])
    knots = x.quantiles(np.linspace(0.5 if left == 2 else outer, 1 - outer, left))
    if len(set(knots)) < min(left, 3):
        knots = x.quantiles(np.linspace(outer, 1 - outer, 2 * left))
        if first and len(set(knots)) < 3:
            middle, top = x.quantiles([0.5, 1 - outer])
            knots = np.array([low, (low + high) / 2, high] if last else [low, middle, top])
    if x.count < 100:
        fifth_lowest, fifth_highest = x.ranked(np.array([4, x.count - 5]))
        if not first:
            knots[0] = fifth_lowest
        if not last:
            knots = np.concatenate([knots[: left - 1], [fifth_highest], knots[left:]])
    return np.array([*first, *knots, *last])


def _knots_beside_common_extremes(x: Distribution) -> tuple[list[float], list[float]]:
    low, high = x.range

    def common(values: np.ndarray) -> np.ndarray:
        return np.asarray(x.mean_of(lambda v: v == values[:, None]) >= _COMMON - 1e-12)

    at_low, at_high = common(np.array([low, high]))
    if not (at_low or at_high):
        return [], []
    inner = x.within(np.nextafter(low, np.inf), np.nextafter(high, -np.inf))
    # Any value with so large a share is one of these order statistics.
    if common(np.unique(inner.ranked(np.linspace(0, inner.count, 43)))).any():
        return [], []
    return [inner.range[0]] if at_low else [], [inner.range[1]] if at_high else []


def _distinct(x: Distribution) -> np.ndarray:
    values = x.distinct()
    assert values is not None
    return values
