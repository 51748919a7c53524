import numpy as np
import pytest

import lrstats


def test_decisions_can_be_counted_on_rows_of_one_class(fitted, new_rows):
    healthy = new_rows[new_rows.y == 0]
    found = fitted("logit", "x + v").confusion(healthy)
    assert found.specificity == pytest.approx(
        (fitted("logit", "x + v").predict(healthy) <= 0.5).mean()
    )
    assert np.isnan(found.sensitivity)
    assert fitted("logit", "x + v").net_benefit(0.5, healthy).treat_all.item() == -1


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda fit, new: fit.confusion(threshold=np.array([0.1, 0.2])), "one risk"),
        (lambda fit, new: fit.net_benefit([[0.1], [0.1, 0.2]]), "thresholds="),
        (lambda fit, new: fit.net_benefit([10, 20]), "thresholds="),
    ],
)
def test_wrong_thresholds_are_explained(call, message, fitted, new_rows):
    with pytest.raises(lrstats.LrstatsError, match=message):
        call(fitted("logit", "x + v"), new_rows)
