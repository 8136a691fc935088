"""The `channel` method: from long-term spectra to phones, their number, and a confidence."""
