"""Readable classifiers: C4.5, RIPPER and a scorecard."""
