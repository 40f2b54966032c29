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
def test_both_searches_find_scipys_quantiles(origins, chance):
    shifts = np.linspace(-40, 40, origins)
    shifts[0] = np.nan
    law = Shifted(stats.t(3), shifts)
    expected = shifts + stats.t(3).ppf(chance)
    np.testing.assert_allclose(quantiles.search(law, origins, chance), expected, atol=1e-7)
    found = quantiles.search_between(law.at, np.arange(origins), chance, (shifts + 11, shifts - 11))
    np.testing.assert_allclose(found, expected, rtol=1e-6, atol=1e-7)


@pytest.mark.parametrize("chance", [0.1, 0.25, 0.3, 0.99])
def test_the_search_lands_exactly_on_a_repeated_value(chance):
    die = stats.randint(0, 4)
    (found,) = quantiles.search(Shifted(die, np.zeros(1)), 1, chance)
    assert found == die.ppf(chance)
    assert not np.signbit(found)


@pytest.mark.parametrize(("chance", "expected"), [(0.1, 0), (0.99, 3)])
def test_a_repeated_value_at_either_end_is_found_exactly(chance, expected):
    die = Shifted(stats.randint(0, 4), np.zeros(1))
    ends = np.array([0.0]), np.array([3.0])
    assert quantiles.search_between(die.at, np.arange(1), chance, ends) == [expected]
