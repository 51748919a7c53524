"""Outcomes and keywords that every way of refitting must keep."""

DESIGNS = [
    ("y", {}),
    ("y", {"link": "cloglog", "offset": "noise"}),
    ("y", {"firth": True}),
    ("y", {"freq_weights": "n"}),
    ("y", {"cluster": "set"}),
    ("y", {"sampling_weights": "w", "strata": "stratum"}),
    ("y", {"sampling_weights": "w", "strata": "stratum", "cluster": "set"}),
    ("successes", {"trials": "n"}),
    ("cbind(successes, n - successes)", {"cluster": "set"}),
]
GEE = ("y", {"cluster": "set", "correlation": "ar1", "time": "visit"})
