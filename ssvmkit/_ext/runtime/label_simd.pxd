from ssvmkit._ext.rows cimport Rows

# scores[r, :] = rows[first + r] @ w for r below n_rows, where w is (rows.n_columns, n).
cdef void score_rows(
    const Rows* rows, Py_ssize_t first, Py_ssize_t n_rows, const double* w, Py_ssize_t n,
    double* scores,
) noexcept nogil

# result[b] = own[b] + max over a of (source[a] + pairs[a, b]). `result` overlaps no input.
cdef void add_best(
    Py_ssize_t n, const double* source, const double* pairs, const double* own, double* result
) noexcept nogil


cdef inline int best_label(
    Py_ssize_t n, const double* scores, const double* extra, Py_ssize_t stride
) noexcept nogil:
    """Return the first a that maximises scores[a] + extra[a * stride]."""
    cdef Py_ssize_t a, best = 0
    cdef double score, top = scores[0] + extra[0]
    for a in range(1, n):
        score = scores[a] + extra[a * stride]
        best = a if score > top else best
        top = score if score > top else top
    return best


cdef inline int top_label(Py_ssize_t n, const double* scores) noexcept nogil:
    cdef double nothing = 0
    return best_label(n, scores, &nothing, 0)
