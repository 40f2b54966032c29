"""Does a local-global model, left to run with noise, make seas like the real ones?

    python examples/free_runs.py [FIGURE]

The model learns five years of a buoy's wave heights, and then invents the next five. It is judged
against the five that really followed, by distribution, season and spectrum: not wave by wave.
"""

import sys
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from scipy import signal

import tailcast as tc

PER_DAY, RUNS = 4, 10
QUANTILES = [0.05, 0.25, 0.5, 0.75, 0.95, 0.99]
BANDS = {"over 10 days": (0, 0.1), "2 to 10 days": (0.1, 0.5), "under 2 days": (0.5, 2)}


def spectrum(heights: pd.Series) -> pd.Series:
    """Welch's estimate of the power at each frequency, in cycles a day, skipping the gaps."""
    frequency, _, power = signal.spectrogram(
        (heights - heights.mean()).to_numpy(), PER_DAY, "hann", 128, 64, detrend=False
    )
    return pd.Series(np.nanmean(power, axis=1), frequency)


def main(figure: str | Path = "free_runs.png") -> None:
    heights = tc.datasets.waves().squeeze().resample("6h").first()
    past, real = heights[:"2000"], heights["2001":]
    runs = tc.extrapolation.free_run(past, horizon=len(real), runs=RUNS)
    powers, real_power = runs.apply(spectrum), spectrum(real)

    table = {
        f"{q:.0%} quantile (m)": (real.quantile(q), runs.stack().quantile(q)) for q in QUANTILES
    }
    for name, (low, high) in BANDS.items():
        band = (real_power.index >= low) & (real_power.index < high)
        variances = [
            power[band].sum() * power.index[1] for power in (real_power, powers.mean(axis=1))
        ]
        table[f"variance, {name} (m²)"] = tuple(variances)
    print(pd.DataFrame(table, ["real", "runs"]).T.round(3))

    page, panels = plt.subplot_mosaic("AAA;BCD", figsize=(11, 6), layout="constrained")
    panels["A"].plot(runs[0]["2001":"2001"], lw=0.6, label="free run")
    panels["A"].plot(real["2001":"2001"], color="black", lw=0.6, label="real")
    panels["A"].set(ylabel="wave height (m)")
    panels["A"].legend(frameon=False)
    for run in runs:
        panels["B"].ecdf(runs[run], complementary=True, color="C0", lw=0.5)
    panels["B"].ecdf(real.dropna(), complementary=True, color="black")
    panels["B"].set(xlabel="wave height (m)", ylabel="share above", yscale="log")
    panels["C"].loglog(powers.iloc[1:-1], color="C0", lw=0.5)
    panels["C"].loglog(real_power.iloc[1:-1], color="black")
    panels["C"].set(xlabel="cycles a day", ylabel="power (m² days)")
    panels["D"].plot(runs.groupby(runs.index.month).quantile(0.95), color="C0", lw=0.5)
    panels["D"].plot(real.groupby(real.index.month).quantile(0.95), color="black")
    panels["D"].set(xlabel="month", xticks=range(1, 13), ylabel="95% quantile (m)")
    tc.plots.save(page, figure)
    print(f"Wrote {figure}")


if __name__ == "__main__":
    main(*sys.argv[1:])
