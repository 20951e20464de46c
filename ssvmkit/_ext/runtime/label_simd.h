/* Arithmetic across the labels of a node, with the widest vectors that the processor has. */
#ifndef SSVMKIT_LABEL_SIMD_H
#define SSVMKIT_LABEL_SIMD_H

#include <stddef.h>
#include <stdint.h>

#if defined(__GNUC__)
#define ALWAYS_INLINE static inline __attribute__((always_inline))
#else
#define ALWAYS_INLINE static inline
#endif

#define WIDTH 1
#define NAMED(name) name##_1
#define TARGET
#define VECTOR double
#define LOAD(address) (*(address))
#define STORE(address, a) (*(address) = (a))
#define SPLAT(number) (number)
#define LARGER(a, b) ((a) > (b) ? (a) : (b))
#include "label_simd_loops.h"

#if defined(__x86_64__) && defined(__GNUC__)
#include <immintrin.h>

#define WIDTH 4
#define NAMED(name) name##_4
#define TARGET __attribute__((target("avx2,fma")))
#define VECTOR __m256d
#define LOAD _mm256_loadu_pd
#define STORE _mm256_storeu_pd
#define SPLAT _mm256_set1_pd
#define LARGER _mm256_max_pd
#include "label_simd_loops.h"

#define WIDTH 8
#define NAMED(name) name##_8
#define TARGET __attribute__((target("avx512f")))
#define VECTOR __m512d
#define LOAD _mm512_loadu_pd
#define STORE _mm512_storeu_pd
#define SPLAT _mm512_set1_pd
#define LARGER _mm512_max_pd
#include "label_simd_loops.h"

static int widest_vector(void) {
    if (__builtin_cpu_supports("avx512f")) return 8;
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") ? 4 : 1;
}
#define WIDEST(name, n) \
    (width_limit >= 8 && n >= 8 ? name##_8 : width_limit >= 4 && n >= 4 ? name##_4 : name##_1)
#else
static int widest_vector(void) { return 1; }
#define WIDEST(name, n) name##_1
#endif

static int width_limit = 1;

#define vector_dense_scores(n, ...) WIDEST(dense_scores, n)(n, __VA_ARGS__)
#define vector_sparse_scores(n, ...) WIDEST(sparse_scores, n)(n, __VA_ARGS__)
#define vector_add_best(n, ...) WIDEST(add_best, n)(n, __VA_ARGS__)

#endif
