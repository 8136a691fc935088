"""From a file on disk to mono samples at 16 kHz."""
