cdef extern from "simd.h" nogil:
    double dense_dot(const double* a, const double* b, Py_ssize_t n) noexcept
    void dense_add(double* total, double scale, const double* a, Py_ssize_t n) noexcept
