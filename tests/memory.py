"""How much memory this process holds. Each figure is 0 where the system does not say."""

import ctypes
import os
import platform
from pathlib import Path


def resident_megabytes():
    statm = Path("/proc/self/statm")
    return int(statm.read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") // 10**6 if statm.exists() else 0


class _Mallinfo(ctypes.Structure):
    _fields_ = (("counts", ctypes.c_size_t * 10),)


def allocated_megabytes():
    """In use on the heap. Unlike the resident size, it falls again when something is freed."""
    if platform.libc_ver()[0] != "glibc":
        return 0
    mallinfo = ctypes.CDLL(None).mallinfo2
    mallinfo.restype = _Mallinfo
    counts = mallinfo().counts
    mapped, in_arenas = counts[4], counts[7]
    return (mapped + in_arenas) // 10**6
