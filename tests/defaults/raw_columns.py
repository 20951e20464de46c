"""What real tables do to clean columns. Each function takes rows, and returns new ones."""

import numpy as np


def other_units(rows, rng):
    return np.column_stack([rows[:, 0] * 1e6, rows[:, 1:]])


def tiny_units(rows, rng):
    return np.column_stack([rows[:, 0] * 1e-6, rows[:, 1:]])


def offset(rows, rng):
    return np.column_stack([rows[:, 0] + 1e9, rows[:, 1:]])


def timestamp(rows, rng):
    return np.column_stack([rows, 1.7e9 + rng.uniform(0, 3e7, len(rows))])


def heavy_tailed_count(rows, rng):
    return np.column_stack([rows, np.floor(rng.lognormal(5, 2.5, len(rows)))])


def constant(rows, rng):
    return np.column_stack([rows, np.full(len(rows), 1e7)])


def outlying_cell(rows, rng):
    rows = rows.copy()
    rows[3, 0] = 1e8
    return rows


CHANGES = [other_units, tiny_units, offset, timestamp, heavy_tailed_count, constant, outlying_cell]
