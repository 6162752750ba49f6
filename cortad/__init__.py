"""Cortad's plain Python: everything that runs beside the user's app, and the logic that the site shares."""

import gc
import sys

# Containers often set PYTHONDONTWRITEBYTECODE for their own app. Cortad's commands would then compile all that they
# import, every time, and start three times as slowly.
sys.dont_write_bytecode = False
# A read or a run keeps most of what it allocates, so looking for cycles every 700 objects only costs time.
gc.set_threshold(50_000)

__version__ = "0.2.0"
