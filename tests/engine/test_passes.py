"""How often the data are read, what travels, and data that change."""

import cloudpickle
import dask
import dask.dataframe as dd
import numpy as np
import pytest
from data.partitioning import cut, write_folder

from lrstats import DataError, clogit, logit, mlogit, ologit
from lrstats.engine import streamed


def traffic(call, monkeypatch):
    """For each pass: the partitions read, and the bytes of one task and of its result."""
    passes, computed = [], streamed._computed

    def watched(graph, keys, unit):
        results = computed(graph, keys, unit)
        ours = [task for key, task in graph.items() if key[0].startswith("lrstats")]
        sizes = (len(cloudpickle.dumps(each)) for each in (ours[-1], results[-1]))
        passes.append((len(ours), *sizes))
        return results

    monkeypatch.setattr(streamed, "_computed", watched)
    call()
    return np.array(passes)


@pytest.mark.parametrize(
    ("formula", "keywords", "most"),
    [
        ("y ~ x + gappy + g", {}, 7),
        ("y ~ x + gappy + g", {"cluster": "site"}, 9),
        ("y ~ rcs(x, 4) + g", {}, 12),
    ],
)
def test_passes_are_few_and_bring_back_sums(formula, keywords, most, monkeypatch, simulate):
    frame = dd.from_pandas(simulate(48_000), 16)
    reads, sent, received = traffic(lambda: logit(formula, frame, **keywords), monkeypatch).T
    assert 3 < reads.sum() / 16 <= most
    assert sent.max() < 20_000
    assert received[-3:].max() < 8_000  # one column of a partition has 24,000 bytes
    assert np.median(received) < 1_000


@pytest.mark.filterwarnings("ignore:.*(Aliased|separation|matched sets)")
def test_no_task_holds_the_data_or_a_graph(monkeypatch, simulate):
    frame = dd.from_pandas(simulate(6000), 2)

    def analysis():
        fit = logit("y ~ ns(x, df=2) + g", frame)
        for name in ("anova", "margins", "performance", "hosmer_lemeshow", "influence", "predict"):
            getattr(fit, name)()
        fit.update(". ~ . + w").adjusted_probabilities("g", by="code")
        logit("y ~ x + twin + rare", frame, offset="shift")
        logit("y ~ x", frame, firth=True, freq_weights="n")
        logit("y ~ x", frame, method="irls", cov_type="HC3")
        logit("y ~ x", frame, strata="g", cluster="site", sampling_weights="w")
        mlogit("g ~ x", frame, cluster=["site", "unit"]).margins()
        ologit("grade ~ x", frame).proportional_odds_test()
        clogit("y ~ x", frame, groups="set")

    assert traffic(analysis, monkeypatch)[:, 1].max() < 20_000  # a column has 48,000 bytes


@pytest.mark.parametrize(
    "change",
    [
        lambda part, rng: part.assign(x=rng.normal(size=len(part))),
        lambda part, rng: part.assign(y=rng.permutation(part["y"])),
        lambda part, rng: part.assign(g=rng.permutation(part["g"])),
        lambda part, rng: part[rng.random(len(part)) < 0.9],
    ],
)
def test_a_frame_that_changes_is_an_error(change, study):
    rng = np.random.default_rng(0)
    frame = dd.from_map(lambda k: change(study[k::2], rng), [0, 1], meta=study[:0])
    with dask.config.set(scheduler="sync"), pytest.raises(DataError, match="changed between"):
        logit("y ~ x + g", frame)


def test_a_folder_that_changes_after_the_fit_is_an_error(tmp_path, simulate):
    pieces = cut(simulate(400), 200)
    fit = logit("y ~ x", write_folder(pieces, tmp_path))
    write_folder([pieces[0].assign(x=pieces[0]["x"] + 1)], tmp_path)
    with pytest.raises(DataError, match="column 'x' of partition 0"):
        fit.margins()
    (tmp_path / "part-000.parquet").unlink()
    with pytest.raises(DataError, match="part-000"):
        fit.margins()
