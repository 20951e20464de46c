/* Dense vector arithmetic, compiled once per instruction set and chosen when the module loads. */
#ifndef SSVMKIT_SIMD_H
#define SSVMKIT_SIMD_H

#include <stddef.h>
#include <stdlib.h>

#if defined(__x86_64__) && defined(__GLIBC__) && defined(__GNUC__) && !defined(__clang__)
#define SSVM_CLONES __attribute__((target_clones("avx512f", "avx2", "default"), unused))
#else
#define SSVM_CLONES
#endif

/* Separate partial sums let the compiler vectorise without reordering any addition. */
SSVM_CLONES static double dense_dot(const double *a, const double *b, ptrdiff_t n) {
    double part[8] = {0}, rest = 0;
    ptrdiff_t i = 0;
    for (; i + 8 <= n; i += 8)
        for (int k = 0; k < 8; k++) part[k] += a[i + k] * b[i + k];
    for (; i < n; i++) rest += a[i] * b[i];
    return ((part[0] + part[4]) + (part[2] + part[6])) +
           ((part[1] + part[5]) + (part[3] + part[7])) + rest;
}

SSVM_CLONES static void dense_add(double *__restrict total, double scale,
                                  const double *__restrict a, ptrdiff_t n) {
    for (ptrdiff_t i = 0; i < n; i++) total[i] += scale * a[i];
}

#endif
