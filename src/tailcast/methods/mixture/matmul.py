"""Products of small float32 matrices, with the sums held in vector registers.

At the networks' sizes BLAS spends as long packing as multiplying, and its rounding depends on
the count of rows. Here each row's result is the same however the rows are batched.

Numba's cache does not see edits to this file: touch ``network.py`` after one.
"""

from itertools import product
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils, codegen
from numba.extending import intrinsic

from tailcast._support.jit import jit
from tailcast._support.types import Array

ROW_MULTIPLE = 8
NO, YES = np.False_, np.True_

# A tile of 3 vectors by _ROWS rows nearly fills the registers: 32 with AVX-512, else 16.
_LANES, _ROWS = (16, 8) if "+avx512f" in codegen.get_host_cpu_features() else (8, 4)


@jit
def multiply(out: Array, a: Array, b: Array, transpose_a: np.bool_, add: np.bool_) -> None:
    """Set ``out`` to ``a @ b`` or ``a.T @ b``, or add that to it.

    All are C-contiguous, and the sides of ``out`` are multiples of 8 and 16. The flags are
    ``NO`` or ``YES``: Numba would compile this anew for each pair of plain literals.
    """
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

    return types.void(out, a, b, row, column, steps, add, vectors), generate


_tile: Any = intrinsic(prefer_literal=True)(_typed_tile)
