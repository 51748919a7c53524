import numpy as np
import pytest

import lrstats


def test_hypotheses_may_name_any_coefficient(fitted, study):
    data = study.assign(
        h=study.g.map({"a": "<5", "b": "x: [1], y", "c": "a-b = c"}), **{"a b": study.x}
    )
    for fit in (
        fitted("logit", "h * `a b`", data),
        fitted("mlogit", "h * z", data),
        fitted("ologit", "x", data),
    ):
        for name, z in fit.zvalues.items():
            text = name if isinstance(name, str) else ": ".join(name)
            assert fit.wald_test(f"{text} = 0").statistic == pytest.approx(z**2)
            assert fit.contrast(f"2 * {text}").estimate.item() == pytest.approx(
                2 * fit.params[name]
            )
    assert fitted("logit", "`a b`", data).wald_test("`a b` = 0").df == 1


@pytest.mark.parametrize(
    ("call", "message"),
    [
        *(
            (lambda f, t=t: f.wald_test(t), "cannot be read")
            for t in ("", "x/0", "x=1e999", "x*b", "g")
        ),
        (lambda f: f.wald_test(np.eye(2)), "is text"),
        (lambda f: f.wald_test("x = 0, x = 1"), "contradict"),
    ],
)
def test_a_wrong_hypothesis_is_explained(call, message, fitted):
    with pytest.raises(lrstats.LrstatsError, match=message):
        call(fitted("logit", "x + g + b"))
