"""Format 1, of lrstats 0.1.0, as format 2. Such a model keeps the errors and tests that it had."""

from typing import Any

_ROLES = "groups trials freq_weights sampling_weights offset strata subpop cluster"


def upgrade(content: dict[str, Any]) -> dict[str, Any]:
    options, estimate = content["options"], content["estimate"]
    estimator = {
        "kind": "firth" if options["firth"] else "maximum likelihood",
        "method": options["method"],
        "learning_rate": options["learning_rate"],
    }
    return content | {
        "family": {"kind": options["model"], "link": "logit"},
        "estimator": estimator,
        "labels": {},
        "variance": _variance(options),
        "roles": {name: options[name] for name in _ROLES.split()},
        "estimate": estimate | {"scales": estimate["units"], "extra": None},
        "uncertainty": {
            "covariance": estimate["robust_covariance"],
            "df": estimate["df_design"],
            "clusters": estimate["clusters"],
            "collapsed": None,
            "is_hotelling": False,
        },
        "variables": [each | {"numbers": None} for each in content["variables"]],
    }


def _variance(options: dict[str, Any]) -> dict[str, Any]:
    by_design = options["cluster"] or options["sampling_weights"]
    if options["strata"] or (options["subpop"] and by_design):
        return {"kind": "survey", "lonely": options["lonely"]}
    if by_design:
        return {"kind": "sandwich", "cov_type": "HC0"}
    if options["cov_type"] == "model":
        return {"kind": "model"}
    kind = "sandwich" if options["cov_type"] in ("HC0", "HC1") else "jackknife"
    return {"kind": kind, "cov_type": options["cov_type"]}
