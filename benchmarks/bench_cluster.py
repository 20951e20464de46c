"""One fit on two worker processes, against the same fit on one."""

import atexit
import functools

import numpy as np
from distributed import Client, LocalCluster

from benchmarks.harness import Match, case
from ssvmkit import StructuredSVM, cluster, problems


@functools.cache
def workers(count: int) -> Client:
    local = LocalCluster(
        n_workers=count, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
    )
    atexit.register(local.close)
    client = Client(local, set_as_default=False)
    atexit.register(client.close)
    return client


@case("cluster.fit, costly Python argmax, two workers", [200])
def two_workers(n: int) -> Match:
    class Subsets(problems.Problem):
        """Six labels with pairwise terms, searched exhaustively in plain Python."""

        def joint_feature(self, x, y, h):
            return np.append(np.outer(y, x), np.outer(y, y)[np.triu_indices(6, 1)])

        def loss(self, y_true, y, h):
            return float(np.abs(y - y_true).sum())

        def argmax(self, w, x, y_true=None):
            def value(y):
                loss = 0 if y_true is None else self.loss(y_true, y, None)
                return w @ self.joint_feature(x, y, None) + loss

            return max((np.array(bits) for bits in np.ndindex((2,) * 6)), key=value), None

    rng = np.random.default_rng(0)
    X = rng.standard_normal((n, 4))
    y = (X @ rng.standard_normal((4, 6)) + rng.standard_normal((n, 6)) > 0).astype(int)

    def on(count: int):
        client, model = workers(count), StructuredSVM(Subsets(), C=1 / n, tol=0.01)
        cluster.fit(StructuredSVM(Subsets(), tol=0.9), cluster.split(X[:4], y[:4], 2), client)
        return lambda _: cluster.fit(model, cluster.split(X, y, 2), client).objective_

    return Match(on(2), {"one worker": on(1)}, float, "objective", target=1.6)
