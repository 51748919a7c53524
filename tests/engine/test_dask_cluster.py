"""A real cluster of two worker processes on loopback."""

import os
import signal

import dask.dataframe as dd
import pytest
from data.partitioning import assert_same, assert_same_fit, cut, write_folder
from distributed import Client, LocalCluster

from lrstats import DataError, clogit, logit


@pytest.fixture
def study(simulate):
    return simulate(2000)


@pytest.fixture(scope="module")
def client():
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **loopback) as cluster,
        Client(cluster) as client,
    ):
        yield client


@pytest.mark.filterwarnings("ignore:.*matched sets")
def test_the_cluster_does_the_work(client, tmp_path, study):
    folder = write_folder(cut(study, 500, 1000, 1500), tmp_path)
    found, expected = (logit("y ~ rcs(x, 3) + g", d, cluster="site") for d in (folder, study))
    assert_same_fit(found, expected)
    assert_same(found.margins(), expected.margins())
    done = client.run(lambda dask_worker: dask_worker.state.executed_count)
    assert len(done) == 2 and min(done.values()) > 0

    persisted = dd.read_parquet(folder).persist()
    assert_same_fit(clogit("y ~ x", persisted, "set"), clogit("y ~ x", study, "set"))
    with pytest.raises(DataError, match="infinite"):
        logit("y ~ I(1 / rare)", folder)


def test_a_worker_killed_during_a_fit(client, tmp_path, study):
    workers = set(client.run(os.getpid).values())

    def read(piece):
        """The worker that makes the tenth read, in the third pass, dies in it."""
        with open(tmp_path / "reads", "a") as log:
            log.write(".")
        if (tmp_path / "reads").stat().st_size >= 10 and os.getpid() in workers:
            try:
                (tmp_path / "killed").touch(exist_ok=False)
            except FileExistsError:
                return piece
            os.kill(os.getpid(), getattr(signal, "SIGKILL", signal.SIGTERM))
        return piece

    frame = dd.from_map(read, cut(study, 500, 1000, 1500), meta=study[:0])
    assert_same_fit(logit("y ~ x + g", frame), logit("y ~ x + g", study))
    assert (tmp_path / "killed").exists()
    assert len(workers & set(client.run(os.getpid).values())) == 1
