"""Giving freed memory back to the operating system."""

import ctypes
import platform

_GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


def release_memory() -> None:
    """Return what the C library has kept of the arrays that were freed.

    glibc keeps those of up to 32 MB, apart for each thread. A later step, whose arrays have other sizes or
    another thread, would add its own peak to them.
    """
    if _GLIBC is not None:
        _GLIBC.malloc_trim(0)
