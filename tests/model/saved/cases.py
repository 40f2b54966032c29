"""A model for each branch that a saved file can take, and the answers that pin it.

``python tests/model/saved/cases.py 0.1.0``, run with that release installed, fills the folder of
that name with the cases that it lacks. A file in such a folder is never made again.
"""

import json
import sys
import warnings
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pandas as pd

import tailcast as tc

FOLDER = Path(__file__).parent
HELD_BACK = 12  # rows, which a model is not fitted on but asked about


def noise(rows, key):
    """Return logistic noise from a hash (SplitMix64), so that no random generator can change it."""
    bits = (np.arange(rows, dtype=np.uint64) + np.uint64(key << 32)) * np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        bits = (bits ^ (bits >> np.uint64(shift))) * np.uint64(factor)
    uniform = ((bits >> np.uint64(12)) + 0.5) / 2**52
    return np.log(uniform / (1 - uniform)) / 1.8


@cache
def columns(rows):
    """Return one series of each character."""
    t, shock = np.arange(rows), noise(rows, 1)
    slow = np.convolve(noise(rows, 2), 0.75 ** np.arange(20))[:rows]
    x, tide = noise(rows, 3), np.sin(t / 1.977)
    waves = 10 + slow + np.sin(t * np.pi / 12) + 0.5 * np.roll(x, 1) + tide
    returns = shock * np.exp(0.35 * np.convolve(noise(rows, 4), 0.9 ** np.arange(40))[:rows] / 2)
    chaos = [0.1, 0.1]
    for _ in range(rows):  # Hénon's map, rounded so that every processor follows the same orbit
        chaos.append(round(1 - 1.4 * chaos[-1] * chaos[-1] + 0.3 * chaos[-2], 6))
    table = {
        "waves": waves,
        "gappy": np.where((noise(rows, 5) > 1.8) | (t // 15 == 9), np.nan, waves),
        "coded": np.where(noise(rows, 5) > 1.8, -999, waves),
        "skewed": np.exp(0.6 * slow),
        "counts": np.floor(np.exp(0.4 * slow + 0.8)),
        "rain": np.maximum(slow + shock - 0.5, 0) ** 1.5,
        "humidity": np.minimum(90 + 7 * slow, 100),
        "bearing": (180 + 150 * slow) % 360,
        "price": 100 * np.exp(np.cumsum(0.03 * returns + 0.002)),
        "walk": np.cumsum(shock),
        "trend": 0.02 * t + 2 * np.sin(t / 4.1) + 0.3 * slow,
        "returns": returns,
        "seasonal": np.exp(0.3 * slow + 0.5 * np.cos(t / 365.25 * 2 * np.pi)),
        "crossed": 3 * np.roll(np.abs(x) * np.sign(tide), 1) + 0.3 * shock,
        "chaos": chaos[2:],
        "surge": waves + 2 * np.maximum(t - rows + 8, 0),
        "stuck": np.where(t < rows - 6, 4.0, waves),
        "breach": np.where(t < rows - 6, np.minimum(90 + 7 * slow, 100), 104 + slow),
        "plateau": np.minimum(t // 40, 8.0),
        "weekly": waves + 8 * (t // 24 % 7 < 5),
        "x": x,
        "tide": tide,
    }
    return pd.DataFrame(table).round(4)


def _trading_days(rows):
    days = pd.bdate_range("2015-01-05", periods=2 * rows)
    return days[np.arange(len(days)) % 47 != 20][:rows]


def _irregular(rows):
    minutes = np.cumsum(np.ceil(np.abs(noise(rows, 6)) * 20))
    return pd.Timestamp("2020-01-01") + pd.to_timedelta(minutes, "min")


def _office_hours(rows):
    hours = pd.date_range("2021-03-01", periods=5 * rows, freq="h", tz="Europe/Paris")
    return hours[(hours.day_of_week < 5) & (hours.hour >= 9) & (hours.hour < 17)][:rows]


def _no_leap_days(rows):
    days = pd.date_range("1999-06-01", periods=rows + 10)
    return days[(days.month != 2) | (days.day != 29)][:rows]


def _quickening(rows):
    minutes = np.cumsum(np.where(np.arange(rows) < rows // 2, 60, 15))
    return pd.Timestamp("2020-01-01") + pd.to_timedelta(minutes, "min")


def _dates(start, freq, tz=None):
    return lambda rows: pd.date_range(start, periods=rows, freq=freq, tz=tz)


AXES = {
    "hours": _dates("2020-01-01", "h", "UTC"),
    "days": _dates("2001-01-01", "D"),
    "weeks": _dates("2001-01-07", "W"),
    "zoned-hours": _dates("2020-03-04 05:30", "h", "Europe/Paris"),
    "zoned-days": _dates("2019-03-15 09:00", "D", "America/New_York"),
    "offset": _dates("2020-01-01", "10min", "+05:30"),
    "months": _dates("1970-01-01", "MS"),
    "month-ends": _dates("1970-01-31", "ME"),
    "quarters": _dates("1850-01-01", "QS"),
    "milliseconds": _dates("2020-01-01", "20ms"),
    "trading": _trading_days,
    "zoned-trading": lambda rows: (_trading_days(rows) + pd.Timedelta("16h")).tz_localize(
        "America/New_York"
    ),
    "irregular": _irregular,
    "positions": pd.RangeIndex,
    "integers": lambda rows: pd.Index(1000 + 5 * np.arange(rows)),
    "seconds": lambda rows: pd.Index(0.25 * np.arange(rows)),
    "elapsed": lambda rows: pd.to_timedelta(np.arange(rows), "min"),
}
LATER_AXES = {"office": _office_hours, "no-leap": _no_leap_days, "quickening": _quickening}


@dataclass(frozen=True)
class Case:
    """``method`` is a class of ``tc.methods``, ``settings`` its options, ``asked`` ``tc.fit``'s."""

    method: str
    target: str
    asked: dict = field(default_factory=dict)
    settings: dict = field(default_factory=dict)
    axis: str = "hours"
    rows: int = 600

    def data(self):
        times = (AXES | LATER_AXES)[self.axis](self.rows)
        table = columns(self.rows)[[self.target, "x", "tide"]].set_axis(times)
        table.attrs = {"units": {"coded": "m"}}
        return table.reset_index(names="when") if "time" in self.asked else table

    def fit(self):
        method = getattr(tc.methods, self.method)(**self.settings)
        options = {"horizon": 3, "target": self.target} | self.asked
        return tc.fit(self.data()[:-HELD_BACK], method=method, **options)

    def answers(self, model):
        """Return what a model says of the last rows, by every route that its method has."""
        table = self.data()
        level = {side: self.asked[side] for side in ("above", "below") if side in self.asked}
        ((side, value),) = level.items()
        origins = model.forecast(table, origins="last").record.index[-HELD_BACK:]
        forecast = model.forecast(table, origins=origins)
        numbers = {
            "chances": getattr(forecast, side)(value),
            "stream": self._streamed(model, level),
        }
        if not model.traits.one_level:
            numbers["quantiles"] = forecast.quantile([0.05, 0.5, 0.99])
            if model.question.outcome not in ("max", "min"):
                numbers["other side"] = (forecast.below if side == "above" else forecast.above)(
                    value
                )
        if model.traits.paths:
            numbers["first crossings"] = forecast.first_crossing(**level)
            size = 0.03 if model.question.relative else 1
            numbers["barriers"] = forecast.barriers(upper=size, lower=size)
        if self.method == "CARL" and self.target == "returns":
            numbers["value at risk"] = tc.methods.value_at_risk(forecast, 0.01)
        words = {"model": repr(model), "window ends": [str(end) for end in forecast.windows.end]}
        return {name: _listed(values) for name, values in numbers.items()} | words

    def _streamed(self, model, level):
        table = self.data()
        times = table["when"] if "time" in self.asked else table.index
        stream = model.stream(table[:-HELD_BACK], **level)
        if "known_ahead" in self.asked:
            stream.expect(table[-HELD_BACK:][["tide"]])
        rows = table[-HELD_BACK:][list(model.schema.columns)].to_dict("records")
        return [stream.update(*pair) for pair in zip(rows, times[-HELD_BACK:], strict=True)]


def _listed(values):
    return [None if np.isnan(x) else float(f"{x:.7g}") for x in np.ravel(values).astype(float)]


HIGH, LOW = {"above": 11}, {"outcome": "min", "below": 9}
COLUMNS = {"covariates": ["x"], "known_ahead": ["tide"]}
DROP = {"outcome": "fall", "relative": True, "above": 0.02}
LOSS = {"horizon": 1, "outcome": "end", "below": -1.5}
QUESTIONS = {
    "min": ("waves", LOW),
    "end": ("gappy", {"outcome": "end", "lead": 2, "above": 10}),
    "sum": ("rain", {"outcome": "sum", "above": 1}),
    "rise": ("walk", {"outcome": "rise", "lead": 1, "above": 1}),
    "fall": ("price", DROP),
}
SMALL = {"ForestVote": {"trees": 8}, "Analogues": {"delays": 2, "neighbours": 25}}

CASES = {
    f"{method.lower()}-{name}": Case(method, target, asked, SMALL.get(method, {}))
    for method in (
        *("Mixture", "Analogues", "Logistic", "ForestVote", "RegressionCDF"),
        *("CARL", "HarmonicAR", "Climatology", "Persistence"),
    )
    for name, (target, asked) in QUESTIONS.items()
}
CASES |= {f"axis-{axis}": Case("Logistic", "waves", HIGH, axis=axis) for axis in AXES}
CASES["axis-irregular"] = Case("Logistic", "waves", HIGH | {"step": "1h"}, axis="irregular")
CASES |= {
    f"binned-{outcome}": Case(
        "Logistic", "waves", {"step": "3h", "outcome": outcome} | level | COLUMNS | {"horizon": 1}
    )
    for outcome, level in {"max": HIGH, "min": LOW, "end": HIGH, "sum": {"above": 30}}.items()
}
CROSSED = {"horizon": 1, "above": 2} | COLUMNS
TRENDING = {"above": 13.5}
CHAOTIC = {"horizon": 1, "above": 0.5}
CASES |= {
    "binned-days": Case("Persistence", "waves", HIGH | {"step": "1d"}, {}, "zoned-hours", 1200),
    "binned-months": Case("Persistence", "waves", HIGH | {"step": "1mo"}, {}, "days", 1465),
    "binned-integers": Case("Persistence", "waves", HIGH | {"step": 10}, axis="integers"),
    "read-codes": Case("Logistic", "coded", HIGH | {"missing": [-999, "calm"]}),
    "read-trusted": Case("Persistence", "coded", HIGH | {"missing": []}),
    "read-time": Case("Logistic", "waves", HIGH | {"time": "when", "tz": "Asia/Tokyo"}, {}, "days"),
    "mixture-columns": Case("Mixture", "gappy", HIGH | COLUMNS | {"lead": 1}, {}, "zoned-hours"),
    "mixture-ties": Case("Mixture", "counts", {"above": 3}, axis="months"),
    "mixture-tied-sums": Case("Mixture", "counts", {"outcome": "sum", "above": 6}),
    "mixture-floor": Case("Mixture", "rain", {"above": 0}, axis="positions"),
    "mixture-ceiling": Case("Mixture", "humidity", {"outcome": "end", "below": 100}),
    "mixture-bounds": Case("Mixture", "bearing", {"above": 330}, rows=1500),
    "mixture-seasons": Case("Mixture", "seasonal", {"above": 1.5}, {}, "days", 1500),
    "mixture-price": Case("Mixture", "price", {"above": 238}, axis="trading"),
    "mixture-surge": Case("Mixture", "surge", {"above": 16}),
    "analogues-chosen": Case("Analogues", "chaos", CHAOTIC),
    "analogues-shape": Case("Analogues", "price", {"above": 238}, {"match": "shape"}),
    "analogues-shifted": Case("Analogues", "walk", {"above": -17}, {"match": "shifted"}),
    "analogues-tube": Case(
        "Analogues",
        "gappy",
        HIGH,
        {"delays": 2, "spacing": 2, "radius": 1.0, "norm": "euclidean", "theiler": 20},
    ),
    "analogues-level": Case("Analogues", "waves", HIGH, {"match": "level"}, "days"),
    "boosted-trees": Case("Boosted", "crossed", CROSSED, {"lags": 3}, rows=2500),
    "regressioncdf-trees": Case("RegressionCDF", "crossed", CROSSED, {"lags": 3}, rows=1500),
    "regressioncdf-ties": Case("RegressionCDF", "counts", {"horizon": 1, "above": 2}),
    "regressioncdf-ceiling": Case("RegressionCDF", "humidity", {"above": 97}),
    "regressioncdf-skewed": Case("RegressionCDF", "skewed", {"above": 2}),
    "forestvote-ties": Case("ForestVote", "counts", {"above": 3} | COLUMNS, {"trees": 8}),
    "logistic-wandering": Case("Logistic", "price", {"above": 238}, axis="trading"),
    "logistic-seasons": Case("Logistic", "seasonal", {"above": 1.5}, {}, "days", 1500),
    "carl-laplace": Case("CARL", "returns", LOSS, {"likelihood": "laplace"}),
    "carl-rare": Case("CARL", "waves", {"above": 14.5}),
    "carl-logistic": Case("CARL", "returns", LOSS, {"link": "logistic"}),
    "climatology-seasons": Case("Climatology", "seasonal", {"above": 1.5}, {}, "days", 1200),
    "climatology-hours": Case("Climatology", "waves", HIGH, {}, "zoned-hours", 1500),
    "seasonalpot-seasons": Case("SeasonalPot", "seasonal", {"above": 2}, {}, "days", 3000),
    "seasonalpot-min": Case("SeasonalPot", "waves", LOW | {"lead": 5}, {"threshold": 8}, "days"),
    "harmonicar-trend": Case("HarmonicAR", "trend", TRENDING, {"degree": 1}),
    "harmonicar-months": Case("HarmonicAR", "trend", TRENDING, axis="months"),
    "harmonicar-unplaced": Case("HarmonicAR", "trend", TRENDING, axis="trading"),
    "harmonicar-ceiling": Case("HarmonicAR", "humidity", {"above": 97}),
    "arma-differenced": Case("Arma", "walk", {"above": -17}, {"p": 1, "q": 1, "differences": 1}),
    "collocation-gaps": Case("Collocation", "gappy", HIGH),
    "ssa-trend": Case("Ssa", "trend", TRENDING, {"window": 40, "components": 4}),
    "network-chaos": Case("Network", "chaos", CHAOTIC, {"starts": 2, "epochs": 40}),
    "localglobal-chaos": Case("LocalGlobal", "chaos", CHAOTIC),
    "localglobal-local": Case("LocalGlobal", "waves", HIGH, {"parts": "local"}),
    "localglobal-global": Case("LocalGlobal", "waves", HIGH, {"parts": "global"}),
    "ensemble-trend": Case("Ensemble", "trend", TRENDING),
}
CASES |= {
    f"carl-{recursion}": Case("CARL", "returns", LOSS, {"recursion": recursion})
    for recursion in ("ind", "asym-ind", "abs", "asym-abs", "vol", "asym-vol")
}


@dataclass(frozen=True)
class Rich(Case):
    """A case that may have several horizons, limits, or an archive whose columns are ``runs``."""

    runs: tuple = ()
    members: int = 1

    def archive(self):
        """Return the ``forecasts`` option: a run every third step, but for an outage at the end."""
        if not self.runs:
            return {}
        table = self.data()
        starts = np.arange(0, self.rows - 10, 3)
        issue, lead, member = np.meshgrid(starts, np.arange(1, 7), np.arange(self.members))
        issue, valid = issue.ravel(), (issue + lead).ravel()
        runs = pd.DataFrame({"issued": table.index[issue], "time": table.index[valid]})
        if self.members > 1:
            runs["member"] = member.ravel()
        for key, name in enumerate(self.runs, 10):
            runs[name] = (table[name].to_numpy()[valid] + 0.4 * noise(len(runs), key)).round(4)
        return {"forecasts": runs}

    def fit(self):
        method = getattr(tc.methods, self.method)(**self.settings)
        target = {} if "limits" in self.asked else {"target": self.target}
        options = {"horizon": 3} | target | self.asked | self.archive()
        return tc.fit(self.data()[:-HELD_BACK], method=method, **options)

    def answers(self, model):
        table, archive = self.data(), self.archive()
        level = {side: self.asked[side] for side in ("above", "below") if side in self.asked}
        ((side, value),) = level.items()
        origins = model.forecast(table, **archive).index[-HELD_BACK:]
        forecast = model.forecast(table, origins=origins, **archive)
        stream = model.stream(table[:-HELD_BACK], **level, **archive)
        if "known_ahead" in self.asked:
            stream.expect(table[-HELD_BACK:][["tide"]])
        rows = table[-HELD_BACK:][list(model.schema.columns)].to_dict("index")
        numbers = {
            "chances": getattr(forecast, side)(value),
            "stream": [stream.update(row, time) for time, row in rows.items()],
        }
        if not model.traits.one_level:
            numbers["quantiles"] = forecast.quantile([0.05, 0.5, 0.99])
        if "limits" in self.asked:
            numbers["by limit"] = forecast.at(3).by_limit()
        if archive:
            numbers["with no runs"] = getattr(model.forecast(table, origins=origins), side)(value)
        words = {"model": repr(model), "window ends": [str(end) for end in forecast.windows.end]}
        return {name: _listed(values) for name, values in numbers.items()} | words


class OneOfSeveral(Rich):
    """The model of one horizon, taken from a fit of several."""

    def fit(self):
        return super().fit().at(3)


class Fleet(Rich):
    """Three series under names of two parts, of which the last is too short to be fitted."""

    def table(self):
        table = self.data().rename_axis("time")
        members = {("a", 1): table, ("b/c", 2): 1.1 * table[-200:], ("d", 3): table[-15:]}
        return pd.concat(members, names=["site", "sensor"]).reset_index()

    def fit(self):
        table = self.table()
        early = table[table.time < table.time.iloc[-HELD_BACK]]
        method = getattr(tc.methods, self.method)(**self.settings)
        options = {"horizon": 3, "target": self.target, "method": method} | self.asked
        return tc.fleet.fit(early, by=["site", "sensor"], **options)

    def answers(self, models):
        rows = tc.fleet.forecast(self.table(), by=["site", "sensor"], model=models, **HIGH)
        numbers = {"fleet": _listed(rows.probability), "failed": [len(models.errors)]}
        return super().answers(models["a", 1]) | numbers


SEVERAL = {"horizon": [1, 3, 6]}
LIMITS = {"limits": {"waves": 12, "x": (-2, 2)}, "above": 1}
RULES = {
    "several": ("waves", HIGH | SEVERAL),
    "rolling": ("gappy", HIGH | {"rolling": 4, "coverage": 0.5}),
    "lasting": ("gappy", LOW | {"horizon": [3, 6], "lasting": 2}),
    "both-rules": ("waves", HIGH | {"rolling": 3, "lasting": 2, "lead": 1}),
    "limits": ("waves", LIMITS),
    "several-limits": ("waves", LIMITS | SEVERAL),
    "mean": ("gappy", {"outcome": "mean", "above": 10, "coverage": 0.6} | SEVERAL),
}
SECOND = {
    f"{method.lower()}-{name}": Rich(method, target, asked, SMALL.get(method, {}))
    for method in ("Blend", "Analogues", "Logistic")
    for name, (target, asked) in RULES.items()
}
SECOND |= {
    f"{method.lower()}-{name}": Rich(method, "waves", HIGH | asked, runs=runs, members=members)
    for method in ("Blend", "Logistic")
    for name, (asked, runs, members) in {
        "runs": ({}, ("waves", "tide"), 1),
        "ensemble": (SEVERAL | {"rolling": 2}, ("waves",), 3),
        "drivers": ({"covariates": ["x"]}, ("tide",), 1),
    }.items()
}
SECOND |= {f"axis-{axis}": Rich("Logistic", "waves", HIGH, axis=axis) for axis in LATER_AXES}
SECOND |= {
    "axis-no-leap": Rich("Logistic", "waves", HIGH, axis="no-leap", rows=2000),
    "binned-office": Rich("Persistence", "waves", HIGH | {"step": "2h"}, axis="office"),
    "logistic-limits-runs": Rich("Logistic", "waves", LIMITS, runs=("waves",)),
    "logistic-unlearnt-runs": Rich("Logistic", "waves", HIGH, rows=190, runs=("waves",)),
    "logistic-one-of-several": OneOfSeveral("Logistic", "waves", HIGH | SEVERAL),
    "logistic-list-of-one": Rich("Logistic", "waves", HIGH | {"horizon": [3]}),
    "logistic-fleet": Fleet("Logistic", "waves", HIGH),
    "blend-fleet": Fleet("Blend", "waves", HIGH | SEVERAL | {"covariates": ["x"]}),
    "blend-lasting-columns": Rich("Blend", "waves", HIGH | COLUMNS | {"lasting": 2}),
    "blend-short": Rich("Blend", "counts", {"above": 3}, axis="days", rows=40),
    "blend-long": Rich("Blend", "surge", {"above": 16}, rows=12_000),
    "blend-columns": Rich("Blend", "gappy", HIGH | COLUMNS, axis="office", rows=1500),
    "blend-long-columns": Rich("Blend", "surge", HIGH | {"covariates": ["x"]}, rows=12_000),
    "blend-constant": Rich("Blend", "stuck", {"above": 5}),
    "blend-breach": Rich("Blend", "breach", {"above": 100}, rows=1500),
    "blend-plateau": Rich("Blend", "plateau", {"above": 8.5}),
    "blend-bounds": Rich("Blend", "bearing", {"above": 330}, rows=1500),
    "blend-sum": Rich("Blend", "rain", {"outcome": "sum", "above": 1}, rows=1500),
    "blend-fall": Rich("Blend", "price", DROP, axis="trading", rows=1500),
    "pretrained-lasting": Rich("Pretrained", "skewed", {"lasting": 2, "above": 1.5}),
    "mixture-rolling": Rich("Mixture", "waves", HIGH | SEVERAL | {"rolling": 4}),
}
# A case of the first release, saved again by the second, pins the fields that came in between.
AGAIN = (
    *("analogues-shifted", "carl-vol", "climatology-seasons", "ensemble-trend", "ssa-trend"),
    *("harmonicar-months", "seasonalpot-min", "regressioncdf-ceiling", "axis-zoned-trading"),
    *("read-codes", "read-time", "binned-sum", "arma-differenced", "localglobal-chaos"),
)
SECOND |= {name: CASES[name] for name in AGAIN}


class Network(Fleet):
    """The first series has the second as an input."""

    def answers(self, models):
        rows = tc.fleet.forecast(self.table(), by=["site", "sensor"], model=models, **HIGH)
        inputs = [str(model.schema.covariates) for model in models.values()]
        return {"fleet": _listed(rows.probability), "model": inputs, "window ends": []}


THIRD = {
    "blend-timetable": Rich("Blend", "weekly", {"above": 18}, rows=1500),
    "blend-full": Rich("Blend", "humidity", {"above": 100}, rows=1500),
    "blend-auto": Rich("Blend", "waves", HIGH | {"covariates": "auto"}, rows=1500),
    "blend-two-folds": Rich("Blend", "surge", HIGH | {"covariates": ["x"]}, rows=36_000),
    "logistic-network": Network("Logistic", "waves", HIGH | {"covariates": {("a", 1): ["b/c/2"]}}),
}
SAME = (
    *("blend-several-limits", "blend-both-rules", "blend-lasting-columns", "blend-columns"),
    *("blend-runs", "blend-drivers", "blend-short", "blend-constant", "blend-fall"),
    *("logistic-ensemble", "logistic-fleet", "logistic-one-of-several", "analogues-rolling"),
    *("mixture-rolling", "axis-office", "binned-office", "read-codes"),
)
THIRD |= {name: SECOND[name] for name in SAME}

RELEASES = {"0.1.0": CASES, "0.2.0": SECOND, "0.3.0": THIRD}


def main(release):
    assert version("tailcast") == release
    warnings.simplefilter("ignore", tc.TailcastWarning)
    (FOLDER / release).mkdir(exist_ok=True)
    for name, case in RELEASES[release].items():
        path = FOLDER / release / f"{name}.tailcast"
        if not path.exists():
            model = case.fit()
            path.with_suffix(".json").write_text(json.dumps(case.answers(model)) + "\n")
            model.save(path)


if __name__ == "__main__":
    main(sys.argv[1])
