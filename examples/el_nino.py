"""El Niño and La Niña, as directions of extremes and by nonlinear PCA.

    python examples/el_nino.py FILE.nc

The file holds one variable: monthly anomalies of the tropical Pacific's surface temperature, by
time, lat and lon, such as those of NOAA's Kaplan analysis.
"""

import sys

import xarray as xr

import tailcast as tc

sst = xr.load_dataarray(sys.argv[1]).sortby("lat")
sst = sst.sel(time=slice("1949", "1999"), lat=slice(-20, 20))

found = tc.extremes.directions(sst, tolerance=0.1)
curve = tc.extremes.nonlinear_pca(sst)


def centres(maps):
    """Return the longitude of each map, weighted by its squared anomaly."""
    return ((maps**2 * maps.lon).sum(["lat", "lon"]) / (maps**2).sum(["lat", "lon"])).to_numpy()


print(found, curve, sep="\n\n")
print("\nCentres of the patterns, in degrees east:", centres(found.maps).round(1))
print("Centres of the curve's ends:", centres(curve.maps).round(1))
tc.plots.save(tc.plots.patterns(found, curve=curve), "el_nino.png")
