# An oracle lists a joint feature once, entry by entry, into a sink. The sink decides what the
# entries are for, so that no solver has to store the vector.

from libc.stdint cimport int64_t

from ssvmkit._ext.rows cimport Rows
from ssvmkit._ext.simd cimport dense_add, dense_dot

cdef enum SinkMode:
    ADD  # vector += entries
    DOT  # total += vector . entries

cdef struct Sink:
    SinkMode mode
    double* vector
    double total


cdef inline void sink_entry(Sink* sink, Py_ssize_t index, double value) noexcept nogil:
    if sink.mode == ADD:
        sink.vector[index] += value
    else:
        sink.total += sink.vector[index] * value


cdef inline void sink_row(
    Sink* sink, Py_ssize_t offset, const Rows* rows, Py_ssize_t row, double scale
) noexcept nogil:
    """List scale * rows[row] as the entries from `offset` on."""
    cdef Py_ssize_t n = rows.n_columns
    cdef int64_t k
    if rows.starts != NULL:
        for k in range(rows.starts[row], rows.starts[row + 1]):
            sink_entry(
                sink,
                offset + rows.columns[k],
                scale if rows.values == NULL else scale * rows.values[k],
            )
    elif sink.mode == ADD:
        dense_add(sink.vector + offset, scale, rows.values + row * n, n)
    else:
        sink.total += scale * dense_dot(sink.vector + offset, rows.values + row * n, n)
