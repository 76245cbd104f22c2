"""How numerical loops are compiled."""

from numba import njit

kernel = njit(cache=True, nogil=True)
# Only for code that never meets NaN or infinity.
fast_kernel = njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
# For what a fast kernel calls. Compiled on its own, it may round one way when new and another when read from the cache.
inlined = njit(inline="always")
