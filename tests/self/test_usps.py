import numpy as np

from ssvmkit import SELF, datasets
from ssvmkit.losses import Hellinger


def test_the_defaults_reconstruct_digits(data_folder):
    usps = datasets.fetch_usps(data_home=data_folder("usps").parent, download=False)
    images, digits = usps.train
    order = np.random.default_rng(0).permutation(len(images))
    train = np.concatenate([order[digits[order] == digit][:100] for digit in range(10)])
    test = np.setdiff1d(order, train)
    upper, lower = np.hsplit(images, 2)
    Y = lower / lower.sum(axis=1, keepdims=True)
    assert -SELF(Hellinger()).fit(upper[train], Y[train]).score(upper[test], Y[test]) < 0.26
