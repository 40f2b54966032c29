"""``tc.verify`` beside the packages ``scores`` and ``scoringrules``; and a year's ledger."""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import scoringrules
import xarray as xr
from scipy.signal import lfilter
from scipy.stats import norm
from scores.probability import brier_score, isotonic_fit, roc_auc
from scores.processing import block_bootstrap

import tailcast as tc
from benchmarks.harness import Timing, timed
from tailcast.fleet.ledger import Entry, Ledger, asked_of
from tailcast.model.outlook import outlook

ORIGINS, PAST, HORIZON, LEVEL = 1_000_000, 300_000, 12, 5.0
MEMORY, BLOCKS, SAMPLES = 0.95, 250, 1000
SPREAD = np.sqrt((1 - MEMORY ** (2 * HORIZON)) / (1 - MEMORY**2))  # of the value a horizon ahead
DECILES = np.arange(1, 10) / 10
PEERS = "scores and scoringrules"
QUESTION = {"horizon": HORIZON, "outcome": "end", "blocks": 1}


def rows() -> Iterator[Timing]:
    yield from million_origins()
    with tempfile.TemporaryDirectory() as folder:
        yield a_years_ledger(Path(folder))


def hourly(hours: int, count: int) -> pd.DataFrame:
    noise = np.random.default_rng(0).normal(size=(hours, count))
    times = pd.date_range(end="2025", periods=hours, freq="h", name="time")
    return pd.DataFrame(lfilter([1], [1, -MEMORY], noise, axis=0), times).add_prefix("gauge")


def million_origins() -> Iterator[Timing]:
    series = hourly(PAST + ORIGINS + HORIZON, 1).gauge0
    means = MEMORY**HORIZON * series[PAST:-HORIZON]
    chances = pd.Series(norm.sf(LEVEL, means, SPREAD), means.index)
    quantiles = pd.DataFrame({p: means + SPREAD * norm.ppf(p) for p in DECILES})

    def of_chances() -> pd.Series:
        return tc.verify(series, chances=chances, above=LEVEL, **QUESTION).scores()

    def of_quantiles() -> pd.Series:
        return tc.verify(series, quantiles=quantiles, **QUESTION).distribution_scores()

    parts = [
        _beside("The chances' part", of_chances, lambda: chance_scores(series, chances.to_numpy())),
        _beside("The quantiles' part", of_quantiles, lambda: quantile_scores(series, quantiles)),
    ]
    events = series.to_numpy()[-ORIGINS:] > LEVEL
    auc = timed(lambda: roc_auc(xr.DataArray(chances.to_numpy()), xr.DataArray(1.0 * events)))
    yield Timing(
        f"{ORIGINS:,} chances, and nine quantiles each",
        sum(part.seconds for part in parts),
        PEERS,
        sum(part.peer_seconds for part in parts) + SAMPLES * auc,
        f"the peers' interval of AUC is counted as {SAMPLES:,} times one AUC",
    )
    yield replace(parts[0], note="the peers give no interval of AUC")
    yield parts[1]


def _beside(job: str, ours: Callable[[], pd.Series], theirs: Callable[[], dict]) -> Timing:
    found, expected = ours(), theirs()
    # Resampling, and climatology's cells, differ a little.
    np.testing.assert_allclose(found[list(expected)], list(expected.values()), atol=0.003)
    return Timing(job, timed(ours), PEERS, timed(theirs))


def chance_scores(series: pd.Series, chances: np.ndarray) -> dict[str, float]:
    """Return the scores of ``Backtest.scores``, at all origins and at onsets."""
    now, outcomes = series.to_numpy()[:-HORIZON], series.to_numpy()[HORIZON:]
    past, events = slice(PAST), (outcomes > LEVEL).astype(float)
    changes = np.sort((outcomes - now)[past])
    times = series.index[:-HORIZON]
    cells = 8 * times.month.to_numpy() + times.hour.to_numpy() // 3
    rivals = {
        "persistence": 1 - np.searchsorted(changes, LEVEL - now[PAST:]) / PAST,
        "climatology": pd.Series(events[past]).groupby(cells[past]).mean()[cells[PAST:]].to_numpy(),
    }
    isotonic_fit(chances, events[PAST:])
    found = {}
    for prefix, among in (("", np.ones(len(now), bool)), ("onset_", now <= LEVEL)):
        usual, kept = events[past][among[past]].mean(), among[PAST:]
        chance, event = xr.DataArray(chances[kept]), xr.DataArray(events[PAST:][kept])
        usual = xr.full_like(chance, usual)
        forecasts = {"own": chance, "usual": usual}
        terms = {
            f"log_{n}": scoringrules.log_score(event.data, p.data) for n, p in forecasts.items()
        }
        forecasts |= {name: xr.DataArray(own[kept]) for name, own in rivals.items()}
        terms |= {n: brier_score(p, event, preserve_dims="all") for n, p in forecasts.items()}
        terms |= {"chance": chance, "event": event, "square": chance**2, "hit": chance * event}
        mean = resampled_means(terms)
        scores = {
            "brier": mean.own,
            "log_score": mean.log_own,
            "brier_skill": 1 - mean.own / mean.usual,
            "log_skill": 1 - mean.log_own / mean.log_usual,
            "bias": mean.chance / mean.event,
            "high_bias": mean.square / mean.hit,
            **{f"skill_vs_{name}": 1 - mean.own / mean[name] for name in rivals},
        }
        found |= {prefix + name: value for name, value in medians(scores).items()}
        found[f"{prefix}auc"] = float(roc_auc(chance, event))
    return found


def quantile_scores(series: pd.Series, quantiles: pd.DataFrame) -> dict[str, float]:
    """Return the scores of ``Backtest.distribution_scores``."""
    outcomes = series.shift(-HORIZON).reindex(quantiles.index).to_numpy()
    usual = np.broadcast_to(np.quantile(series[:PAST], DECILES), quantiles.shape)
    forecasts = {"own": quantiles.to_numpy(), "usual": usual}
    mean = resampled_means(
        {
            name: scoringrules.crps_quantile(outcomes, own, DECILES)
            for name, own in forecasts.items()
        }
    )
    return medians({"crps": mean.own, "crps_skill": 1 - mean.own / mean.usual})


def resampled_means(terms: dict[str, np.ndarray]) -> xr.Dataset:
    """Average by block first, as tailcast does. Resampling the origins would need 8 GB a term."""
    table = xr.Dataset({name: ("time", np.asarray(own)) for name, own in terms.items()})
    blocks = table.coarsen(time=table.sizes["time"] // BLOCKS, boundary="trim").mean()
    return block_bootstrap(blocks, blocks={"time": 1}, n_iteration=SAMPLES).mean("time")


def medians(scores: dict[str, xr.DataArray]) -> dict[str, float]:
    """Find each score's interval, and return its middle."""
    return {name: np.quantile(own, [0.025, 0.5, 0.975])[1] for name, own in scores.items()}


def a_years_ledger(folder: Path) -> Timing:
    gauges, tiers = hourly(2 * 8760, 100), {"yellow": LEVEL, "red": 1.5 * LEVEL}
    levels = list(tiers.values())
    with closing(Ledger(folder)) as ledger:
        for name, series in gauges.items():
            _, now = outlook(
                series, horizon=HORIZON, outcome="end", above=levels, method="persistence"
            )
            asked = asked_of(now.answer, list(zip(tiers, now.answer.levels, strict=True)))
            year = series[-8760:]
            chances = norm.sf(levels, MEMORY**HORIZON * year.to_numpy()[:, None], SPREAD)
            origins = year.index.as_unit("s").asi8.tolist()
            said = zip(origins, chances, strict=True)
            entries = [Entry(name, asked, origin, own.tobytes()) for origin, own in said]
            events = []
            for (tier, level), on in zip(tiers.items(), chances.T >= 0.3, strict=True):
                about = {"series": name, "tier": tier, "level": level, "horizon": str(HORIZON)}
                for k in np.flatnonzero(np.diff(on, prepend=False)):
                    event = "alarm_start" if on[k] else "alarm_end"
                    events.append(about | {"event": event, "time": year.index[k]})
            ledger.add("rivers", origins[-1], entries, events)
            ledger.commit()
    found = tc.fleet.verify(gauges, by="column", state=folder)
    seconds = timed(lambda: tc.fleet.verify(gauges, by="column", state=folder), repeats=2)
    note = f"two tiers; {len(found.crossings):,} crossings, {len(found.alarms):,} alarms"
    return Timing("A year's ledger of 100 hourly series", seconds, note=note)
