"""What this processor can run."""

cdef extern from *:
    """
    #if defined(__x86_64__) && defined(__linux__)
    #define HAS(feature) __builtin_cpu_supports(feature)
    #else
    #define HAS(feature) 0
    #endif
    #define HAS_AVX2 (HAS("avx2") && HAS("fma") && HAS("bmi2"))
    #define HAS_AVX512 (HAS("avx512vl") && HAS("avx512bw") && HAS("avx512dq") && HAS("avx512cd"))
    """
    bint HAS_AVX2, HAS_AVX512


def instruction_sets():
    """The builds that this processor can run, fastest first."""
    return ["avx512"] * HAS_AVX512 + ["avx2"] * HAS_AVX2 + ["baseline"]
