/* The inner loop of a dense matrix times a sparse one, compiled once per instruction set. */
#ifndef SSVMKIT_PRODUCTS_H
#define SSVMKIT_PRODUCTS_H

#include "simd.h"

/* For up to eight rows of n weights, add their product with a CSR matrix of n rows to sums,
   which has the eight results of each column side by side. */
SSVM_CLONES static void add_eight_products(const double *alpha, ptrdiff_t n_rows, ptrdiff_t n,
                                           const ptrdiff_t *starts, const ptrdiff_t *columns,
                                           const double *values, double *__restrict sums) {
    const double *row[8];
    for (int r = 0; r < 8; r++) row[r] = alpha + (r < n_rows ? r : 0) * n;
    for (ptrdiff_t i = 0; i < n; i++) {
        double weights[8] = {row[0][i], row[1][i], row[2][i], row[3][i],
                             row[4][i], row[5][i], row[6][i], row[7][i]};
        for (ptrdiff_t k = starts[i], end = starts[i + 1]; k < end; k++)
            ADD_EIGHT(sums + 8 * columns[k], values[k], weights);
    }
}

#endif
