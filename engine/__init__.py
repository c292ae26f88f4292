"""Everything that computes. Never imports Qt."""

import os
import sys

LIBRARY_SETTINGS = {
    # By default torch's threads spin for milliseconds while they wait for each other. When another
    # program takes one of the cores, that makes training many times slower.
    "GOMP_SPINCOUNT": "1500",
    # numpy's threads spin for longer still after each product, on the cores that training needs.
    "OPENBLAS_THREAD_TIMEOUT": "20",
    # oneDNN, and torch's wrapper of it, keep a kernel of about 0.3 MB for each of the last 1,024 shapes.
    # One model uses up to a hundred.
    "ONEDNN_PRIMITIVE_CACHE_CAPACITY": "256",
    "LRU_CACHE_CAPACITY": "256",
    # A model is then downloaded by plain HTTP, which can be cancelled.
    "HF_HUB_DISABLE_XET": "1",
}
"""They take effect only if they are set before numpy and torch load."""

if sys.platform == "linux":
    # Once a second thread has called torch, its threads all but stop spinning, and training takes twice
    # as long. This keeps up the short spin above. Other systems' OpenMP would take it to mean for ever.
    LIBRARY_SETTINGS["OMP_WAIT_POLICY"] = "ACTIVE"

for name, value in LIBRARY_SETTINGS.items():
    os.environ.setdefault(name, value)
