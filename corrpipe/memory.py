"""Giving freed memory back to the operating system.

Left alone, glibc keeps freed arrays of up to 32 MB, and Arrow keeps its buffers, both apart for each thread.
A later step, whose arrays have other sizes or another thread, then adds its own peak to them.
"""

import ctypes
import os
import platform

_GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
#: The numbers of two of `mallopt`'s settings.
_TRIM_THRESHOLD, _MMAP_THRESHOLD = -1, -3
#: An array of this size gets pages of its own. From here numpy asks for huge pages, which are quick to map.
OWN_PAGES = 4 << 20
#: The most free memory that a thread keeps at the top of its heap. Less would cost small tables time.
MOST_KEPT = 16 << 20


def keep_little_memory() -> None:
    """Make the whole process return large arrays as soon as they are freed. Call it before Arrow loads."""
    if _GLIBC is not None:
        _GLIBC.mallopt(_MMAP_THRESHOLD, OWN_PAGES)
        _GLIBC.mallopt(_TRIM_THRESHOLD, MOST_KEPT)
        os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")


def release_memory() -> None:
    """Return the freed memory that lies between the arrays that are still in use."""
    if _GLIBC is not None:
        _GLIBC.malloc_trim(0)
