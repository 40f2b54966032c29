"""Campbell Scientific's TOA5 logger tables.

Four lines give the logger, the names, the units and the processing. A failed measurement is NAN
or INF, or ±7999 in a two-byte field. Times are the logger's own clock, in no stated zone.
See the LoggerNet manual, appendix B.
"""

import math
from dataclasses import replace

from tailcast.series.reading.dialect import Dialect
from tailcast.series.reading.layout import Row


def recognise(dialect: Dialect) -> Dialect | None:
    rows = [Row(line, dialect.separator).cells for line in dialect.preamble]
    first = next((n for n, cells in enumerate(rows[:-2]) if cells[:1] == ["TOA5"]), None)
    if first is None:
        return None
    names, units = rows[first + 1 : first + 3]
    dialect = dialect.renamed(names)
    # 7999 itself is left to be suspected: a four-byte field can hold it as a true value.
    return replace(
        dialect,
        format="Campbell TOA5",
        units={name: unit for name, unit in zip(dialect.names, units, strict=False) if unit},
        codes={name: {-7999: math.nan} for name in dialect.names},
        words=("INF", "-INF"),
    )
