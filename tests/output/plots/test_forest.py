import itertools

import numpy as np

import lrstats


def test_sixty_long_names_with_dollars_do_not_overlap(ax):
    rows = np.arange(1200)
    sites = [f"$\\oops{{$ {'long ' * 12}{k % 60}" for k in rows]
    lrstats.logit("y ~ site", {"y": rows // 60 % 2, "site": sites}).plot.forest(ax=ax)
    ax.figure.draw_without_rendering()
    boxes = [text.get_window_extent() for text in ax.get_yticklabels()]
    assert len(boxes) == 61 and ax.get_xscale() == "log"
    assert not any(a.overlaps(b) for a, b in itertools.pairwise(boxes))


def test_calling_plot_draws_the_forest(ax, patients):
    assert lrstats.logit("y ~ age", patients).plot(ax=ax).get_xlabel() == "Odds ratio (95% CI)"
