"""Frame-level features: voice activity, cepstra and their context."""
