"""Predictions of pooled fits: each fit's, combined on the scale of their intervals."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from lrstats.data.columns import Table
from lrstats.data.files import FileOptions
from lrstats.effects.group_prediction import prediction_of
from lrstats.effects.prediction import Prediction, predict
from lrstats.errors import LrstatsError
from lrstats.families.links import LOGIT
from lrstats.inference.pooling import complete_df, rubins_rules, scale_to_one
from lrstats.model import Model


@dataclass(frozen=True, eq=False, kw_only=True)
class _Pooling(Prediction):
    each: Sequence[Prediction]  # the fits' own, whose intervals are of one standard error
    df: float
    alpha: float

    @property
    def inputs(self) -> list[str]:
        return self.each[0].inputs

    @property
    def identifiers(self) -> list[str]:
        return self.each[0].identifiers

    def for_new_rows(self, model: Model) -> "_Pooling":
        return self

    def of_table(self, table: Table) -> tuple[np.ndarray, tuple[tuple[str, int], ...]]:
        values, doubts = zip(*(each.of_table(table) for each in self.each), strict=True)
        return self.pooled(np.array(values)), doubts[0]

    def pooled(self, values: np.ndarray) -> np.ndarray:
        """From (fits, columns, rows), where each estimate is followed by any ends."""
        is_by_class = self.each[0].scale == "probability"
        link = LOGIT if is_by_class else self.predictor.family.link
        values = link.link(values, 1 - values) if is_by_class else values
        if self.uncertainty is None:
            found = values.mean(axis=0)
        else:
            estimates = values[:, ::3]
            columns = rubins_rules(self.df, estimates, estimates - values[:, 1::3], self.alpha)
            ends = np.stack([columns[name] for name in ("estimate", "lower", "upper")], axis=1)
            found = ends.reshape(values.shape[1:])
        if self.scale != "probability":
            return found
        found = link.inverse(found)
        if is_by_class:
            if self.uncertainty is None:
                scale_to_one(found, [], axis=0)
            else:
                scale_to_one(found[::3], [found[1::3], found[2::3]], axis=0)
        return found


def pooled_predictions(
    models: Sequence[Model],
    new: Any,
    scale: str,
    interval: bool,
    alpha: float,
    unseen: str,
    random: str,
    files: FileOptions,
) -> Any:
    first = models[0]
    asked = prediction_of(first, scale, interval, alpha, unseen, random)
    own = "link" if asked.has_one else scale
    each = [
        replace(prediction_of(m, own, interval, alpha, unseen, random), multiplier=1.0)
        for m in models
    ]
    shared = {field.name: getattr(asked, field.name) for field in fields(Prediction)}
    pooling = _Pooling(**shared, each=each, df=complete_df(first), alpha=alpha)
    if new is not None:
        each = [kind.for_new_rows(model) for kind, model in zip(each, models, strict=True)]
        return predict(first, replace(pooling, each=each), new, files)
    pairs = zip(models, each, strict=True)
    values, indexes = zip(
        *(predict(model, kind, None, files, lambda *both: both) for model, kind in pairs),
        strict=True,
    )
    if not all(indexes[0].equals(index) for index in indexes):
        raise LrstatsError("The imputed copies' rows differ in their order or index. Pass new=.")
    return pooling.frame(pooling.pooled(np.array(values)), indexes[0])
