"""The list of publishers' formats."""

from tailcast.reading.dialect import Dialect
from tailcast.reading.publishers import campbell, energyplus, erddap, iers, knmi, ndbc, nrfa, usgs

_FORMATS = (ndbc, usgs, knmi, campbell, erddap, iers, energyplus, nrfa)


def as_published(dialect: Dialect) -> Dialect:
    """Return the dialect with what its publisher defines, or unchanged if it has none we know."""
    return next(filter(None, (module.recognise(dialect) for module in _FORMATS)), dialect)
