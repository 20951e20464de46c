/* Vector arithmetic on a row of ratings. A NaN among them is unrated, and adds nothing. */
#ifndef SSVMKIT_PREFERENCES_H
#define SSVMKIT_PREFERENCES_H

#include "simd.h"

static inline double sign_of_gap(double own, double other) {
    return (own > other ? 1.0 : 0.0) - (own < other ? 1.0 : 0.0);
}

SSVM_CLONES static void add_gaps(double *__restrict total, double scale, double own,
                                 const double *__restrict others, ptrdiff_t n) {
    for (ptrdiff_t i = 0; i < n; i++) {
        double gap = scale * (own - others[i]);
        total[i] += gap == gap ? gap : 0.0;
    }
}

SSVM_CLONES static void add_signs(double *__restrict total, double scale, double own,
                                  const double *__restrict others, ptrdiff_t n) {
    for (ptrdiff_t i = 0; i < n; i++) total[i] += scale * sign_of_gap(own, others[i]);
}

SSVM_CLONES static double sum_where_rated(const double *values, const double *ratings,
                                          ptrdiff_t n) {
    double part[8] = {0}, total = 0;
    ptrdiff_t i = 0;
    for (; i + 8 <= n; i += 8)
        for (int k = 0; k < 8; k++) part[k] += values[i + k] * (ratings[i + k] == ratings[i + k]);
    for (; i < n; i++) total += values[i] * (ratings[i] == ratings[i]);
    for (int k = 0; k < 8; k++) total += part[k];
    return total;
}

#endif
