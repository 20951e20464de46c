/* One item's rating against a row of others. A NaN among them is unrated, and adds nothing. */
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

#endif
