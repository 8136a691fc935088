"""The stages of fit_voices.py."""
