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
FEW_VOICES = 25  # groups that every hierarchy of voiceprints has room for
MAX_MEMBERS = 200_000  # in a zip archive, with those of the archives inside it
MAX_MEMBER_BYTES = 2**30  # a member is decoded from memory
MAX_NESTING = 3  # archives, one inside the other
MAX_EXPANSION = 100  # unpacked bytes for each byte of an archive that unpacks to over 1 GiB
LARGEST = 1e30  # of a value in a series
