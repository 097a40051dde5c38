"""Runs first in every Python that a test starts, and spares those short-lived processes most garbage collection."""

import atexit
import gc

# Garbage collection is costly in Ansible's forked workers, because the kernel copies every page that it touches.
gc.set_threshold(500_000)
# Without this, Python searches all of Ansible for cycles once more as it exits.
atexit.register(gc.freeze)
