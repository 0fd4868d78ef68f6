"""A lock that survives a fork."""

import os
import threading


def fork_safe_lock() -> threading.RLock:
    """A fork waits for it, so that a worker starts with the lock free and with what it guards in order."""
    lock = threading.RLock()
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(before=lock.acquire, after_in_parent=lock.release, after_in_child=lock.release)
    return lock
