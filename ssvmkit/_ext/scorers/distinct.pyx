"""Finding the equal rows of a matrix. Indicator features repeat across most pairs."""

from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t
from libc.string cimport memcmp, memcpy

import numpy as np

cdef enum:
    TRIAL_ROWS = 2048  # give up if nearly all of this many first rows differ

cdef uint64_t GOLDEN = 0x9E3779B97F4A7C15ULL

# An array's bytes. Rows are compared byte by byte, so any dtype will do.
cdef struct Entries:
    const uint8_t* data
    Py_ssize_t width


cdef inline uint64_t _hash(uint64_t state, Entries entries, int64_t at, int64_t n) noexcept nogil:
    cdef const uint8_t* data = entries.data + at * entries.width
    cdef int64_t k, n_bytes = n * entries.width
    cdef uint64_t word
    if n_bytes < 8:
        for k in range(n_bytes):
            state = state * 257 + data[k]
        return state * GOLDEN
    for k in range((n_bytes + 7) // 8):
        memcpy(&word, data + min(8 * k, n_bytes - 8), 8)
        state = ((state << 23) | (state >> 41)) + word * GOLDEN
    return (state ^ (state >> 32)) * GOLDEN


cdef inline bint _equal(Entries entries, int64_t a, int64_t b, int64_t n) noexcept nogil:
    cdef Py_ssize_t width = entries.width
    return memcmp(entries.data + a * width, entries.data + b * width, n * width) == 0


def distinct_rows(values, columns, const int64_t[::1] starts):
    """Return the first row of each kind and the kind of each row, or None if few repeat.

    Row r holds the entries `starts[r]:starts[r + 1]` of the contiguous 1-D `values`, and of
    `columns` unless that is None. There must be at least one entry.
    """
    cdef const uint8_t[::1] value_bytes = values.view(np.uint8)
    cdef const uint8_t[::1] column_bytes = value_bytes
    cdef Entries value = Entries(&value_bytes[0], values.itemsize)
    cdef Entries column = Entries(&value_bytes[0], 0)
    if columns is not None:
        column_bytes = columns.view(np.uint8)
        column = Entries(&column_bytes[0], columns.itemsize)

    cdef Py_ssize_t row = 0, n_rows = starts.shape[0] - 1
    cdef int bits = int(n_rows).bit_length() + 1
    cdef int32_t[::1] table = np.zeros(<int64_t>1 << bits, dtype=np.int32)  # kind + 1, or 0
    cdef int32_t[::1] kinds = np.empty(n_rows, dtype=np.int32)
    cdef int32_t[::1] firsts = np.empty(n_rows, dtype=np.int32)
    cdef int32_t first, n_kinds = 0
    cdef int64_t at, n
    cdef uint64_t slot
    with nogil:
        for row in range(n_rows):
            if row == TRIAL_ROWS and n_kinds > 0.95 * TRIAL_ROWS:
                break
            at, n = starts[row], starts[row + 1] - starts[row]
            slot = _hash(_hash(0, value, at, n), column, at, n) >> (64 - bits)
            while table[slot]:
                first = firsts[table[slot] - 1]
                if (
                    starts[first + 1] - starts[first] == n
                    and _equal(column, at, starts[first], n)
                    and _equal(value, at, starts[first], n)
                ):
                    break
                slot = (slot + 1) & (table.shape[0] - 1)
            else:
                firsts[n_kinds] = row
                n_kinds += 1
                table[slot] = n_kinds
            kinds[row] = table[slot] - 1
    if n_kinds > 0.95 * row:
        return None
    return np.asarray(firsts[:n_kinds]), np.asarray(kinds)
