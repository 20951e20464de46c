"""Maximum arborescences with one child of the root, in O(n^2) (Chu and Liu 1965; Tarjan 1977).

Each group of words takes its best arc from another word. When those arcs close a cycle, it becomes
a group. The root is left until all the words are one group, so it gets exactly one child (Gabow and
Tarjan 1984). Each cycle then keeps all its arcs but the one that an arc from outside replaces.
"""

cimport cython
from libc.math cimport INFINITY
from libc.stdint cimport int32_t, int64_t

from ssvmkit._ext.argmax.search cimport Search

cdef struct Group:
    double* scores  # of the best arc from each head, less that of the arcs it would replace
    int32_t* dependents  # the word that each of those arcs enters
    int32_t head  # of the arc that the group took
    int32_t dependent
    int32_t cycle  # the group that it became part of
    bint replaced


@cython.final
cdef class TreeSearch(Search):
    """With n words, part h * (n + 1) + d is the arc from h to d. A code is each word's head."""

    def __init__(self, n_words):
        super().__init__(n_words, (n_words + 1) ** 2)
        self.scratch_bytes = 12 * self.most_parts + 2 * (self.most_chosen + 1) * (sizeof(Group) + 8)

    cdef void argmax(
        self, Py_ssize_t i, double* scores, const double* shared, int32_t* code, void* scratch
    ) noexcept nogil:
        if self.sizes[i]:
            _best_tree(self.sizes[i] + 1, scores, code, scratch)

    cdef Py_ssize_t list_parts(
        self, Py_ssize_t i, const int32_t* code, int64_t* parts
    ) noexcept nogil:
        cdef Py_ssize_t word, n_words = self.sizes[i]
        for word in range(n_words):
            parts[word] = code[word] * (n_words + 1) + word + 1
        return n_words


cdef void _best_tree(
    Py_ssize_t n, const double* arcs, int32_t* heads, void* scratch
) noexcept nogil:
    # Groups 1 to n - 1 are the words, and cycles are numbered on from there.
    cdef Group* groups = <Group*>scratch
    cdef double* scores = <double*>(groups + 2 * n)
    cdef int32_t* dependents = <int32_t*>(scores + n * n)
    cdef int32_t* owners = dependents + n * n  # the outermost group of each word
    cdef int32_t* path = owners + n  # of groups, each of which took an arc from the next
    cdef Py_ssize_t word, head, first, length = 1, n_groups = n
    for word in range(1, n):
        groups[word] = Group(scores + word * n, dependents + word * n, -1, 0, 0, False)
        owners[word] = word
        for head in range(n):
            scores[word * n + head], dependents[word * n + head] = arcs[head * n + word], word
    path[0] = 1
    while True:
        head = _take_best_arc(n, groups, path[length - 1], owners)
        if head == 0:
            break
        if groups[owners[head]].head < 0:
            path[length] = owners[head]
            length += 1
            continue
        first = length - 1
        while path[first] != owners[head]:
            first -= 1
        _contract(n, groups, path + first, length - first, n_groups, owners)
        path[first], length = n_groups, first + 1
        n_groups += 1
    _expand(groups, n_groups, heads)


cdef inline Py_ssize_t _take_best_arc(
    Py_ssize_t n, Group* groups, int32_t taker, const int32_t* owners
) noexcept nogil:
    """Return the best head among the other words, or the root if there is none."""
    cdef Group* group = groups + taker
    cdef Py_ssize_t head, best = 0
    cdef double top = -INFINITY
    for head in range(1, n):
        if owners[head] != taker and (group.scores[head] > top or best == 0):
            best, top = head, group.scores[head]
    group.head, group.dependent = best, group.dependents[best]
    return best


cdef inline void _contract(
    Py_ssize_t n, Group* groups, const int32_t* members, Py_ssize_t size, int32_t cycle,
    int32_t* owners,
) noexcept nogil:
    """Make a cycle one group, in the memory of the member whose arc is the worst."""
    cdef Group* worst = groups + members[0]
    cdef Group* member
    cdef Py_ssize_t k, head
    cdef double score, regret
    for k in range(size):
        member = groups + members[k]
        member.cycle = cycle
        if member.scores[member.head] < worst.scores[worst.head]:
            worst = member
    # Only differences count. Taking them from the worst arc keeps a huge penalty on it from
    # swamping the scores of the arcs that could replace it.
    cdef double least = worst.scores[worst.head]
    for k in range(size):
        member = groups + members[k]
        if member != worst:
            regret = member.scores[member.head] - least
            for head in range(n):
                score = member.scores[head] - regret
                if score > worst.scores[head]:
                    worst.scores[head], worst.dependents[head] = score, member.dependents[head]
    groups[cycle] = Group(worst.scores, worst.dependents, -1, 0, 0, False)
    for head in range(1, n):
        if groups[owners[head]].cycle == cycle:
            owners[head] = cycle


cdef inline void _expand(Group* groups, Py_ssize_t n_groups, int32_t* heads) noexcept nogil:
    """From the outside in, an arc replaces those of the smaller groups that it enters."""
    cdef Py_ssize_t outer, inner
    for outer in range(n_groups - 1, 0, -1):
        if not groups[outer].replaced:
            inner = groups[outer].dependent
            heads[inner - 1] = groups[outer].head
            while inner != outer:
                groups[inner].replaced = True
                inner = groups[inner].cycle
