"""Campbell Scientific's TOA5 logger tables.

Four lines give the logger, the names, the units and the processing. A failed measurement is NAN
or INF, or the least number that its field can hold. Times are the logger's own clock, in no
stated zone. See the LoggerNet manual, appendix B.
"""

import math
from dataclasses import replace
from itertools import pairwise

from tailcast.reading.dialect import Dialect
from tailcast.reading.text.rows import Row


def recognise(dialect: Dialect) -> Dialect | None:
    if not any(line.lstrip('"').startswith("TOA5") for line in dialect.preamble):
        return None
    rows = [Row(line, dialect.separator).cells for line in dialect.preamble]
    units = next((below for row, below in pairwise(rows) if row[:1] == [dialect.names[0]]), [])
    # +7999 is only ever suspected, since a four-byte field can hold it as a true value.
    return replace(
        dialect,
        format="Campbell TOA5",
        units={name: unit for name, unit in zip(dialect.names, units, strict=False) if unit},
        codes={name: dict.fromkeys([-7999, -(2**31)], math.nan) for name in dialect.names},
        words=("INF", "-INF"),
    )
