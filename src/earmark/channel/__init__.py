"""The default method: cluster recordings by their long-term spectra."""
