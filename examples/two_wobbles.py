"""Part the pole's Chandler and annual wobbles, which the usual wavelet shows as one beating band.

    python examples/two_wobbles.py [FIGURE]

Their periods, 433 and 365 days, differ by a sixth, so a wavelet must span 24 cycles or more, and a
spectrogram's window three of their 6.4-year beats. The data are those of the ``eop`` extra.
"""

import sys
from dataclasses import replace
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from astropy_iers_data import IERS_B_FILE
from scipy.signal import find_peaks

import tailcast as tc

PERIODS = np.arange(280.0, 560.0)  # days


def main(figure: str | Path = "two_wobbles.png") -> None:
    table = tc.read(IERS_B_FILE)
    pole = (table["x"] - 1j * table["y"]).rename("the pole")
    page, panels = plt.subplots(3, figsize=(9, 9), sharex=True, layout="constrained")
    for omega, panel in zip((6, 24), panels, strict=False):
        found = tc.signal.scalogram(pole, periods=[f"{days:g}D" for days in PERIODS], omega=omega)
        power = found.power.mean()
        peaks = power.index[find_peaks(power, prominence=power.max() / 20)[0]]
        print(f"With omega={omega}, power peaks at {' and '.join(f'{p:.0f}' for p in peaks)} days.")
        tc.plots.scalogram(found, ax=panel).set(title=f"omega={omega}", yticks=[300, 365, 433, 500])
        panel.minorticks_off()

    windows = tc.signal.spectrogram(pole, window="9400D", hop="100D")
    band = windows.amplitude.loc[:, 1 / PERIODS[-1] : 1 / PERIODS[0]]
    tc.plots.spectrogram(replace(windows, amplitude=band), ax=panels[2])
    panels[2].set_title("a spectrogram, with a window of four beats")
    panels[2].invert_yaxis()
    tc.plots.save(page, figure)
    print(f"Wrote {figure}")


if __name__ == "__main__":
    main(*sys.argv[1:])
