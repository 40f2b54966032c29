"""Searching a distribution for its quantiles, against SciPy's."""

from dataclasses import dataclass

import numpy as np
import pytest
from scipy import stats

from tailcast.core.distributions import quantiles


@dataclass(frozen=True)
class Shifted:
    law: object
    shifts: np.ndarray

    def above(self, levels):
        return self.law.sf(levels - self.shifts)

    def at(self, origins):
        return Shifted(self.law, self.shifts[origins])


@pytest.mark.parametrize("origins", [2, 20, 100, 300])  # 8, 4, 2 and 1 bits at a time
@pytest.mark.parametrize("chance", [0.001, 0.5, 0.999])
def test_the_search_finds_scipys_quantiles(origins, chance):
    shifts = np.linspace(-40, 40, origins)
    shifts[0] = np.nan
    law = stats.t(3)
    found = quantiles.search_at(Shifted(law, shifts).at, np.arange(origins), chance)
    np.testing.assert_allclose(found, shifts + law.ppf(chance), atol=1e-7)


@pytest.mark.parametrize("origins", [1, 300])
@pytest.mark.parametrize("chance", [0.1, 0.25, 0.3, 0.99])
def test_the_search_lands_exactly_on_a_repeated_value(origins, chance):
    law = stats.randint(0, 4)
    found = quantiles.search_at(Shifted(law, np.zeros(origins)).at, np.arange(origins), chance)
    assert (found == law.ppf(chance)).all()
    assert not np.signbit(found).any()
