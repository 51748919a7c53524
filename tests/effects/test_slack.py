import numpy as np
import pandas as pd
import pytest

import lrstats


@pytest.mark.parametrize("scale", ["difference", "ratio"])
@pytest.mark.parametrize("keywords", [{}, {"cov_type": "HC0"}])
@pytest.mark.filterwarnings("ignore::lrstats.LrstatsWarning")
def test_a_few_separated_rows_leave_other_margins_their_errors(scale, keywords, study):
    data = study
    data["rare"] = data.index.isin(data.index[data.y == 1][:5]) * 1
    fit = lrstats.logit("y ~ b + x + rare", data, **keywords)
    errors = fit.margins(scale=scale).set_index("variable")["std_error"]
    rest = lrstats.logit("y ~ b + x", data[data.rare == 0], **keywords)
    wanted = rest.margins(scale=scale)["std_error"]
    np.testing.assert_allclose(errors[["b", "x"]], wanted, rtol=0.1)  # their mean risks differ
    assert np.isnan(errors["rare"])


@pytest.mark.parametrize(("separated", "has_error"), [(2, False), (300, True)])
@pytest.mark.filterwarnings("ignore::lrstats.LrstatsWarning")
def test_a_separated_cell_counts_as_known_only_if_it_is_large(separated, has_error):
    cells = [(0, 0, 0, 75), (0, 0, 1, 75), (0, 1, 0, 75), (0, 1, 1, 75), (1, 0, 0, 50)]
    cells += [(1, 0, 1, 50), (1, 1, 1, separated)]
    data = pd.DataFrame(cells, columns=["old", "b", "y", "n"])
    fit = lrstats.logit("y ~ b * old", data, freq_weights="n")
    assert np.isfinite(fit.margins("b")["std_error"].item()) == has_error
