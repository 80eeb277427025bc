"""Reports which clone of the vectorized functions the loader selected for this CPU."""

from intrinsics cimport HAS_AVX2, HAS_AVX512


def get_simd_level():
    if HAS_AVX512:
        return "AVX-512"
    return "AVX2" if HAS_AVX2 else "baseline"
