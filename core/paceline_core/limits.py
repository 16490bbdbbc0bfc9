"""Sizes past which Paceline refuses at once, naming the limit."""

REQUEST_BYTES = 25 * 1024 * 1024
RESULTS_PER_REQUEST = 100_000
IMPORT_BYTES = 200 * 1024 * 1024
NESTING = 32
CASES = 10_000
NAME_LENGTH = 300
FLAME_CALLS = 150  # A flame graph is pruned to this many calls, and this deep.
FLAME_DEPTH = 60
FRAME_TEXT = 120
WAITING_RUNS = 10_000
LOG_END_BYTES = 2 * 1024 * 1024  # A job's log keeps this much of each end.
