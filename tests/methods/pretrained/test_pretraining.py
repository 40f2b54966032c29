"""The simulators, and the examples that the weights are trained on."""

import numpy as np
import pytest

from pretraining import tasks
from pretraining.simulators import kinds
from pretraining.simulators.world import DAY, HOUR, MINUTE, World
from tailcast.methods.common import logistics
from tailcast.methods.pretrained import network


@pytest.mark.parametrize("kind", kinds.MEASURED | kinds.EXACT, ids=lambda kind: kind.__name__)
def test_every_kind_gives_finite_values_at_any_step(kind):
    for step in (MINUTE, HOUR, DAY, 30 * DAY):
        series = kind(World(np.random.default_rng(0), 2_500, step))
        assert series.shape == (2_500,)
        assert np.isfinite(series).all()


def test_the_shipped_weights_are_calibrated_on_fresh_simulations():
    """This fails if the inputs change and the weights are not made again."""
    inputs, intervals = tasks.examples(6_000, np.random.SeedSequence(2_027))
    mixtures = network.mixtures_of(network.shipped_weights(), inputs.astype(np.float32))
    targets = np.column_stack([intervals[:, 0], np.diff(intervals)])
    chances, places = np.empty(len(inputs)), np.random.default_rng(0).random(len(inputs))
    logistics.beyond_within(mixtures, targets, places, 1, chances)
    for share in (0.02, 0.1, 0.5, 0.9):  # uniform, within the scatter of 500 tasks
        assert np.mean(chances < share) == pytest.approx(share, abs=0.06 * np.sqrt(share))
