"""A scikit-learn estimator. This module is imported only when `lrstats.Classifier` is asked for."""

import copy
import inspect
import re
from collections.abc import Callable, Mapping
from typing import Any, Self

import numpy as np
import pandas as pd

from lrstats.api import fitted_model
from lrstats.data.labels import places
from lrstats.engine.threads import working
from lrstats.errors import DataError, LrstatsError, missing_extra, quoted
from lrstats.fit import Fit
from lrstats.public import caller_scope, warned

try:
    from sklearn.base import BaseEstimator, ClassifierMixin
    from sklearn.utils.multiclass import check_classification_targets
    from sklearn.utils.validation import (
        check_consistent_length,
        check_is_fitted,
        column_or_1d,
        validate_data,
    )
except ImportError:
    raise missing_extra("lrstats.Classifier", "sklearn") from None

_OWN_PARAMETERS = ("terms", "functions")


class Classifier(ClassifierMixin, BaseEstimator):
    """`logit` for scikit-learn; with more classes `mlogit` or, given `order=`, `ologit`.

    terms: a formula's right-hand side. An array's columns are named x0, x1 and so on.
    functions: your own by name, for terms that a grid search sets. Those in `terms` are found.
    Any other keyword is a fit's. After `fit`, `fit_` is the `lrstats.Fit`.
    """

    def __init__(
        self,
        terms: str = ".",
        functions: Mapping[str, Callable[..., Any]] | None = None,
        **keywords: Any,
    ) -> None:
        self.terms, self.functions = terms, functions
        self._keywords, self._scope = keywords, _named_in(terms)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {"terms": self.terms, "functions": self.functions, **self._keywords}

    def set_params(self, **params: Any) -> Self:
        for name, value in params.items():
            if name in _OWN_PARAMETERS:
                setattr(self, name, value)
            else:  # scikit-learn leaves all checks to fit
                self._keywords = self._keywords | {name: value}
        self._scope = _named_in(params.get("terms")) | self._scope
        return self

    def __getattr__(self, name: str) -> Any:
        if name in vars(self).get("_keywords", ()):
            return self._keywords[name]
        raise AttributeError(f"'Classifier' object has no attribute {name!r}")

    def __sklearn_clone__(self) -> Self:
        """A clone may be made in another process, where the caller's names are out of sight."""
        twin = super().__sklearn_clone__()
        twin._scope = copy.copy(self._scope)
        return twin

    def fit(self, X: Any, y: Any) -> Self:
        """`X` is a frame, whose columns may be of any kind, or an array of numbers."""
        if y is None:
            raise LrstatsError("Classifier requires y to be passed, but the target y is None.")
        data, name = self._frame(X, is_new=True), getattr(y, "name", None)
        y = column_or_1d(y, warn=True)
        check_consistent_length(data, y)
        check_classification_targets(y)
        classes = np.unique(y)
        if len(classes) < 2:
            raise DataError("The outcome has only one class, so there is nothing to predict.")
        name = name if isinstance(name, str) else "y"
        while name in data.columns:
            name += "_"
        given = dict(self._keywords)
        model = "ologit" if given.get("order") is not None else "mlogit"
        if len(classes) == 2 and model == "mlogit" and given.get("reference") is None:
            model = "logit"
            given["event"] = classes[1] if given.get("event") is None else given["event"]
        # A column hides a variable of its name, which must then not travel with the model.
        self._scope = {key: each for key, each in self._scope.items() if key not in data.columns}
        data = data.assign(**{name: pd.Categorical(y, classes)})
        scope = self._scope | dict(self.functions or {})
        with working("fit"):
            found = fitted_model(model, f"{quoted(name)} ~ {self.terms}", data, given, scope)
        self.classes_ = classes
        self.fit_: Fit[pd.Series | pd.DataFrame] = Fit(warned(found))
        self.n_iter_ = max(len(found.estimate.costs) - 1, 1)
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        """A column for each of `classes_`. NaN where a frame lacks a value."""
        check_is_fitted(self)
        found = self.fit_.predict(self._frame(X, is_new=False)).to_numpy()
        found = np.column_stack([1 - found, found]) if found.ndim == 1 else found
        found = np.pad(found, ((0, 0), (0, 1)))  # for a class whose rows were all dropped
        return found[:, places(self.classes_.tolist(), self.fit_.classes)]

    def predict(self, X: Any) -> np.ndarray:
        """The likeliest class."""
        found = self.predict_proba(X)
        if lost := int(np.isnan(found).any(axis=1).sum()):
            raise DataError(
                f"{lost:,} rows have no prediction, as happens where a value is missing. Put an "
                "imputer before this step, or use predict_proba, which gives NaN."
            )
        return self.classes_[found.argmax(axis=1)]

    def _frame(self, X: Any, is_new: bool) -> pd.DataFrame:
        is_frame = isinstance(X, pd.DataFrame) or hasattr(X, "to_pandas")
        X = validate_data(self, X, reset=is_new, skip_check_array=is_frame)
        frame = X.to_pandas() if hasattr(X, "to_pandas") else pd.DataFrame(X, copy=False)
        numbered = [f"x{k}" for k in range(frame.shape[1])]
        return frame.set_axis(getattr(self, "feature_names_in_", numbered), axis=1)


def _named_in(terms: Any) -> dict[str, Any]:
    """The caller's functions and constants that the terms may mean, by name."""
    scope = caller_scope() if isinstance(terms, str) else {}
    found = {name: scope[name] for name in re.findall(r"\w+", str(terms)) if name in scope}
    return {name: each for name, each in found.items() if not _is_known(name, each)}


def _is_known(name: str, value: Any) -> bool:
    """Formulas know NumPy and pandas by their usual names, and a module cannot be pickled."""
    return inspect.ismodule(value) and name in ("np", "pd")
