"""A network's warnings, verified together: replayed, and as a server issued them."""

from contextlib import closing

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter
from sklearn.metrics import roc_auc_score

import tailcast as tc
from tailcast.fleet.ledger import Entry, Ledger, asked_of
from tailcast.model.outlook import outlook
from tailcast.scores.cases import Cases
from tailcast.scores.pooled import PooledCases
from tailcast.scores.skill import score

pytestmark = pytest.mark.filterwarnings("ignore::tailcast.TailcastWarning")

QUICK = {"by": "column", "horizon": 3, "method": "persistence", "blocks": 1}


def gauges(count, rows, seed=0):
    noise = np.random.default_rng(seed).normal(size=(rows, count))
    times = pd.date_range("2020", periods=rows, freq="h", name="time")
    return pd.DataFrame(lfilter([1], [1, -0.9], noise, axis=0), times).add_prefix("g")


def pooled(chances, events, horizon=1):
    rows = np.arange(len(events[0]))
    parts = [(Cases(*pair, rows, horizon), rows, 1) for pair in zip(chances, events, strict=True)]
    return PooledCases.of(parts)


def test_fifty_series_too_short_for_a_verdict_get_one_together():
    found = tc.fleet.verify(gauges(50, 600), above=4.5, **QUICK)
    assert set(found.series.trusted) == {"No verdict"}
    (row,) = found.scores.itertuples()
    assert row.trusted in ("Yes", "Partly")
    assert row.caught + row.missed + row.under_way == len(found.crossings)
    assert len(found.crossings) == found.series.episodes.sum()
    assert row.brier == pytest.approx(np.average(found.series.brier, weights=found.series.origins))


def test_copies_of_a_series_are_no_more_evidence_than_it_is():
    one = gauges(1, 4000)
    alone = tc.backtest(one, horizon=3, method="persistence", blocks=1).scores(4)
    copies = pd.concat([one.g0] * 8, axis=1, keys=list("abcdefgh"))
    together = tc.fleet.verify(copies, above=4, **QUICK).scores.iloc[0]
    names = ["episodes", "auc", "auc_lower", "brier_skill_lower", "brier_skill_upper"]
    np.testing.assert_allclose(together[names].astype(float), alone[names])


def test_one_storm_that_passes_down_a_river_is_one_episode():
    events = np.zeros((30, 2000), bool)
    for k, own in enumerate(events):
        own[1000 + 3 * k : 1020 + 3 * k] = True
    assert len(pooled(events * 0.9, events).episodes[0]) == 1


def test_knowing_which_series_cross_most_is_no_forecast():
    rng = np.random.default_rng(0)
    rates = np.geomspace(0.002, 0.3, 30)[:, None].repeat(500, axis=1)
    events = rng.random(rates.shape) < rates
    cases = pooled(rates, events)
    found = score(cases, np.full(len(cases), 0.1))
    assert found.brier_skill_lower > 0
    assert roc_auc_score(events.ravel(), rates.ravel()) > 0.75
    assert (found.auc, found.verdict.answer) == (0.5, "Not shown")


def test_intervals_cover_where_series_share_their_storms():
    covered = []
    for seed in range(40):
        rng = np.random.default_rng(seed)
        storms = rng.random(1500) < 0.03
        events = storms & (rng.random((30, 1500)) < 0.6)
        found = score(pooled(np.full(events.shape, 0.018), events), np.zeros(events.size) + 0.1)
        covered.append(found.brier_lower < 0.018 * 0.982 < found.brier_upper)
    assert np.mean(covered) >= 0.9


def test_tiers_have_their_own_thresholds_and_the_counts_of_their_backtests(tmp_path):
    data = gauges(3, 1500).assign(dead=np.nan)
    tiers = pd.DataFrame({"yellow": [2, 3, 3, 1], "red": [4, 3, 5, 2]}, data.columns)
    period = {"start": "2020-02", "end": "2020-02", "against": "static:2"}
    thresholds = {"yellow": 0.5, "red": 0.1}
    found = tc.fleet.verify(data, above=tiers, threshold=thresholds, **QUICK, **period)
    assert found.series.error.dropna().index.unique().tolist() == ["dead"]
    against = period.pop("against")
    for tier, threshold in thresholds.items():
        tables = [
            tc.backtest(data[name], horizon=3, method="persistence", blocks=1, **period).against(
                against, tiers[tier][name], threshold=threshold
            )[["caught", "missed", "false_alarms"]]
            for name in data.columns[:3]
        ]
        expected = sum(tables)
        assert found.against.loc[tier, expected.columns].values.tolist() == expected.values.tolist()
    page = tc.report(found, None)
    assert "dead failed" in page
    assert page.count("<img") == 2


def test_one_flood_is_told_with_its_skill_beforehand_and_the_worst_series_first():
    data = gauges(3, 600) / 10
    data.iloc[400:500] = 5
    data.iloc[510, 2] = 5
    found = tc.fleet.verify(data, above=3, missing=[], **QUICK)
    (row,) = found.scores.itertuples()
    assert (row.trusted, row.caught, row.missed) == ("No verdict", 0, 4)
    assert row.brier_skill > 0.9 > 0.1 > abs(row.onset_brier_skill)
    assert "leaving out crossings already under way" in row.reason
    listed = tc.report(found, None).partition("the worst first")[2]
    assert listed.index("<td>g2</td>") < listed.index("<td>g0</td>")


def test_a_threshold_without_costs_is_neither_worthwhile_nor_not():
    table = tc.fleet.backtest(gauges(2, 600), above=3, threshold=0.3, **QUICK)
    assert table.worthwhile.isna().all()


@pytest.fixture(params=[None, "Pacific/Auckland"])
def desk(request, tmp_path):
    """Three floods: warned of, not warned of, and while the server was down. And a false alarm."""
    times = pd.date_range("2020-01-20", periods=1000, freq="h", tz=request.param, name="time")
    flow = pd.DataFrame({"odet": np.random.default_rng(0).random(1000)}, times)
    flow.iloc[[500, 600, 750]] = 5
    flow.iloc[900:920] = np.nan
    _, now = outlook(flow, horizon="4h", above=3, method="persistence")
    asked = asked_of(now.answer, [("red", now.answer.levels[0])])
    chances = pd.Series(0.01, times)
    chances.iloc[[497, 498, 499, 550]] = 0.8
    chances.iloc[598] = 0.3
    chances = chances.drop(times[np.r_[:400, 700:800, 900:920]])
    entries = [
        Entry("odet", asked, t.timestamp(), np.float64(p).tobytes()) for t, p in chances.items()
    ]
    about = {"series": "odet", "tier": "red", "level": 3.0, "horizon": "4h"}
    events = [
        about | {"event": f"alarm_{word}", "time": times[row], "told_at": times[told]}
        for word, row, told in [
            ("start", 497, 498),
            ("end", 500, 500),
            ("start", 550, 550),
            ("end", 551, 551),
        ]
    ]
    with closing(Ledger(tmp_path / "desk")) as ledger:
        ledger.add("rivers", 1e9, entries, events)
    return flow, tmp_path / "desk", chances


def test_a_ledger_is_verified_as_it_was_issued(desk):
    flow, state, chances = desk
    found = tc.fleet.verify(flow.assign(other=flow.odet), by="column", state=state)
    red = found.scores.loc["red"]
    assert (red.caught, red.missed, red.false_alarms) == (1, 2, 1)
    assert red.median_warning == pd.Timedelta("2h")  # from when it was told
    events = (flow.odet.rolling(4).max().shift(-4) > 3).where(
        flow.odet.rolling(4).max().shift(-4).notna()
    )
    assert red.brier == pytest.approx(tc.scores.brier(chances, events))
    assert found.crossings.crossed.tolist() == flow.index[[500, 600, 750]].tolist()
    assert found.crossings.outage.tolist() == [False, False, True]
    assert found.outages.cause.tolist() == ["no forecast", "no data"]
    assert found.outages.end.tolist() == flow.index[[799, 919]].tolist()
    keener = tc.fleet.verify(flow, by="column", state=state, threshold=0.2, end="2020-02-15")
    assert keener.crossings.caught.tolist() == [True, True]
    with pytest.raises(tc.TailcastError, match="own questions"):
        tc.fleet.verify(flow, by="column", state=state, horizon=2)
    with pytest.raises(tc.TailcastError) as refusal:
        tc.fleet.verify(flow[::2], by="column", state=state)
    assert "step" in refusal.value.remedies


def test_the_commands(desk, cli, tmp_path):
    flow, state, _ = desk
    flow.to_parquet(data := tmp_path / "odet.parquet")
    page = tmp_path / "february.html"
    told = cli(
        "verify", data, "--state", state, "--start", "2020-02", "--report", page, "--json"
    ).json
    assert [row["missed"] for row in told["scores"]] == [2]
    assert "no forecast" in page.read_text("utf-8")
    asked = ["backtest", data, "--by", "column", "--horizon", 4, "--above", 3, "--json"]
    asked += ["--method", "persistence"]
    (plain,), (paged,) = cli(*asked).json, cli(*asked, "--report", page).json
    assert plain.items() <= paged.items()
    assert "--by column" in page.read_text("utf-8")
