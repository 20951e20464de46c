/* The loops of label_simd.h, which includes this file once per vector width.
 *
 * A row of n >= WIDTH numbers is covered by blocks of up to 4 vectors, which stay in registers.
 * The last vector steps back to end with the row, so no row needs padding. */

#define PLACE(v) (first + (v) * WIDTH < n - WIDTH ? first + (v) * WIDTH : n - WIDTH)
#define EACH_VECTOR for (int v = 0; v < count; v++)
#define EACH_SUM for (int r = 0; r < 3; r++) EACH_VECTOR
#define EACH_BLOCK(block, ...)                                                      \
    for (ptrdiff_t first = 0; first < n; first += 4 * WIDTH) {                      \
        if (n - first > 3 * WIDTH) NAMED(block)(4, first, n, __VA_ARGS__);          \
        else if (n - first > 2 * WIDTH) NAMED(block)(3, first, n, __VA_ARGS__);     \
        else if (n - first > WIDTH) NAMED(block)(2, first, n, __VA_ARGS__);         \
        else NAMED(block)(1, first, n, __VA_ARGS__);                                \
    }

/* Three sums run side by side, so that no addition waits for the last: those of three rows,
 * which share each load of w, or for a row that is left over, those of every third column. */
TARGET ALWAYS_INLINE void NAMED(dense_block)(int count, ptrdiff_t first, ptrdiff_t n,
                                            const double *x, ptrdiff_t n_rows, ptrdiff_t d,
                                            const double *w, double *scores) {
    VECTOR sum[3][4];
    for (; n_rows >= 3; n_rows -= 3, x += 3 * d, scores += 3 * n) {
        EACH_SUM sum[r][v] = SPLAT(0);
        for (ptrdiff_t j = 0; j < d; j++)
            EACH_SUM sum[r][v] += SPLAT(x[r * d + j]) * LOAD(w + j * n + PLACE(v));
        EACH_SUM STORE(scores + r * n + PLACE(v), sum[r][v]);
    }
    for (; n_rows > 0; n_rows--, x += d, scores += n) {
        ptrdiff_t j = 0;
        EACH_SUM sum[r][v] = SPLAT(0);
        for (; j + 3 <= d; j += 3)
            EACH_SUM sum[r][v] += SPLAT(x[j + r]) * LOAD(w + (j + r) * n + PLACE(v));
        for (; j < d; j++)
            EACH_VECTOR sum[0][v] += SPLAT(x[j]) * LOAD(w + j * n + PLACE(v));
        EACH_VECTOR STORE(scores + PLACE(v), sum[0][v] + sum[1][v] + sum[2][v]);
    }
}

/* scores = x w, where x is (n_rows, d) and w is (d, n). */
TARGET static void NAMED(dense_scores)(ptrdiff_t n, const double *x, ptrdiff_t n_rows,
                                       ptrdiff_t d, const double *w, double *scores) {
    EACH_BLOCK(dense_block, x, n_rows, d, w, scores)
}

TARGET ALWAYS_INLINE void NAMED(sparse_block)(int count, ptrdiff_t first, ptrdiff_t n,
                                             const double *values, const int32_t *columns,
                                             const int64_t *starts, ptrdiff_t n_rows,
                                             const double *w, double *scores) {
    for (ptrdiff_t row = 0; row < n_rows; row++) {
        VECTOR sum[4];
        EACH_VECTOR sum[v] = SPLAT(0);
        if (values)
            for (int64_t k = starts[row]; k < starts[row + 1]; k++)
                EACH_VECTOR sum[v] += SPLAT(values[k]) * LOAD(w + columns[k] * n + PLACE(v));
        else
            for (int64_t k = starts[row]; k < starts[row + 1]; k++)
                EACH_VECTOR sum[v] += LOAD(w + columns[k] * n + PLACE(v));
        EACH_VECTOR STORE(scores + row * n + PLACE(v), sum[v]);
    }
}

/* The same for CSR rows. `values` is NULL if they are all 1. */
TARGET static void NAMED(sparse_scores)(ptrdiff_t n, const double *values, const int32_t *columns,
                                        const int64_t *starts, ptrdiff_t n_rows, const double *w,
                                        double *scores) {
    EACH_BLOCK(sparse_block, values, columns, starts, n_rows, w, scores)
}

TARGET ALWAYS_INLINE void NAMED(best_block)(int count, ptrdiff_t first, ptrdiff_t n,
                                           const double *source, const double *pairs,
                                           const double *own, double *result) {
    VECTOR best[4];
    EACH_VECTOR best[v] = SPLAT(source[0]) + LOAD(pairs + PLACE(v));
    for (ptrdiff_t a = 1; a < n; a++)
        EACH_VECTOR {
            VECTOR score = SPLAT(source[a]) + LOAD(pairs + a * n + PLACE(v));
            best[v] = LARGER(best[v], score);
        }
    EACH_VECTOR STORE(result + PLACE(v), best[v] + LOAD(own + PLACE(v)));
}

/* result[b] = own[b] + max over a of (source[a] + pairs[a, b]). `result` overlaps no input. */
TARGET static void NAMED(add_best)(ptrdiff_t n, const double *source, const double *pairs,
                                   const double *own, double *result) {
    EACH_BLOCK(best_block, source, pairs, own, result)
}

#undef PLACE
#undef EACH_VECTOR
#undef EACH_SUM
#undef EACH_BLOCK
#undef WIDTH
#undef NAMED
#undef TARGET
#undef VECTOR
#undef LOAD
#undef STORE
#undef SPLAT
#undef LARGER
