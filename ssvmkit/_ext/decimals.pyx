"""Writing `index:value` lists, with each value exactly as `repr` gives it."""

from cpython.conversion cimport Py_DTSF_ADD_DOT_0, PyOS_double_to_string
from cpython.mem cimport PyMem_Free
from libc.math cimport fabs, signbit
from libc.stdint cimport int64_t, uint64_t
from libc.string cimport memcpy, strlen

cdef enum:
    PAIR_BYTES = 48  # a space, up to 20 digits, a colon, and up to 24 characters
    MILLION = 1000000


cdef inline char* _put_digits(char* text, uint64_t number, int n_digits) noexcept:
    """Write a number with at least this many digits, and return where it ends."""
    cdef char backwards[20]
    cdef int n = 0
    while number or n < n_digits:
        backwards[n] = c"0" + number % 10
        number, n = number // 10, n + 1
    while n:
        n -= 1
        text[0], text = backwards[n], text + 1
    return text


cdef char* _put_value(char* text, double value) except NULL:
    # A decimal of up to 15 digits that rounds to the value is the shortest that does. Most
    # features have six places or fewer, and are spared the general search.
    cdef double size = fabs(value)
    cdef bint is_plain = size == 0 or 1e-4 <= size < 1e9
    cdef uint64_t millionths = <uint64_t>(size * MILLION + 0.5) if is_plain else 0
    cdef char* general
    cdef size_t length
    if <double>millionths / MILLION != size:
        general = PyOS_double_to_string(value, c"r", 0, Py_DTSF_ADD_DOT_0, NULL)
        length = strlen(general)
        memcpy(text, general, length)
        PyMem_Free(general)
        return text + length
    if signbit(value):
        text[0], text = c"-", text + 1
    text = _put_digits(text, millionths // MILLION, 1)
    text[0] = c"."
    text = _put_digits(text + 1, millionths % MILLION, 6)
    while (text - 1)[0] == c"0" and (text - 2)[0] != c".":
        text -= 1
    return text


def format_pairs(const int64_t[:] indices, const double[:] values):
    """Return " index:value" for each pair, joined."""
    cdef bytearray memory = bytearray(PAIR_BYTES * values.shape[0] + 1)
    cdef char* start = memory
    cdef char* text = start
    cdef Py_ssize_t k
    for k in range(min(indices.shape[0], values.shape[0])):
        text[0] = c" "
        text = _put_digits(text + 1, indices[k], 1)
        text[0] = c":"
        text = _put_value(text + 1, values[k])
    return start[: text - start].decode("ascii")
