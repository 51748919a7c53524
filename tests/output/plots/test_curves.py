import pytest

import lrstats


@pytest.mark.parametrize("name", ["roc", "precision_recall", "calibration", "decision", "cost"])
def test_models_on_one_plot_are_told_apart(name, ax, study):
    for terms in ("x + v", "g"):
        getattr(lrstats.logit(f"y ~ {terms}", study).plot, name)(label=f"With {terms}", ax=ax)
    assert len({line.get_color() for line in ax.lines if "With" in line.get_label()}) == 2
    assert sum("With" in text.get_text() for text in ax.get_legend().get_texts()) == 2
