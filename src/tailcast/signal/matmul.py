"""Products of small float32 matrices, with the sums held in vector registers.

At the networks' sizes BLAS spends as long packing as multiplying, and its rounding depends on
the count of rows. Here each row's result is the same however the rows are batched.

The fast kernel is written in LLVM's own terms, through parts of Numba that are not promised to
last. Where it cannot be built, plain loops add the same terms in the same order, more slowly,
and a notice says so. Saved models therefore need only Numba's public interface.
"""

from collections.abc import Callable
from contextlib import suppress
from functools import cache
from itertools import product
from typing import Any

import numba
import numpy as np
from llvmlite import binding, ir
from numba.extending import intrinsic, overload

from tailcast._support.jit import fast_jit, jit
from tailcast._support.types import Array
from tailcast.errors import notify

ROW_MULTIPLE = 8
NO, YES = np.False_, np.True_

# A tile of 3 vectors by _ROWS rows nearly fills the registers: 32 with AVX-512, else 16.
_LANES, _ROWS = 8, 4
with suppress(RuntimeError):  # LLVM cannot ask every kind of processor
    if binding.get_host_cpu_features().get("avx512f"):
        _LANES, _ROWS = 16, 8


def multiply(out: Array, a: Array, b: Array, transpose_a: np.bool_, add: np.bool_) -> None:
    """Set ``out`` to ``a @ b`` or ``a.T @ b``, or add that to it.

    Compiled code may call this too. All are C-contiguous float32, and
    the sides of ``out`` are multiples of 8 and 16. The flags are ``NO`` or ``YES``: Numba would
    compile this anew for each pair of plain literals.
    """
    _kernel()(out, a, b, transpose_a, add)


@overload(multiply, strict=False)
def _compiled_multiply(out: Any, a: Any, b: Any, transpose_a: Any, add: Any) -> Any:
    kernel = _kernel()
    return lambda out, a, b, transpose_a, add: kernel(out, a, b, transpose_a, add)


@cache
def _kernel() -> Callable[..., None]:
    if numba.config.DISABLE_JIT:  # type: ignore[attr-defined]
        return _interpreted
    try:
        out, a, b = np.zeros((3, 16, 16), np.float32)
        _tiled(out, a, b, NO, NO)
    except Exception:  # a changed Numba may fail in any way
        notify(f"Numba {numba.__version__} cannot build the fast product: networks will be slower.")
        return _plain
    return _tiled


def _interpreted(out: Array, a: Array, b: Array, transpose_a: np.bool_, add: np.bool_) -> None:
    left = a.T if transpose_a else a
    out[:] = left[: len(out), : len(b)] @ b + (out if add else 0)


@fast_jit
def _plain(out: Array, a: Array, b: Array, transpose_a: np.bool_, add: np.bool_) -> None:
    if not add:
        out[:] = 0
    for i in range(len(out)):
        for k in range(len(b)):
            factor = a[k, i] if transpose_a else a[i, k]
            for j in range(out.shape[1]):
                out[i, j] += factor * b[k, j]


@jit
def _tiled(out: Array, a: Array, b: Array, transpose_a: np.bool_, add: np.bool_) -> None:
    rows, columns = out.shape
    steps = (1, a.shape[1]) if transpose_a else (a.shape[1], 1)
    wide = columns - columns % (3 * _LANES)
    for row in range(0, rows, _ROWS):
        for column in range(0, wide, 3 * _LANES):
            _tile(out, a, b, row, column, steps, add, 3)
        for column in range(wide, columns, _LANES):
            _tile(out, a, b, row, column, steps, add, 1)


def _typed_tile(
    _: Any, out: Any, a: Any, b: Any, row: Any, column: Any, steps: Any, add: Any, vectors: Any
) -> Any:
    """Compute ``_ROWS`` rows by so many vectors of the product, from ``out[row, column]`` on."""
    from numba.core import cgutils

    cells = list(product(range(_ROWS), range(vectors.literal_value)))
    vector = ir.VectorType(ir.FloatType(), _LANES)

    def generate(context: Any, code: Any, signature: Any, arguments: Any) -> None:
        out, a, b = (
            context.make_array(signature.args[k])(context, code, arguments[k]) for k in range(3)
        )
        row, column, steps, add = arguments[3:7]
        row_step, depth_step = cgutils.unpack_tuple(code, steps)
        depth, width = cgutils.unpack_tuple(code, b.shape)
        rows = [code.add(row, row.type(r)) for r in range(_ROWS)]

        def address(array: Any, row: Any, v: int) -> Any:
            offset = code.add(code.mul(row, width), code.add(column, column.type(v * _LANES)))
            return code.bitcast(code.gep(array.data, [offset]), vector.as_pointer())

        def broadcast(row: Any, k: Any) -> Any:
            offset = code.add(code.mul(row, row_step), code.mul(k, depth_step))
            value = code.load(code.gep(a.data, [offset]))
            first = code.insert_element(vector(None), value, ir.IntType(32)(0))
            return code.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), _LANES)(None))

        sums = {cell: cgutils.alloca_once_value(code, vector(None)) for cell in cells}
        with code.if_then(add):
            for r, v in cells:
                code.store(code.load(address(out, rows[r], v), align=4), sums[r, v])
        with cgutils.for_range(code, depth) as loop:
            for r, v in cells:
                right = code.load(address(b, loop.index, v), align=4)
                term = code.fmul(broadcast(rows[r], loop.index), right, flags=["contract"])
                code.store(code.fadd(code.load(sums[r, v]), term, flags=["contract"]), sums[r, v])
        for r, v in cells:
            code.store(code.load(sums[r, v]), address(out, rows[r], v), align=4)

    return numba.void(out, a, b, row, column, steps, add, vectors), generate


_tile: Any = intrinsic(prefer_literal=True)(_typed_tile)
