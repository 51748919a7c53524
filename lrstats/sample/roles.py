"""The parts that columns play beside the formula: weights, clusters, strata and the like."""

from dataclasses import dataclass, fields


@dataclass(frozen=True)
class Roles:
    """Each field is named as its keyword, and holds the names of columns."""

    groups: str | None = None  # matched sets
    trials: str | None = None
    freq_weights: str | None = None
    sampling_weights: str | None = None
    offset: str | None = None
    strata: str | None = None
    fpc: str | None = None
    replicate_weights: tuple[str, ...] = ()  # until the data are opened, perhaps one pattern
    subpop: str | None = None
    cluster: tuple[str, ...] = ()
    time: str | None = None  # within a cluster
    folds: str | None = None  # for choosing a penalty's strength

    @property
    def unit(self) -> str:
        """What robust errors take as independent, as a message names it."""
        return "cluster" if self.cluster else "matched set" if self.groups else "row"

    @property
    def columns(self) -> dict[str, str]:
        """Every column that has a role, with its keyword."""
        found: dict[str, str] = {}
        for field in fields(self):
            if (given := getattr(self, field.name)) is not None:
                found |= dict.fromkeys(given if isinstance(given, tuple) else [given], field.name)
        return found

    @property
    def is_survey(self) -> bool:
        """Whether errors and degrees of freedom come from the whole design, unfitted rows too."""
        return bool(self.strata or self.fpc or self.replicate_weights)

    @property
    def unit_columns(self) -> tuple[str, ...]:
        """The columns whose groups are independent of one another; none if rows are."""
        return self.cluster or ((self.groups,) if self.groups else ())

    @property
    def identifiers(self) -> list[str]:
        """The columns that say which rows belong together."""
        return list(dict.fromkeys(filter(None, (*self.cluster, self.strata, self.groups))))
