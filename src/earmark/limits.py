"""The limits on input. docs/input.md lists them for users."""

MAX_FILES = 2_000_000
MAX_BYTES = 16 * 2**30
MAX_SECONDS = 12 * 3600
MIN_SECONDS = 0.1
MAX_CHANNELS = 64
MIN_RATE = 4_000
MAX_RATE = 768_000
MAX_TABLE_BYTES = 2**30
MAX_VOICES = 10_000
