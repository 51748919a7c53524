"""Whether a number enters a model in steps, so that it has no slope to average."""

import numpy as np

from lrstats.data.columns import Numbers, Table
from lrstats.errors import LrstatsError
from lrstats.formula.design import Design
from lrstats.formula.factors import Factor
from lrstats.formula.slopes import STEP, slope
from lrstats.formula.tree import Call, Node, Ref, calls_in, columns_of

_JUMPING = """
    == != < <= > >= eq ne lt le gt ge equal not_equal less less_equal greater greater_equal in isin
    between ifelse where floor ceil ceiling trunc rint round sign heaviside // floor_divide % mod
    remainder fmod int as.integer digitize map replace dt.year dt.quarter dt.month dt.day
    dt.dayofweek dt.hour
"""
_JUMPS = {*_JUMPING.split(), "not in", "binned by"}
_INDICATORS = ("isna", "isnull", "notna", "notnull", "is.na", "isnan")


def has_steps(design: Design, name: str) -> bool:
    """As far as the formula shows: bins, thresholds, rounding and the like."""
    if any(factor.levels for factor in design.factors_with(name)):
        return True
    calls = _calls(name, *_expressions(design, name))
    return any(
        not call.own and call.function.removeprefix("np.").removeprefix(".") in _JUMPS
        for call in calls
    )


def is_indicator(factor: Factor) -> bool:
    """Whether it only says if a value is missing."""
    if not factor.levels or len(factor.variables) != 1:
        return False
    calls = calls_in(factor.expression)
    return any(c.function.endswith(_INDICATORS) and isinstance(c.args[0], Ref) for c in calls)


def tells_missing(design: Design, name: str) -> bool:
    """Whether being missing has an effect of its own, as with x.fillna(0) + x.isna()."""
    factors = design.factors_with(name)
    return any(map(is_indicator, factors)) and not any(f.is_plain_number for f in factors)


def flat_expressions(design: Design, name: str, table: Table) -> frozenset[int]:
    """The caller's own functions must be tried: which of them are flat beside all these rows?"""
    suspects = [n for n in _expressions(design, name) if any(c.own for c in _calls(name, n))]
    column = table.columns[name]
    if not suspects or not isinstance(column, Numbers) or has_steps(design, name):
        return frozenset()
    step = STEP * (float(np.ptp(column.floats())) or 1.0)
    # Beside the rows, since a row may sit on a threshold itself.
    beside = Table(table.columns | {name: Numbers(column.floats() + 2 * step)}, table.index)

    def is_flat(node: Node) -> bool:
        try:
            return not np.nan_to_num(slope(name, node, name, step, beside, design.own)).any()
        except LrstatsError:  # a look-up, defined at the data's own values only
            return True

    return frozenset(place for place, node in enumerate(suspects) if is_flat(node))


def _expressions(design: Design, name: str) -> list[Node]:
    return [*(factor.expression for factor in design.factors_with(name)), *design.offsets.values()]


def _calls(name: str, *nodes: Node) -> list[Call]:
    return [call for call in calls_in(*nodes) if name in columns_of(call)]
