"""The lines of SVMlight files: `grade qid:query index:value ... # comment`."""

cimport cython
from cpython.conversion cimport PyOS_string_to_double
from libc.math cimport isfinite, isinf
from libc.stdint cimport INT32_MAX, int32_t, int64_t
from libc.string cimport memchr, memcmp

import numpy as np

# Up to 15 digits and these powers of ten are exact in a double, so one division rounds rightly.
cdef int EXACT_DIGITS = 15
cdef double[16] POWERS_OF_TEN = [10**k for k in range(16)]
cdef int LONGEST_QID = 100

NO_QID = (
    "expected a grade and then 'qid:' with an integer on every line, or else no qid on any, and "
    "the queries' sizes in a file with '.query' or '.group' added to this name"
)
BAD_FEATURES = "expected features as 'index:value' with rising indices"


cdef inline bint _is_digit(char c) noexcept:
    return c'0' <= c <= c'9'


cdef inline bint _is_space(char c) noexcept:
    return c == c' ' or c == c'\t'


cdef inline bint _ends_data(char c) noexcept:
    return c == c'\n' or c == c'#'


cdef inline bint _ends_word(char c) noexcept:
    return _is_space(c) or _ends_data(c)


cdef inline const char* _skip_spaces(const char* at) noexcept:
    while _is_space(at[0]):
        at += 1
    return at


cdef inline const char* _read_number(const char* first, double* value) noexcept:
    """Read a word as a number. Return its end, or NULL if it is no number."""
    cdef const char* at = first + (first[0] == c'-')
    cdef int64_t digits = 0
    cdef int n_digits = 0, point = -1
    while n_digits < EXACT_DIGITS:
        if _is_digit(at[0]):
            digits, n_digits = 10 * digits + (at[0] - c'0'), n_digits + 1
        elif at[0] == c'.' and point < 0:
            point = n_digits
        else:
            break
        at += 1
    if n_digits and _ends_word(at[0]):
        value[0] = digits / POWERS_OF_TEN[n_digits - point if point >= 0 else 0]
        if first[0] == c'-':
            value[0] = -value[0]
        return at
    try:
        value[0] = PyOS_string_to_double(first, <char**>&at, NULL)
    except ValueError:
        return NULL
    return at if _ends_word(at[0]) else NULL


@cython.final
cdef class Lines:
    """Whole lines of UTF-8, each ending in a line feed, and the documents that `parse` finds.

    The features are the `values`, `columns` and `starts` of a CSR matrix.
    """

    cdef readonly Py_ssize_t n_documents
    cdef readonly Py_ssize_t line  # how many have been parsed: after an error, the faulty one
    cdef readonly object grades, values, columns, starts
    cdef readonly list qids, comments
    cdef bytes text
    cdef int first_index
    cdef double limit
    cdef const char* last_qid
    cdef Py_ssize_t last_qid_length

    def __init__(self, bytes text, int first_index, double limit):
        """The first column has the index `first_index`, and there are at most `limit`."""
        self.text, self.first_index, self.limit = text, first_index, limit
        self.qids, self.comments = [], []

    def parse(self, bint has_qids):
        cdef Py_ssize_t n = 0, n_lines = self.text.count(b"\n")
        cdef Py_ssize_t most_pairs = len(self.text) // 4 + 1  # as in " 1:1"
        if most_pairs > INT32_MAX:
            raise ValueError("the line is too long")
        cdef double[::1] grades = np.empty(n_lines), values = np.empty(most_pairs)
        cdef int32_t[::1] columns = np.empty(most_pairs, dtype=np.int32)
        cdef int32_t[::1] starts = np.zeros(n_lines + 1, dtype=np.int32)
        cdef const char* at = self.text
        cdef const char* end = at + len(self.text)
        cdef const char* line_end
        while self.line < n_lines:
            line_end, at = <const char*>memchr(at, c'\n', end - at), _skip_spaces(at)
            if not _ends_data(at[0]):
                at = _read_number(at, &grades[self.n_documents])
                if at == NULL or isinf(grades[self.n_documents]):
                    raise ValueError("a grade must be a finite number")
                at = self._read_qid(_skip_spaces(at), has_qids)
                n += self._read_pairs(&at, &columns[n], &values[n])
                comment = at[1 : line_end - at].decode("utf-8", "replace") if at < line_end else ""
                self.comments.append(comment.strip())
                self.n_documents += 1
                starts[self.n_documents] = n
            at = line_end + 1
            self.line += 1
        self.text = None  # a long file's blocks would hold all of it
        self.grades = np.array(grades[: self.n_documents])
        self.starts = np.array(starts[: self.n_documents + 1])
        self.values, self.columns = np.array(values[:n]), np.array(columns[:n])

    cdef const char* _read_qid(self, const char* at, bint has_qids) except NULL:
        cdef bint is_qid = (
            at[0] | 32 == c'q' and at[1] | 32 == c'i' and at[2] | 32 == c'd' and at[3] == c':'
        )
        if is_qid != has_qids:
            raise ValueError(NO_QID)
        if not has_qids:
            return at
        cdef const char* first = at + 4
        at = first + (first[0] == c'-' or first[0] == c'+')
        while _is_digit(at[0]):
            at += 1
        cdef Py_ssize_t length = at - first
        if not _is_digit((at - 1)[0]) or not _ends_word(at[0]) or length > LONGEST_QID:
            raise ValueError(NO_QID)
        if length == self.last_qid_length and not memcmp(first, self.last_qid, length):
            self.qids.append(self.qids[len(self.qids) - 1])
        else:
            self.qids.append(int(first[:length]))
            self.last_qid, self.last_qid_length = first, length
        return at

    cdef Py_ssize_t _read_pairs(
        self, const char** cursor, int32_t* columns, double* values
    ) except -1:
        """Read a line's features, move past them, and return how many they are."""
        cdef const char* at = _skip_spaces(cursor[0])
        cdef const char* first
        cdef int64_t index, previous = -1
        cdef Py_ssize_t n = 0
        while not _ends_data(at[0]):
            first, index = at, 0
            while _is_digit(at[0]) and index < INT32_MAX:
                index = 10 * index + (at[0] - c'0')
                at += 1
            if index >= INT32_MAX:
                raise ValueError("an index is too large")
            if at == first or at[0] != c':' or index <= previous:
                raise ValueError(BAD_FEATURES + ", and no second qid" * (first[0] == c'q'))
            if index < self.first_index:
                raise ValueError("it has index 0. If the indices start there, pass zero_based=True")
            if index - self.first_index >= self.limit:
                raise ValueError(f"index {index} is beyond n_features={self.limit:.0f}")
            at = _read_number(at + 1, &values[n])
            if at == NULL:
                raise ValueError(BAD_FEATURES)
            if not isfinite(values[n]):
                raise ValueError(f"the value at index {index} is NaN or infinity")
            columns[n], previous, at = index - self.first_index, index, _skip_spaces(at)
            n += 1
        cursor[0] = at
        return n
