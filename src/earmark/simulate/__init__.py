"""Labelled corpora: speech played through simulated rooms and phones."""
