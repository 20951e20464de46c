/* The inner loop of `column_extremes`, compiled once per instruction set. */
#ifndef SSVMKIT_COLUMNS_H
#define SSVMKIT_COLUMNS_H

#include "simd.h"

static inline double lesser(double a, double b) { return a < b ? a : b; }
static inline double greater(double a, double b) { return a > b ? a : b; }

/* Update the two least and the two greatest values of each column with those of Y. */
SSVM_CLONES static void track_extremes(const double *__restrict Y, ptrdiff_t n_rows, ptrdiff_t n,
                                       double *__restrict low, double *__restrict second_low,
                                       double *__restrict second_high, double *__restrict high) {
    for (; n_rows > 0; n_rows--, Y += n)
        for (ptrdiff_t j = 0; j < n; j++) {
            second_low[j] = lesser(second_low[j], greater(low[j], Y[j]));
            second_high[j] = greater(second_high[j], lesser(high[j], Y[j]));
            low[j] = lesser(low[j], Y[j]);
            high[j] = greater(high[j], Y[j]);
        }
}

#endif
