from libc.stdint cimport int32_t

cdef enum:
    MAX_ENUMERATED = 16


cdef Py_ssize_t binary_quadratic_bytes(Py_ssize_t n) noexcept nogil

# Write the 0/1 vector y that maximises sum_j gains[j] y[j] + sum_(j<k) couplings[j, k] y[j] y[k].
# `couplings` is symmetric with a zero diagonal, and `gains` is overwritten. The result is exact
# for n up to MAX_ENUMERATED.
cdef void best_binary_vector(
    Py_ssize_t n, double* gains, const double* couplings, int32_t* y, void* scratch
) noexcept nogil
