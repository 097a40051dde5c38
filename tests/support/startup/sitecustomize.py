"""Runs first in every Python that a test starts, and spares those short-lived processes most garbage collection."""

import atexit
import gc

# A collection in one of Ansible's forked workers also makes the kernel copy every page that it looks at.
gc.set_threshold(500_000)
# Without this, Python searches all of Ansible for cycles once more as it exits.
atexit.register(gc.freeze)
