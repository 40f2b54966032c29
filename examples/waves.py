"""Will the waves pass a high level? A classifier, a forest's vote and the default, side by side.

    python examples/waves.py [FILE [FIGURE]]

FILE is a buoy's hourly record, with a column ``hs``: significant wave height in metres. The
classifier and the vote follow Cerqueira (2022).
"""

import sys
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.dates import DateFormatter

import tailcast as tc

RECORD = Path(__file__).parents[2] / "shared/arena/series/wave_irish_buoy.parquet"
METHODS = ["blend", "logistic", "forest-vote"]
HORIZON, LEVEL = "6h", 5.0


def main(file: str | Path = RECORD, figure: str | Path = "waves.png") -> None:
    hs = tc.read(file)["hs"]
    print(tc.compare(hs, horizon=HORIZON, above=LEVEL, methods=METHODS))

    # The highest storm of the later half, as forecast by models that saw only the earlier half.
    past, later = hs.iloc[: len(hs) // 2], hs.iloc[len(hs) // 2 :]
    peak = hs.index.get_loc(later.idxmax())
    storm = hs.iloc[peak - 72 : peak + 72]
    eve = storm.index[(storm > LEVEL).argmax() - 1]
    page, panels = plt.subplot_mosaic("AAC;BBC", figsize=(11, 5), layout="constrained")
    heights, chances, curves = panels["A"], panels["B"], panels["C"]
    for k, method in enumerate(METHODS):
        model = tc.fit(past, horizon=HORIZON, above=LEVEL, method=method)
        forecast = model.forecast(hs)
        chances.plot(forecast.above(LEVEL)[storm.index], color=f"C{k}", label=method)
        if model.traits.one_level:
            curves.plot(LEVEL, forecast.above(LEVEL)[eve], "o", color=f"C{k}")
        else:
            curves.plot(forecast.curve(eve, np.linspace(LEVEL - 2, LEVEL + 4, 61)), color=f"C{k}")
    heights.plot(storm, color="black")
    heights.axhline(LEVEL, color="grey", ls="--")
    heights.axvline(eve, color="grey", lw=0.8)
    heights.set(ylabel="wave height (m)")
    heights.tick_params(labelbottom=False)
    chances.sharex(heights)
    chances.xaxis.set_major_formatter(DateFormatter("%d %b\n%H:%M"))
    chances.set(ylabel=f"chance of over {LEVEL:g} m within {HORIZON}")
    chances.legend(frameon=False)
    curves.set(
        title=f"At {eve}", xlabel="level (m)", ylabel=f"chance of passing it within {HORIZON}"
    )
    tc.plots.save(page, figure)
    print(f"Wrote {figure}")


if __name__ == "__main__":
    main(*sys.argv[1:])
