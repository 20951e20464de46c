"""The one-to-one matching of rows to columns with the highest total, in a sparse table.

This is the Hungarian method with shortest augmenting paths. A search touches only the cells near
its row, where SciPy's sparse solver takes time for every column: 8 s for 100,000 mentions.
"""

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport INFINITY
from libc.stdint cimport int32_t

import numpy as np


cdef inline bint _is_before(Step a, Step b) noexcept:
    return a.distance < b.distance or (a.distance == b.distance and a.turn < b.turn)


@cython.final
cdef class Matcher:
    """The cells of a CSR table. Any row or column may stay unmatched.

    Each row and column has a price, which is 0 while it is unmatched. A cell's weight is at most
    the sum of its two prices, and equals it if the cell is matched: so the matching is the best.
    """

    def __init__(self, starts, columns, Py_ssize_t n_columns):
        self.starts, self.columns = starts, columns
        cdef Py_ssize_t n_rows = self.starts.shape[0] - 1
        self.cell_of_row, self.row_price = np.empty(n_rows, dtype=np.int32), np.empty(n_rows)
        self.row_of_column = np.empty(n_columns, dtype=np.int32)
        self.reached = np.empty(n_columns, dtype=np.int32)
        self.root_of_step = np.empty(n_columns, dtype=np.int32)
        self.column_price = np.empty(n_columns)
        cdef Py_ssize_t n_steps = n_columns + self.starts[n_rows] + 1
        self.memory = np.empty(n_steps * sizeof(Step), dtype=np.uint8)
        self.step_to = <Step*>&self.memory[0]
        self.heap = self.step_to + n_columns

    cdef double match(self, const double[::1] weights) except -1:
        """Fill `cell_of_row`, and return the total weight."""
        cdef Py_ssize_t k, row, cell
        cdef double total = 0
        self.weights = weights
        self.cell_of_row[:] = -1
        self.row_of_column[:] = -1
        self.root_of_step[:] = -1
        self.row_price[:] = 0
        self.column_price[:] = 0
        # Heavy rows go first, so that later ones seldom displace them.
        cdef double[::1] lightness = np.zeros(self.cell_of_row.shape[0])
        for row in range(lightness.shape[0]):
            for cell in range(self.starts[row], self.starts[row + 1]):
                lightness[row] = min(lightness[row], -weights[cell])
        cdef Py_ssize_t[::1] order = np.asarray(lightness).argsort(kind="stable")
        for k in range(order.shape[0]):
            PyErr_CheckSignals()
            self._add_row(order[k])
        for row in range(self.cell_of_row.shape[0]):
            if self.cell_of_row[row] >= 0:
                total += weights[self.cell_of_row[row]]
        return total

    cdef void _add_row(self, int32_t root) noexcept:
        """Find the cheapest way to make room for a row by Dijkstra's search, and take it."""
        cdef Py_ssize_t k, column, previous, n_reached = 0
        cdef double rise
        cdef Step step
        self.heap_size, self.last.distance = 0, INFINITY
        self._offer_steps(root, root, 0, 0)
        while self.heap_size and self.heap[0].distance < self.last.distance:
            step = self._pop()
            column = self.columns[step.cell]
            if self.step_to[column].cell == step.cell:  # no better step has been found since
                self.reached[n_reached] = column
                n_reached += 1
                self._offer_steps(root, self.row_of_column[column], step.distance, n_reached)

        step = self.last
        self.row_price[root] = -step.distance
        for k in range(n_reached):
            column = self.reached[k]
            rise = step.distance - self.step_to[column].distance
            self.column_price[column] += rise
            self.row_price[self.row_of_column[column]] -= rise

        while True:  # each row on the path takes its new cell, and frees its old column
            previous, self.cell_of_row[step.row] = self.cell_of_row[step.row], step.cell
            if step.cell >= 0:
                self.row_of_column[self.columns[step.cell]] = step.row
            if step.row == root:
                return
            step = self.step_to[self.columns[previous]]

    cdef void _offer_steps(self, int32_t root, int32_t row, double distance, int32_t turn) noexcept:
        """A step to no column, or to a free one, can end the search. The first wins a tie."""
        cdef int32_t cell, column
        cdef double slack
        cdef Step step = Step(distance + self.row_price[row], row, -1, turn)
        if step.distance < self.last.distance:
            self.last = step
        for cell in range(self.starts[row], self.starts[row + 1]):
            column = self.columns[cell]
            slack = self.row_price[row] + self.column_price[column] - self.weights[cell]
            if row != root:  # rounding must not lead back to a column that has been reached
                slack = max(slack, 0)
            step.distance, step.cell = distance + slack, cell
            if step.distance >= self.last.distance:
                continue
            if self.row_of_column[column] < 0:
                self.last = step
            elif self.root_of_step[column] != root or step.distance < self.step_to[column].distance:
                self.root_of_step[column], self.step_to[column] = root, step
                self._push(step)

    cdef void _push(self, Step step) noexcept:
        cdef Py_ssize_t at = self.heap_size
        self.heap_size += 1
        while at and _is_before(step, self.heap[(at - 1) // 2]):
            self.heap[at] = self.heap[(at - 1) // 2]
            at = (at - 1) // 2
        self.heap[at] = step

    cdef Step _pop(self) noexcept:
        self.heap_size -= 1
        cdef Step first = self.heap[0], last = self.heap[self.heap_size]
        cdef Py_ssize_t at = 0, child = 1
        while child < self.heap_size:
            if child + 1 < self.heap_size and _is_before(self.heap[child + 1], self.heap[child]):
                child += 1
            if not _is_before(self.heap[child], last):
                break
            self.heap[at] = self.heap[child]
            at, child = child, 2 * child + 1
        self.heap[at] = last
        return first


def best_matching(starts, columns, weights, n_columns):
    """Return the column of each row of a CSR table, or -1 for a row that stays unmatched."""
    cdef Matcher matcher = Matcher(starts, columns, n_columns)
    matcher.match(weights)
    return np.append(columns, np.int32(-1))[matcher.cell_of_row]
