"""Models trained on frames: the UBM, i-vectors and the auto-encoder."""
