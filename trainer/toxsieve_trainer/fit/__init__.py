"""The networks in torch, and the one loop that trains them."""

import os

# torch's CPU kernels are cached by batch shape, with their buffers. At the default 1,024 entries
# the heap of a long run grows by gigabytes.
for _cache in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
    os.environ.setdefault(_cache, "128")
