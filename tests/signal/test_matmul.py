import numpy as np
import pytest

from tailcast.errors import TailcastWarning
from tailcast.signal import matmul


@pytest.mark.parametrize(("rows", "depth", "columns"), [(8, 1, 16), (24, 37, 48), (16, 8, 112)])
@pytest.mark.parametrize("transposed", [False, True])
@pytest.mark.parametrize("multiply", [matmul.multiply, matmul._plain])
def test_products_agree_with_numpy(multiply, rows, depth, columns, transposed):
    rng = np.random.default_rng(0)
    a, b, out = (
        rng.normal(size=shape).astype(np.float32)
        for shape in [(rows, depth), (depth, columns), (rows, columns)]
    )
    expected = out + a @ b
    multiply(out, a.T.copy() if transposed else a, b, transposed, True)
    np.testing.assert_allclose(out, expected, atol=1e-4)


def test_a_numba_that_cannot_build_the_fast_kernel_gives_the_same_product(monkeypatch):
    a, b, fast, slow = np.random.default_rng(0).normal(size=(4, 48, 48)).astype(np.float32)
    matmul.multiply(fast, a, b, matmul.NO, matmul.NO)
    monkeypatch.setattr(matmul, "_tiled", None)
    monkeypatch.setattr(matmul, "_kernel", matmul._kernel.__wrapped__)
    with pytest.warns(TailcastWarning, match="slower"):
        matmul.multiply(slow, a, b, matmul.NO, matmul.NO)
    np.testing.assert_allclose(slow, fast, atol=1e-5)
