"""Grouping voices: distances, the hierarchy and the saved model."""
