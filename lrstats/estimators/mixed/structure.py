"""Which effects vary between which groups, and which of them may be correlated."""

import itertools
from collections.abc import Sequence

import numpy as np

from lrstats.data.columns import Table
from lrstats.formula.design import RandomTerm


class RandomStructure:
    """The effects are numbered by grouping, and within one in the formula's order."""

    def __init__(self, terms: Sequence[RandomTerm]) -> None:
        alike: dict[frozenset[str], list[RandomTerm]] = {}
        for term in terms:
            alike.setdefault(frozenset(term.groups), []).append(term)
        self.columns = [each[0].groups for each in alike.values()]  # of each grouping
        self.terms = list(itertools.chain(*alike.values()))
        self.effects: list[str] = []
        self.owners: list[int] = []  # each effect's grouping
        self.blocks: list[list[int]] = []  # the effects that may be correlated
        for owner, own_terms in enumerate(alike.values()):
            for term in own_terms:
                places = list(range(len(self.effects), len(self.effects) + term.design.width))
                self.effects += term.design.names
                self.owners += [owner] * len(places)
                self.blocks += [places] if term.is_correlated else [[each] for each in places]
        self.entries = entries_of(self.blocks)

    @property
    def groups(self) -> list[str]:
        return [":".join(columns) for columns in self.columns]

    @property
    def has_slopes(self) -> bool:
        return any(term.design.effects for term in self.terms)

    def effects_of(self, grouping: int) -> list[int]:
        return [effect for effect, owner in enumerate(self.owners) if owner == grouping]

    def z(self, table: Table) -> np.ndarray:
        """(effects, rows), for complete rows."""
        designs = (term.design for term in self.terms)
        return np.vstack([d.matrix(d.values(table), len(table)).toarray() for d in designs])


def entries_of(blocks: Sequence[Sequence[int]]) -> tuple[np.ndarray, np.ndarray]:
    """The rows and the columns of L that are parameters."""
    pairs = [pair for block in blocks for pair in itertools.combinations_with_replacement(block, 2)]
    columns, rows = np.array(pairs, np.intp).T
    return rows, columns


def root_of(values: np.ndarray, entries: tuple[np.ndarray, np.ndarray]) -> np.ndarray:
    """L, from its parameters."""
    size = entries[0][-1] + 1
    root = np.zeros((size, size))
    root[entries] = values
    return root
