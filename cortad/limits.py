"""The limits that the commands and the site agree on."""

MAX_TRIALS = 10_000
"""In one sweep. A run's readings are scored in one step, which stays within seconds at this size."""
MAX_CONCURRENCY = 256
MAX_IMPORT_BYTES = 32 * 2**20
"""A file is masked before any of it is stored, while its sender waits."""
