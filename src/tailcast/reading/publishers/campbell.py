"""Campbell Scientific's TOA5 logger tables.

Four lines give the logger, the names, the units and the processing. A failed measurement is NAN
or INF, or the least or greatest number that its field can hold. Times are the logger's own clock,
in no stated zone. See the LoggerNet manual, appendix B.
"""

import math
from dataclasses import replace
from itertools import pairwise

from tailcast.reading.dialect import Dialect
from tailcast.reading.text.rows import Row

# A long integer's limit may have been written to any number of digits.
_LIMITS = {7999, 2**31 - 1, *(float(f"{2**31:.{digits}g}") for digits in range(3, 11))}
_CODES = {sign * limit: math.nan for limit in _LIMITS for sign in (1, -1)}


def recognise(dialect: Dialect) -> Dialect | None:
    if not any(line.lstrip('"').startswith("TOA5") for line in dialect.preamble):
        return None
    rows = [Row(line, dialect.separator).cells for line in dialect.preamble]
    units = next((below for row, below in pairwise(rows) if row[:1] == [dialect.names[0]]), [])
    return replace(
        dialect,
        format="Campbell TOA5",
        units={name: unit for name, unit in zip(dialect.names, units, strict=False) if unit},
        codes={name: _CODES for name in dialect.names if name != "RECORD"},
        words=("INF", "-INF"),
    )
