# The builtins, attributes and vector types that the kernels need from gcc or clang.

from libc.stdint cimport uint32_t, uint64_t


cdef extern from *:
    """
    #include <stdint.h>
    #if defined(__x86_64__) && defined(__GLIBC__) && !defined(NO_CLONES) \
        && (__GNUC__ >= 12 || __clang_major__ >= 19)
    #define CLONES target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")
    #define CPU_SUPPORTS(level) __builtin_cpu_supports(level)
    #ifdef __clang__
    #undef CYTHON_INLINE
    #define CYTHON_INLINE __inline__ __attribute__((always_inline, unused))
    #define VECTORIZED __attribute__((CLONES))
    #else
    #define VECTORIZED __attribute__((flatten, CLONES))
    #endif
    #else
    #define VECTORIZED
    #define CPU_SUPPORTS(level) 0
    #endif
    typedef uint32_t vector128 __attribute__((vector_size(16), aligned(1), may_alias));
    typedef uint64_t vector256 __attribute__((vector_size(32), aligned(1), may_alias));
    #define MAKE_VECTOR128(word) ((vector128){word})
    #define GET_LANE_INDICES() ((vector256){0, 1, 2, 3})
    #define TRY_CLAIM_FLAG(flag) (!__atomic_test_and_set(flag, __ATOMIC_RELAXED))
    #define PUBLISH_FLAG(flag) __atomic_store_n(flag, 1, __ATOMIC_RELEASE)
    #define IS_PUBLISHED(flag) __atomic_load_n(flag, __ATOMIC_ACQUIRE)
    """
    # The return type of a void function that is multiversioned: it is compiled, with all its
    # callees inlined, once per instruction set, and the loader selects the clone for the CPU.
    # NO_CLONES shortens the sanitizer build. clang rejects `flatten` on clones, and before
    # version 19 it selects a clone without checking the CPU's features.
    ctypedef void vectorized "VECTORIZED void"
    const bint HAS_AVX2 'CPU_SUPPORTS("x86-64-v3")'
    const bint HAS_AVX512 'CPU_SUPPORTS("x86-64-v4")'

    # Unaligned vectors of four lanes. Cython treats them as scalars; C operates on each lane.
    ctypedef uint32_t vector128
    ctypedef uint64_t vector256
    vector128 make_vector128 "MAKE_VECTOR128"(uint32_t word) nogil  # the other lanes are 0
    vector256 get_lane_indices "GET_LANE_INDICES"() nogil

    bint try_claim_flag "TRY_CLAIM_FLAG"(char* flag) nogil  # true for the first caller only
    void publish_flag "PUBLISH_FLAG"(char* flag) nogil  # a release store
    bint is_published "IS_PUBLISHED"(const char* flag) nogil  # an acquire load

    int find_lowest_bit "__builtin_ctzll"(uint64_t word) nogil  # undefined for 0
    int count_leading_zeros "__builtin_clzll"(uint64_t word) nogil  # undefined for 0
    int count_bits "__builtin_popcountll"(uint64_t word) nogil
    bint unlikely(bint condition) nogil  # Cython defines this macro
    void prefetch "__builtin_prefetch"(const void* address) nogil


cdef inline uint64_t make_bit_mask(int index) noexcept nogil:
    return <uint64_t>1 << index


cdef inline int find_highest_bit(uint64_t word) noexcept nogil:
    return 63 - count_leading_zeros(word)


cdef inline uint64_t xor_lanes(const vector256* vector) noexcept nogil:
    cdef const uint64_t* lanes = <const uint64_t*>vector
    return lanes[0] ^ lanes[1] ^ lanes[2] ^ lanes[3]
