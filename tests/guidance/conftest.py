import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

ROWS = 4000


def made_up(members=0, every=6, leads=range(1, 25), seed=0):
    """Return an hourly series, and runs that know it with a bias and a growing error."""
    rng = np.random.default_rng(seed)
    times = pd.date_range("2020-01-01", periods=ROWS + 100, freq="h", name="time")
    truth = 10 + lfilter([1], [1, -0.85], rng.normal(size=len(times)))
    keys = [range(0, ROWS, every), range(max(members, 1)), leads]
    issue, member, lead = (each.ravel() for each in np.meshgrid(*keys, indexing="ij"))
    said = 0.8 * truth[issue + lead] + 1.5 + rng.normal(size=len(lead)) * (0.1 + 0.02 * lead)
    runs = pd.DataFrame({"issued": times[issue], "time": times[issue + lead], "y": said})
    data = pd.DataFrame({"y": truth}, times)[:ROWS]
    data.iloc[[700, 3810, 3811]] = np.nan
    return data, runs.assign(member=member) if members else runs


@pytest.fixture(scope="session")
def world():
    return made_up
