"""Allocates the buffers that kernels fill, without importing NumPy."""


def allocate_uint64_buffer(element_count: int) -> memoryview:
    """Return a writable, zero-filled buffer of `element_count` unsigned 64-bit integers."""
    return memoryview(bytearray(8 * element_count)).cast("Q")
