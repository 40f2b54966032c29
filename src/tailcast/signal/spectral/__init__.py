"""A series by frequency: spectra, wavelets, filters and singular spectrum analysis."""
