"""Will the wind gust in the next two seconds? Analogue forecasts, after Kantz et al. (2004).

    python examples/gusts.py [FILE [FIGURE]]

FILE is a sonic anemometer's record at 20 Hz, with a column ``speed`` in m/s.
"""

import sys
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import tailcast as tc

RECORD = Path(__file__).parents[2] / "shared/arena/series/wind_sonic_20hz.parquet"
METHOD = tc.methods.Analogues(delays=10, spacing=2, neighbours=400, match="shape")
GUSTS = (0.5, 1.0, 1.5)  # m/s above the present speed
GUST = 1.0


def contrasting_origins(speed: pd.Series, chances: pd.Series) -> list[pd.Timestamp]:
    """Of the origins at the median speed, return those with the lowest and the highest chance."""
    alike = chances[(speed - speed.median()).abs() < 0.005]
    return [alike.idxmin(), alike.idxmax()]


def main(file: str | Path = RECORD, figure: str | Path = "gusts.png") -> None:
    speed = tc.read(file)["speed"]
    past, later = speed.iloc[: len(speed) * 6 // 10], speed.iloc[len(speed) * 6 // 10 :]
    forecasts = {
        horizon: tc.fit(past, horizon=horizon, outcome="rise", method=METHOD).forecast(speed)
        for horizon in ("1s", "2s")
    }
    page = plt.figure(figsize=(12, 10.5), layout="constrained")
    *origin_rows, last_row = (row.subplots(1, 2, width_ratios=(3, 2)) for row in page.subfigures(3))

    print(f"The same speed, different pasts. The chance of a gust of over {GUST} m/s:")
    origins = contrasting_origins(later, forecasts["2s"].above(GUST)[later.index])
    for origin, (tube, histograms) in zip(origins, origin_rows, strict=True):
        tc.plots.look_alikes(tc.methods.look_alikes(forecasts["2s"], origin), above=GUST, ax=tube)
        chances = []
        for horizon, forecast in forecasts.items():
            rises = tc.methods.look_alikes(forecast, origin).table["outcome"]
            histograms.hist(rises, np.arange(-0.5, 3, 0.1), alpha=0.6, label=f"within {horizon}")
            chances.append(f"{forecast.above(GUST)[origin]:.0%} within {horizon}")
        histograms.set(xlabel="rise (m/s)", ylabel="look-alikes")
        histograms.legend(frameon=False)
        print(f"  {origin:%H:%M:%S.%f}, at {speed[origin]:.2f} m/s: {', '.join(chances)}")

    print("Out of sample, within 2 s:")
    check = tc.backtest(speed, horizon="2s", outcome="rise", method=METHOD)
    value, roc = last_row
    for gust in GUSTS:
        scores, curve, worth = check.scores(gust), check.roc(gust), check.value_curve(gust)
        roc.plot(curve.false_alarm_rate, curve.hit_rate, label=f"{gust} m/s: AUC {scores.auc:.2f}")
        pays = worth.index[(worth.value_lower > 0) & (worth.value > 0.01)]
        ratios = ", ".join(f"{ratio:.0%}" for ratio in pays) or "none"
        print(
            f"  gusts over {gust} m/s: base rate {scores.base_rate:.1%}, AUC {scores.auc:.2f}; "
            f"cost ratios at which alarms clearly pay: {ratios}"
        )
    roc.plot([0, 1], [0, 1], color="grey", lw=0.8)
    roc.set(xlabel="false alarm rate", ylabel="hit rate")
    roc.legend(title="gust size", frameon=False)
    tc.plots.value(check.value_curve(GUST), ax=value).set_title(f"{GUST} m/s", loc="right")
    tc.plots.save(page, figure)
    print(f"Wrote {figure}")


if __name__ == "__main__":
    main(*sys.argv[1:])
