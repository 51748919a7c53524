"""The marginal log-likelihood of some groups."""

from typing import Any, NamedTuple

import numpy as np

RootEntries = tuple[np.ndarray, np.ndarray]  # the rows and the columns of L that are parameters


class Integral(NamedTuple):
    """Everything in it adds over pieces. The parameters are the fixed ones, then those of L."""

    value: float
    score: np.ndarray
    information: Any = None
    groups: int = 0  # the inner ones
    # Exact quadrature would not depend on where its nodes are. This is how much ours does, and so
    # about how far from right an information is that holds them still, summed over the groups.
    slack: float = 0.0
    noise: float = 0.0  # by how much the value may disagree with the score

    @property
    def roughness(self) -> float:
        return self.slack / max(self.groups, 1)
