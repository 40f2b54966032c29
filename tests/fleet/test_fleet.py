"""Many series at once. The oracle is each series fitted alone."""

import multiprocessing
import subprocess
import sys
import threading
from concurrent.futures import Executor, Future, ProcessPoolExecutor, ThreadPoolExecutor
from functools import cache

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import signal

import tailcast as tc

QUICK = {"target": "y", "horizon": "3h", "method": "persistence"}
NAMES = ["Cork", "Bude", "Aran"]


@cache
def station(seed, rows=400):
    y = 10 + signal.lfilter([1], [1, -0.8], np.random.default_rng(seed).normal(size=rows))
    return pd.DataFrame({"time": pd.date_range("2020-01-01", periods=rows, freq="h"), "y": y})


def long_table(names=NAMES):
    table = pd.concat([station(k).assign(station=name) for k, name in enumerate(names)])
    return table.sample(frac=1, random_state=0).reset_index(drop=True)


def alone(name, level=11, **options):
    data = station(NAMES.index(name))
    return tc.fit(data, **QUICK | options).forecast(data).above(level).iloc[-1]


def write_files(folder, names=NAMES):
    for k, name in enumerate(names):
        station(k).to_csv(folder / f"{name}.csv", index=False)
    return [folder / f"{name}.csv" for name in names]


def test_each_row_is_that_series_fitted_alone():
    result = tc.fleet.forecast(long_table(), by="Station", above=11, **QUICK)
    assert result.index.name == "station"
    assert result.probability.to_dict() == {name: alone(name) for name in sorted(NAMES)}
    assert (result.window_end == station(0).time.iloc[-1] + pd.Timedelta("3h")).all()
    assert result.error.isna().all()


def test_a_polars_table_and_its_pandas_twin_with_an_unused_category():
    categories = ["Cork", "Unused", "Aran", "Bude"]
    table = long_table().astype({"station": pd.CategoricalDtype(categories)})
    twin = pl.from_pandas(long_table()).cast({"station": pl.Enum(categories)})
    ours, theirs = (tc.fleet.forecast(t, by="station", above=11, **QUICK) for t in (table, twin))
    assert ours.index.tolist() == ["Aran", "Bude", "Cork"]
    pd.testing.assert_frame_equal(ours, theirs)


def test_other_shapes_of_fleet(tmp_path):
    expected = [alone(name) for name in sorted(NAMES)]
    paths = sorted(write_files(tmp_path))
    long_table().to_csv(tmp_path / ".long.csv", index=False)
    no_times = long_table().sort_values("time").reset_index(drop=True).drop(columns="time")
    for data, by in [
        (paths, None),
        (tmp_path, None),
        (str(tmp_path / "*.csv"), None),
        ({path.stem: path for path in paths}, None),
        ({name: station(NAMES.index(name)) for name in sorted(NAMES)}, None),
        (tmp_path / ".long.csv", "station"),
        (long_table().set_index(["station", "time"]), "station"),
        (long_table().assign(coast="west"), ["station", "coast"]),
        (no_times, "station"),
    ]:
        result = tc.fleet.forecast(data, by=by, above=11, **QUICK | {"horizon": 3})
        assert result.index.get_level_values(0).tolist() == sorted(NAMES)
        np.testing.assert_allclose(result.probability, expected)


def test_a_level_for_each_series():
    levels = pd.Series({"Aran": 9.0, "Cork": 12.0})
    result = tc.fleet.forecast(long_table(), by="station", above=levels, **QUICK)
    assert result.probability.dropna().to_dict() == {n: alone(n, u) for n, u in levels.items()}
    assert "no level" in result.error["Bude"]


def test_one_model_for_every_series():
    model = tc.fit(station(9), **QUICK)
    result = tc.fleet.forecast(long_table(), by="station", above=11, model=model)
    assert result.probability["Cork"] == model.forecast(station(0)).above(11).iloc[-1]


def test_codes_are_read_as_missing_with_a_fitted_model_too():
    model, coded = tc.fit(station(9), **QUICK), station(0).copy()
    coded.loc[399, "y"] = 99
    with pytest.warns(tc.TailcastWarning, match="99 in 1 row"):
        result = tc.fleet.forecast({"Cork": coded}, above=11, model=model, missing=[99])
    assert result.origin["Cork"] == coded.time[398]


def test_bad_series_fill_their_error_cells_and_stop_nothing(tmp_path):
    paths = write_files(tmp_path)
    paths[1].write_text("<html><body>Not found</body></html>")
    station(5).assign(y=1.0).to_csv(tmp_path / "Flat.csv", index=False)
    result = tc.fleet.forecast([*paths, tmp_path / "Flat.csv", "Gone.csv"], above=11, **QUICK)
    assert result.index[result.error.notna()].tolist() == ["Bude", "Flat", "Gone"]
    assert result.probability.isna().equals(result.error.notna())
    assert "constant" in result.error["Flat"]
    assert result.probability["Aran"] == pytest.approx(alone("Aran"))


def test_notices_are_kept_by_series_and_told_once():
    table = long_table()
    table.loc[(table.station == "Bude").idxmax(), "y"] = -9999
    with pytest.warns(tc.TailcastWarning, match="1 of 3 series.*Bude"):
        result = tc.fleet.forecast(table, by="station", above=11, **QUICK)
    assert result.notices.notna().tolist() == [False, True, False]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"by": "buoy"}, "The columns are"),
        ({"target": "z"}, "The columns are"),
        ({"method": "persistance"}, "Did you mean"),
        ({"horizn": 3}, "Did you mean 'horizon'"),
        ({"horizon": "soon"}, "no length of time"),
        ({"max_age": "old"}, "no length of time"),
        ({"model": "waves.tailcast"}, "tc.load"),
        ({"executor": "dask"}, "concurrent.futures.Executor"),
    ],
)
def test_a_mistake_that_would_fail_every_series_is_refused(options, message):
    with pytest.raises(tc.TailcastError, match=message):
        tc.fleet.forecast(long_table(), **{"by": "station", "above": 11} | QUICK | options)


@pytest.mark.parametrize(
    ("options", "remedies"),
    [
        ({"by": None}, {"by": "column"}),
        ({"by": []}, {"by": "column"}),
        ({"horizon": None}, {"horizon": "12h"}),
        ({"above": None}, {"above": ..., "below": ..., "quantile": ...}),
        ({"above": None, "below": 9}, {"outcome": "min"}),
    ],
)
def test_such_a_mistake_holds_its_remedies(options, remedies):
    with pytest.raises(tc.TailcastError) as refusal:
        tc.fleet.forecast(long_table(), **{"by": "station", "above": 11} | QUICK | options)
    assert refusal.value.remedies == remedies


def test_backtests_are_those_of_each_series_alone():
    result = tc.fleet.backtest(long_table(), by="station", above=11, cost=1, loss=5, **QUICK)
    check = tc.backtest(station(0), **QUICK)
    assert result.brier_skill["Cork"] == check.scores(above=11).brier_skill
    assert result.value["Cork"] == check.alarm(above=11, cost=1, loss=5).value


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_threads_and_forked_and_spawned_processes_agree(monkeypatch):
    options = {"by": "station", "target": "y", "horizon": 3, "above": 11}
    tc.fit(station(0), horizon=3)
    with monkeypatch.context() as patch:
        patch.setattr(multiprocessing.process.BaseProcess, "start", None)
        patch.setattr(subprocess, "Popen", None)
        expected = tc.fleet.forecast(long_table(), **options)
    assert expected.error.isna().all()
    contexts = [multiprocessing.get_context(name) for name in ("fork", "spawn")]
    for executor in (ThreadPoolExecutor(3), *(ProcessPoolExecutor(1, c) for c in contexts)):
        with executor:
            result = tc.fleet.forecast(long_table(), executor=executor, **options)
        pd.testing.assert_frame_equal(result, expected)


class Slow(Executor):
    """Runs each job a moment later, counts those in flight, and loses the third."""

    def __init__(self):
        self.futures, self.most, self.jobs = [], 0, []

    def submit(self, function, job):
        self.futures.append(future := Future())
        self.jobs.append(job)
        self.most = max(self.most, sum(not each.done() for each in self.futures))
        if len(self.futures) == 3:
            future.set_exception(ConnectionError("the worker died"))
        else:
            threading.Timer(0.01, lambda: future.set_result(function(job))).start()
        return future


def test_work_in_flight_is_bounded_and_workers_read_their_own_files(tmp_path):
    paths, executor = write_files(tmp_path, [f"s{k:02}" for k in range(12)]), Slow()
    result = tc.fleet.forecast(paths, above=11, executor=executor, in_flight=3, **QUICK)
    assert executor.most == 3
    assert not any(isinstance(part, pd.DataFrame) for job in executor.jobs for part in job.args)
    assert result.error.dropna().to_dict() == {"s02": "ConnectionError: the worker died"}


def test_a_dask_cluster_gives_the_local_answers_though_a_worker_is_killed(tmp_path, cli):
    distributed = pytest.importorskip("distributed")
    (folder := tmp_path / "data").mkdir()
    paths = write_files(folder, [f"s{k:02}" for k in range(30)])
    expected = tc.fleet.forecast(paths, above=11, **QUICK)
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "protocol": "tcp://"}
    with (
        distributed.LocalCluster(n_workers=0, processes=False, **local) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        command = [sys.executable, "-m", "distributed.cli.dask_worker", cluster.scheduler_address]
        command += ["--no-nanny", "--no-dashboard", "--nthreads=1", "--host=127.0.0.1"]
        workers = [subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.DEVNULL) for _ in "ab"]
        try:
            client.wait_for_workers(2, timeout=120)
            executor = client.get_executor()
            result = tc.fleet.forecast(paths, above=11, executor=executor, **QUICK)
            pd.testing.assert_frame_equal(result, expected)
            killing = KillsMidway(executor, workers[0])
            result = tc.fleet.forecast(paths, above=11, executor=killing, in_flight=8, **QUICK)
            assert workers[0].poll() == -9
            pd.testing.assert_frame_equal(result, expected)
            options = [f"--{name}={value}" for name, value in QUICK.items()]
            options += [
                "--by=file",
                "--above=11",
                "--json",
                "--scheduler",
                cluster.scheduler_address,
            ]
            rows = cli("forecast", folder, *options).json
            assert [row["probability"] for row in rows] == expected.probability.tolist()
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()


class KillsMidway(Executor):
    def __init__(self, executor, worker):
        self.executor, self.worker, self.count = executor, worker, 0

    def submit(self, *work):
        self.count += 1
        if self.count == 15:
            self.worker.kill()
            self.worker.wait()
        return self.executor.submit(*work)
