import os
import subprocess
import sys

import pytest
from distributed import LocalCluster

import analysis as hg
from analysis.experiments.parallel import parallel_map, spawn_seeds


def make_task(data, marker=None):
    def task(seed):
        if marker and seed == 3 and not marker.exists():
            marker.touch()
            os._exit(1)  # this worker dies with the task, and any results that it held
        run = hg.evolve(data, seed=seed, population=30, generations=5)
        return run.chromosome.tolist(), hg.evidence(data, "m52").samples("m52", 2, seed)[
            "length"
        ].tolist()

    return task


@pytest.fixture
def expected(cc, monkeypatch):
    monkeypatch.setenv("HUBBLE_GP_WORKERS", "1")
    return parallel_map(make_task(cc), range(8), "")


def test_results_do_not_depend_on_the_number_of_processes(cc, expected, monkeypatch):
    monkeypatch.setenv("HUBBLE_GP_WORKERS", "3")
    assert parallel_map(make_task(cc), range(8), "") == expected
    assert len({str(result) for result in expected}) == 8


def test_a_dask_cluster_gives_the_same_though_a_worker_dies(cc, expected, monkeypatch, tmp_path):
    options = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": None}
    with LocalCluster(n_workers=0, silence_logs=50, **options) as cluster:
        command = [sys.executable, "-m", "distributed.cli.dask_worker", cluster.scheduler_address]
        command += ["--host=127.0.0.1", "--nthreads=1", "--no-nanny", "--no-dashboard"]
        workers = [
            subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.DEVNULL) for _ in range(2)
        ]
        try:
            cluster.wait_for_workers(2, timeout=120)
            monkeypatch.setenv("HUBBLE_GP_SCHEDULER", cluster.scheduler_address)
            assert parallel_map(make_task(cc, tmp_path / "died"), range(8), "") == expected
            assert {worker.poll() for worker in workers} == {None, 1}
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()


def test_a_cluster_of_one_worker_still_gets_the_tasks(monkeypatch):
    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    with LocalCluster(n_workers=1, threads_per_worker=1, **options) as cluster:
        monkeypatch.setenv("HUBBLE_GP_SCHEDULER", cluster.scheduler_address)
        assert os.getpid() not in parallel_map(lambda _: os.getpid(), range(2), "")


def test_more_seeds_extend_fewer_and_studies_get_their_own():
    assert spawn_seeds(1, 5, "a")[:3] == spawn_seeds(1, 3, "a")
    assert len({*spawn_seeds(1, 5, "a"), *spawn_seeds(1, 5, "b"), *spawn_seeds(2, 5, "a")}) == 15
