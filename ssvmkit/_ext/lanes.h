/* Arithmetic across the labels of a node, with the widest vectors that the processor has. */
#ifndef SSVMKIT_LANES_H
#define SSVMKIT_LANES_H

#include <stddef.h>
#include <stdint.h>

#if defined(__GNUC__)
#define LANES_INLINE static inline __attribute__((always_inline))
#else
#define LANES_INLINE static inline
#endif

#define LANES 1
#define NAMED(name) name##_1
#define TARGET
#define VECTOR double
#define LOAD(address) (*(address))
#define STORE(address, a) (*(address) = (a))
#define SPLAT(number) (number)
#define LARGER(a, b) ((a) > (b) ? (a) : (b))
#include "lanes_loops.h"

#if defined(__x86_64__) && defined(__GNUC__)
#include <immintrin.h>

#define LANES 4
#define NAMED(name) name##_4
#define TARGET __attribute__((target("avx2,fma")))
#define VECTOR __m256d
#define LOAD _mm256_loadu_pd
#define STORE _mm256_storeu_pd
#define SPLAT _mm256_set1_pd
#define LARGER _mm256_max_pd
#include "lanes_loops.h"

#define LANES 8
#define NAMED(name) name##_8
#define TARGET __attribute__((target("avx512f")))
#define VECTOR __m512d
#define LOAD _mm512_loadu_pd
#define STORE _mm512_storeu_pd
#define SPLAT _mm512_set1_pd
#define LARGER _mm512_max_pd
#include "lanes_loops.h"

static int lanes_available(void) {
    if (__builtin_cpu_supports("avx512f")) return 8;
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") ? 4 : 1;
}
#define LANES_PICK(name, n) \
    (lanes_limit >= 8 && n >= 8 ? name##_8 : lanes_limit >= 4 && n >= 4 ? name##_4 : name##_1)
#else
static int lanes_available(void) { return 1; }
#define LANES_PICK(name, n) name##_1
#endif

static int lanes_limit = 1;

#define lanes_dense_scores(n, ...) LANES_PICK(dense_scores, n)(n, __VA_ARGS__)
#define lanes_sparse_scores(n, ...) LANES_PICK(sparse_scores, n)(n, __VA_ARGS__)
#define lanes_add_best(n, ...) LANES_PICK(add_best, n)(n, __VA_ARGS__)

#endif
