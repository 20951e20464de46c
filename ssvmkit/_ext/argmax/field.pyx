"""The best states of a pairwise field.

Max-product folds every tree into the core, exactly. On the core's loops, sequential
tree-reweighted message passing (TRW-S; Kolmogorov 2006) proposes states and an upper bound. If
the two do not meet, local search improves the states, a whole induced forest at a time. On a
small core it also restarts from random changes to the best states so far, and on a tiny one it
tries every labelling.
"""

from libc.math cimport INFINITY, fabs, pow
from libc.stdint cimport uint32_t
from libc.string cimport memcpy, memset

from ssvmkit._ext.runtime.label_simd cimport add_best, best_label, top_label

cdef enum:
    IDLE_ROUNDS = 3  # local search ends after this many rounds in a row gain nothing
    MAX_ROUNDS = 100
    SMALL_CORE = 40
    RESTARTS = 12
    FEW_LABELLINGS = 4096
    OUTSIDE = -2  # in place of the arc to a node's parent
    ROOT = -1

cdef double ROUNDING = 1e-12
# Message passing ends when a sweep closes less than this share of the gap to its bound.
cdef double STALLED = 0.02

cdef struct Work:
    double* belief  # these three hold one number per state
    double* source
    double* zeros
    double* messages  # per link, towards the end that the sweep reaches first
    double* totals  # per node
    int32_t* trial
    int32_t* parents
    int32_t* members
    uint32_t seed  # the same for every search, so that a result depends on the scores alone


cdef Py_ssize_t field_bytes(Py_ssize_t n_nodes, Py_ssize_t n_links, Py_ssize_t n) noexcept nogil:
    return (3 + n_links + n_nodes) * n * sizeof(double) + 3 * n_nodes * sizeof(int32_t)


cdef void search_field(
    const Field* field, Py_ssize_t max_sweeps, int32_t* states, void* scratch
) noexcept nogil:
    cdef const Shape* shape = &field.shape
    cdef Work work = _divide(field, scratch)
    cdef Py_ssize_t k, node
    for k in range(shape.n_peeled):
        _fold(field, shape.peeled[k], field.scores, work.belief)
    for k in range(shape.n_core):
        node = shape.core[k]
        states[node] = top_label(field.n, field.scores + node * field.n)
    if shape.n_links > shape.n_peeled and not _pass_messages(field, &work, max_sweeps, states):
        _climb(field, &work, states)
        if pow(field.n, shape.n_core) <= FEW_LABELLINGS:
            _enumerate(field, &work, states)
        elif shape.n_core <= SMALL_CORE:
            _restart(field, &work, states)
    for k in range(shape.n_peeled - 1, -1, -1):
        _unfold(field, shape.peeled[k], field.scores, states)


cdef void spread_maxima(const Field* field, const int32_t* states, void* scratch) noexcept nogil:
    cdef const Shape* shape = &field.shape
    cdef Work work = _divide(field, scratch)
    cdef Py_ssize_t k, j, a, arc, node, n = field.n
    cdef double* own
    cdef double best
    memset(work.zeros, 0, n * sizeof(double))
    for k in range(shape.n_core):
        node = shape.core[k]
        own = field.scores + node * n
        for j in range(shape.arc_starts[node], shape.arc_starts[node + 1]):
            _add(own, _given_head(field, shape.arcs[j], states), n)
        best = own[states[node]]
        for a in range(n):
            own[a] -= best
    for k in range(shape.n_peeled - 1, -1, -1):
        arc = shape.peeled[k]
        own = field.scores + shape.tails[arc] * n
        # The parent's maxima include what this leaf gave it.
        add_best(n, own, _table(field, arc), work.zeros, work.source)
        for a in range(n):
            work.source[a] = field.scores[shape.tails[arc ^ 1] * n + a] - work.source[a]
        add_best(n, work.source, _table(field, arc ^ 1), own, work.belief)
        _copy(own, work.belief, n)


cdef inline Work _divide(const Field* field, void* scratch) noexcept nogil:
    cdef Work work
    work.belief = <double*>scratch
    work.source = work.belief + field.n
    work.zeros = work.source + field.n
    work.messages = work.zeros + field.n
    work.totals = work.messages + field.shape.n_links * field.n
    work.trial = <int32_t*>(work.totals + field.shape.n_nodes * field.n)
    work.parents = work.trial + field.shape.n_nodes
    work.members = work.parents + field.shape.n_nodes
    work.seed = 0
    return work


cdef inline Py_ssize_t _draw(Work* work, Py_ssize_t n) noexcept nogil:
    work.seed = work.seed * 1664525U + 1013904223U
    return (work.seed >> 8) % n


cdef inline const double* _table(const Field* field, Py_ssize_t arc) noexcept nogil:
    return field.tables + field.arc_tables[arc] * field.n * field.n


cdef inline const double* _given_head(
    const Field* field, Py_ssize_t arc, const int32_t* states
) noexcept nogil:
    """Return the link's score for each state of the arc's tail, with its head's state fixed."""
    return _table(field, arc ^ 1) + states[field.shape.tails[arc ^ 1]] * field.n


cdef inline double* _message(const Field* field, const Work* work, Py_ssize_t arc) noexcept nogil:
    return work.messages + ((arc >> 1) - field.shape.first_link) * field.n


cdef inline void _copy(double* target, const double* source, Py_ssize_t n) noexcept nogil:
    memcpy(target, source, n * sizeof(double))


cdef inline void _add(double* target, const double* source, Py_ssize_t n) noexcept nogil:
    cdef Py_ssize_t a
    for a in range(n):
        target[a] += source[a]


cdef inline void _fold(
    const Field* field, Py_ssize_t arc, double* scores, double* spare
) noexcept nogil:
    """Add to each state of the arc's head the best that its tail can then score."""
    cdef double* head = scores + field.shape.tails[arc ^ 1] * field.n
    add_best(field.n, scores + field.shape.tails[arc] * field.n, _table(field, arc), head, spare)
    _copy(head, spare, field.n)


cdef inline void _unfold(
    const Field* field, Py_ssize_t arc, const double* scores, int32_t* states
) noexcept nogil:
    cdef Py_ssize_t tail = field.shape.tails[arc]
    states[tail] = best_label(field.n, scores + tail * field.n, _given_head(field, arc, states), 1)


cdef bint _pass_messages(
    const Field* field, Work* work, Py_ssize_t max_sweeps, int32_t* states
) noexcept nogil:
    """Keep the best states that TRW-S proposes. Return whether its bound proves them best."""
    cdef double value, bound, previous = INFINITY, best = -INFINITY
    memset(work.zeros, 0, (1 + field.shape.n_links) * field.n * sizeof(double))  # and messages
    for _ in range(max_sweeps):
        _sweep(field, work, False)
        bound = _sweep(field, work, True)
        value = _propose(field, work)
        if value > best:
            best = value
            _keep_trial(&field.shape, work, states)
        if bound - best <= ROUNDING * fabs(bound):
            return True
        if not previous - bound > STALLED * (bound - best):
            break
        previous = bound
    return False


cdef inline void _keep_trial(const Shape* shape, const Work* work, int32_t* states) noexcept nogil:
    cdef Py_ssize_t k
    for k in range(shape.n_core):
        states[shape.core[k]] = work.trial[shape.core[k]]


cdef double _sweep(const Field* field, Work* work, bint backwards) noexcept nogil:
    """Send each node's messages onwards. Return the upper bound that they give."""
    cdef const Shape* shape = &field.shape
    cdef Py_ssize_t k, j, a, node, first, end, n_onwards, n = field.n
    cdef double share, bound = 0
    cdef double* message
    for k in range(shape.n_core):
        node = shape.core[shape.n_core - 1 - k if backwards else k]
        first, end, n_onwards = shape.arc_starts[node], shape.arc_starts[node + 1], 0
        _copy(work.belief, field.scores + node * n, n)
        for j in range(first, end):
            _add(work.belief, _message(field, work, shape.arcs[j]), n)
            n_onwards += shape.arcs[j] & 1 == backwards
        bound += _lower_to_zero(work.belief, n)
        share = 1.0 / max(n_onwards, end - first - n_onwards, 1)
        for j in range(first, end):
            if shape.arcs[j] & 1 == backwards:
                message = _message(field, work, shape.arcs[j])
                for a in range(n):
                    work.source[a] = share * work.belief[a] - message[a]
                add_best(n, work.source, _table(field, shape.arcs[j]), work.zeros, message)
                bound += _lower_to_zero(message, n)
    return bound


cdef inline double _lower_to_zero(double* scores, Py_ssize_t n) noexcept nogil:
    """Subtract the largest score from all of them, and return it."""
    cdef Py_ssize_t a
    cdef double top = scores[0]
    for a in range(1, n):
        top = max(top, scores[a])
    for a in range(n):
        scores[a] -= top
    return top


cdef double _propose(const Field* field, Work* work) noexcept nogil:
    """Choose states in order, from earlier states and later messages. Return their score."""
    cdef const Shape* shape = &field.shape
    cdef Py_ssize_t k, j, arc, node, n = field.n
    cdef double value = 0
    for k in range(shape.n_core):
        node = shape.core[k]
        _copy(work.belief, field.scores + node * n, n)
        _copy(work.source, work.zeros, n)
        for j in range(shape.arc_starts[node], shape.arc_starts[node + 1]):
            arc = shape.arcs[j]
            if arc & 1:
                _add(work.belief, _given_head(field, arc, work.trial), n)
            else:
                _add(work.source, _message(field, work, arc), n)
        work.trial[node] = best_label(n, work.belief, work.source, 1)
        value += work.belief[work.trial[node]]
    return value


cdef void _climb(const Field* field, Work* work, int32_t* states) noexcept nogil:
    cdef int turn, idle = 0
    cdef double gain
    for turn in range(MAX_ROUNDS):
        gain = _improve_forest(field, work, _draw(work, field.shape.n_core), turn & 1, states)
        gain += _improve_nodes(field, work, states)
        idle = 0 if gain > 0 else idle + 1
        if idle == IDLE_ROUNDS:
            return


cdef void _restart(const Field* field, Work* work, int32_t* states) noexcept nogil:
    cdef Py_ssize_t k, node
    cdef double value, best = _value(field, states)
    for _ in range(RESTARTS):
        for k in range(field.shape.n_core):
            node = field.shape.core[k]
            work.trial[node] = _draw(work, field.n) if _draw(work, 3) else states[node]
        _climb(field, work, work.trial)
        value = _value(field, work.trial)
        if value > best:
            best = value
            _keep_trial(&field.shape, work, states)


cdef void _enumerate(const Field* field, Work* work, int32_t* states) noexcept nogil:
    cdef const Shape* shape = &field.shape
    cdef Py_ssize_t k, digits, labelling
    cdef double value, best = _value(field, states)
    for labelling in range(<Py_ssize_t>pow(field.n, shape.n_core)):
        digits = labelling
        for k in range(shape.n_core):
            work.trial[shape.core[k]], digits = digits % field.n, digits // field.n
        value = _value(field, work.trial)
        if value > best:
            best = value
            _keep_trial(shape, work, states)


cdef double _value(const Field* field, const int32_t* states) noexcept nogil:
    cdef const Shape* shape = &field.shape
    cdef Py_ssize_t k, j, node
    cdef double value = 0
    for k in range(shape.n_core):
        node = shape.core[k]
        value += field.scores[node * field.n + states[node]]
        for j in range(shape.arc_starts[node], shape.arc_starts[node + 1]):
            if shape.arcs[j] & 1:
                value += _given_head(field, shape.arcs[j], states)[states[node]]
    return value


cdef double _improve_nodes(const Field* field, Work* work, int32_t* states) noexcept nogil:
    """Give each node in turn its best state. Return the gain."""
    cdef const Shape* shape = &field.shape
    cdef Py_ssize_t k, j, node, best
    cdef double gain = 0
    for k in range(shape.n_core):
        node = shape.core[k]
        _copy(work.belief, field.scores + node * field.n, field.n)
        for j in range(shape.arc_starts[node], shape.arc_starts[node + 1]):
            _add(work.belief, _given_head(field, shape.arcs[j], states), field.n)
        best = top_label(field.n, work.belief)
        if work.belief[best] > work.belief[states[node]]:
            gain += work.belief[best] - work.belief[states[node]]
            states[node] = best
    return gain


cdef double _improve_forest(
    const Field* field, Work* work, Py_ssize_t start, bint backwards, int32_t* states
) noexcept nogil:
    """Give a forest its best states while the other nodes keep theirs. Return the gain."""
    cdef const Shape* shape = &field.shape
    cdef Py_ssize_t k, j, arc, node, n = field.n, size = _grow_forest(shape, work, start, backwards)
    cdef double before = 0, after = 0
    cdef double* total
    for k in range(size):
        node = work.members[k]
        total = work.totals + node * n
        _copy(total, field.scores + node * n, n)
        for j in range(shape.arc_starts[node], shape.arc_starts[node + 1]):
            arc = shape.arcs[j]
            if work.parents[shape.tails[arc ^ 1]] == OUTSIDE:
                _add(total, _given_head(field, arc, states), n)
        before += total[states[node]]
        if work.parents[node] != ROOT:
            before += _given_head(field, work.parents[node], states)[states[node]]
    for k in range(size - 1, -1, -1):
        if work.parents[work.members[k]] != ROOT:
            _fold(field, work.parents[work.members[k]], work.totals, work.belief)
    for k in range(size):
        node = work.members[k]
        if work.parents[node] == ROOT:
            states[node] = top_label(n, work.totals + node * n)
            after += work.totals[node * n + states[node]]
        else:
            _unfold(field, work.parents[node], work.totals, states)
    return after - before if after - before > ROUNDING * fabs(after) else 0


cdef Py_ssize_t _grow_forest(
    const Shape* shape, Work* work, Py_ssize_t start, bint backwards
) noexcept nogil:
    """Go round the core, taking each node that touches at most one member. Return how many."""
    cdef Py_ssize_t k, j, node, parent, touched, size = 0
    for k in range(shape.n_core):
        work.parents[shape.core[k]] = OUTSIDE
    for k in range(shape.n_core):
        node = shape.core[(start + (shape.n_core - k if backwards else k)) % shape.n_core]
        parent, touched = ROOT, 0
        for j in range(shape.arc_starts[node], shape.arc_starts[node + 1]):
            if work.parents[shape.tails[shape.arcs[j] ^ 1]] != OUTSIDE:
                parent = shape.arcs[j]
                touched += 1
        if touched <= 1:
            work.parents[node], work.members[size] = parent, node
            size += 1
    return size
