"""The two wings of the Lorenz attractor, as directions of extremes and by nonlinear PCA.

python examples/lorenz.py
"""

import numpy as np
import pandas as pd
from scipy.integrate import odeint

import tailcast as tc


def flow(state, _):
    x, y, z = state
    return 10 * (y - x), x * (28 - z) - y, x * y - 8 / 3 * z


path = odeint(flow, [1, 1, 20], 0.1 * np.arange(10_100))[100:]
points = pd.DataFrame(path, columns=["x", "y", "z"])

found = tc.extremes.directions(points, modulus=2)
curve = tc.extremes.nonlinear_pca(points, starts=10)

print("Directions of extremes:", found.patterns.round(2), sep="\n")
print("\nThe first principal component:", tc.extremes.pca(points).patterns[:1].round(2), sep="\n")
print("\nThe ends of the nonlinear one:", curve.patterns.round(2), curve, sep="\n")
tc.plots.save(tc.plots.patterns(found, curve=curve), "lorenz.png")
