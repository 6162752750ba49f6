"""What `cortad field_import` and the site agree on."""

MAX_IMPORT_BYTES = 32 * 2**20
"""A file is masked before any of it is stored, while its sender waits."""
