"""How much memory this process holds, where Linux says."""

import os
from pathlib import Path


def resident_megabytes():
    statm = Path("/proc/self/statm")
    return int(statm.read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") // 10**6 if statm.exists() else 0
