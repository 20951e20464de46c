/* Dense vector arithmetic, compiled once per instruction set and chosen when the module loads. */
#ifndef SSVMKIT_SIMD_H
#define SSVMKIT_SIMD_H

#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#if defined(__x86_64__) && defined(__GLIBC__) && defined(__GNUC__) && !defined(__clang__)
#define SSVM_CLONES __attribute__((target_clones("avx512f", "avx2", "default"), unused))
#else
#define SSVM_CLONES
#endif

#ifdef __GNUC__
typedef double Eight __attribute__((vector_size(64), aligned(8), may_alias));
typedef double Four __attribute__((vector_size(32), aligned(8), may_alias));
#define FOUR(address) (*(const Four *)(address))
#define ADD_EIGHT(total, scale, a) (*(Eight *)(total) += (scale) * *(const Eight *)(a))
#define PREFETCH_LINE(address) __builtin_prefetch(address)
#else
#define ADD_EIGHT(total, scale, a) dense_add(total, scale, a, 8)
#define PREFETCH_LINE(address) (void)(address)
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

/* dots[r] = a[r] . b for the rows of a. Four rows go together, so that their additions overlap;
 * past the last row, they repeat it. */
SSVM_CLONES static void dense_dots(const double *a, ptrdiff_t n_rows, const double *b, ptrdiff_t n,
                                   double *dots) {
    for (ptrdiff_t top = 0; top < n_rows; top += 4) {
        const double *r0 = a + top * n, *r1 = top + 1 < n_rows ? r0 + n : r0;
        const double *r2 = top + 2 < n_rows ? r1 + n : r1, *r3 = top + 3 < n_rows ? r2 + n : r2;
        double sum[4] = {0};
        ptrdiff_t i = 0;
#ifdef __GNUC__
        Four s0 = {0}, s1 = {0}, s2 = {0}, s3 = {0}, t0 = {0}, t1 = {0}, t2 = {0}, t3 = {0};
        for (; i + 8 <= n; i += 8) {
            Four low = FOUR(b + i), high = FOUR(b + i + 4);
            s0 += FOUR(r0 + i) * low, t0 += FOUR(r0 + i + 4) * high;
            s1 += FOUR(r1 + i) * low, t1 += FOUR(r1 + i + 4) * high;
            s2 += FOUR(r2 + i) * low, t2 += FOUR(r2 + i + 4) * high;
            s3 += FOUR(r3 + i) * low, t3 += FOUR(r3 + i + 4) * high;
        }
        Four parts[4] = {s0 + t0, s1 + t1, s2 + t2, s3 + t3};
        for (int r = 0; r < 4; r++)
            sum[r] = (parts[r][0] + parts[r][2]) + (parts[r][1] + parts[r][3]);
#endif
        for (; i < n; i++) {
            sum[0] += r0[i] * b[i], sum[1] += r1[i] * b[i];
            sum[2] += r2[i] * b[i], sum[3] += r3[i] * b[i];
        }
        for (int r = 0; r < 4 && top + r < n_rows; r++) dots[top + r] = sum[r];
    }
}

SSVM_CLONES static void dense_add(double *__restrict total, double scale,
                                  const double *__restrict a, ptrdiff_t n) {
    for (ptrdiff_t i = 0; i < n; i++) total[i] += scale * a[i];
}

/* w[columns[k], :] += values[k] * scales, where w has rows of n.
 * NULL values are all 1, and NULL columns are 0, 1, 2 and so on. */
SSVM_CLONES static void outer_add(double *w, ptrdiff_t n, const double *scales,
                                  const double *values, const int32_t *columns, ptrdiff_t count) {
    for (ptrdiff_t c = 0; n < 8 && c < n; c++)
        for (ptrdiff_t k = 0; scales[c] != 0 && k < count; k++)
            w[(columns ? columns[k] : k) * n + c] += (values ? values[k] : 1) * scales[c];
    for (ptrdiff_t next = 0; n >= 8 && next < n; next += 8) {
        /* The last eight step back to end with the row, and add 0 where they overlap. */
        ptrdiff_t first = next + 8 <= n ? next : n - 8;
        double part[8];
        int any = 0;
        for (int c = 0; c < 8; c++) {
            part[c] = first + c < next ? 0 : scales[first + c];
            any |= part[c] != 0;
        }
        for (ptrdiff_t k = 0; any && k < count; k++)
            ADD_EIGHT(w + (columns ? columns[k] : k) * n + first, values ? values[k] : 1, part);
    }
}

/* Start loading memory that will soon be read. Past 2 KB, the processor sees the pattern itself. */
static inline void prefetch_bytes(const void *start, ptrdiff_t n_bytes) {
    for (ptrdiff_t k = 0; k < n_bytes && k < 2048; k += 64) PREFETCH_LINE((const char *)start + k);
}

#endif
