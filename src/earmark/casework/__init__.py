"""Saved models, comparison and calibration."""
