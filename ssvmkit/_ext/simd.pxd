from libc.stdint cimport int32_t

cdef extern from "simd.h" nogil:
    double dense_dot(const double* a, const double* b, Py_ssize_t n) noexcept
    void dense_add(double* total, double scale, const double* a, Py_ssize_t n) noexcept
    void outer_add(
        double* w, Py_ssize_t n, const double* scales, const double* values,
        const int32_t* columns, Py_ssize_t count,
    ) noexcept
    void prefetch_bytes(const void* start, Py_ssize_t n_bytes) noexcept
    void dense_dots(
        const double* a, Py_ssize_t n_rows, const double* b, Py_ssize_t n, double* dots
    ) noexcept
