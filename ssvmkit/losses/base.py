"""The base of every loss."""

from typing import Any

import numpy as np

from ssvmkit._utils.kernels import threads_for, weighted_sums
from ssvmkit._utils.threads import thread_count
from ssvmkit._utils.validation import LARGEST, Floats, as_floats, count_examples
from ssvmkit.losses.contract import LossContract
from ssvmkit.losses.decoder import Decoder
from ssvmkit.losses.outputs import Outputs, reject_rows


class Loss(LossContract):
    """A loss Delta(y_true, y_pred), and a way to find argmin_y sum_i alpha_i Delta(y_i, y).

    Methods take batches of outputs as `check_outputs` returns them: an array or CSR matrix with
    one output per row, or a 1-D object array. Only `paired` must be written, and then the best of
    the training outputs is predicted. To search all outputs, add one of:

    - `embed` and `decode_embedding`, if the loss is linear in a finite embedding of the truth;
    - `decode_weights`, which works from the weights themselves;
    - `refine`, which improves on the best training output.

    A loss that adds up over the parts of a structure needs only `part_costs`.

    Weights may have any sign and any sum, and may all be zero. A decoder must not change the
    arrays that it is given.

    Attributes:
        exact_decoder: Whether `decode_embedding` or `decode_weights` always finds the minimum
            (it may be a property). If not, its answer is compared with the best of the
            `default_candidates`, and the better of the two is predicted.
    """

    def __call__(self, y_true: Any, y_pred: Any) -> float:
        """Return the loss of one prediction."""
        truths = self.check_outputs([y_true], "y_true")
        return float(self.paired(truths, self.check_predictions([y_pred], "y_pred"))[0])

    def decode(
        self,
        alpha: Any,
        Y: Any,
        *,
        candidates: Any = None,
        items: Any = None,
        n_jobs: int | None = None,
    ) -> Outputs:
        """Return argmin_y sum_i alpha[r, i] Delta(Y[i], y) for each row r of `alpha`.

        Args:
            alpha: Weights of any sign, of shape (rows, len(Y)).
            Y: The training outputs.
            candidates: Search only these outputs.
            items: For a loss on orders, the items to order in each row.
            n_jobs: The number of threads; None is all cores.
        """
        n_threads = thread_count(n_jobs)
        Y = self.check_outputs(Y, "Y")
        alpha = _check_alpha(alpha, count_examples(Y))
        with threads_for(100 * count_examples(Y) ** 2, n_threads):
            decoder = Decoder(self, Y, candidates, n_threads)
        items = decoder.check_items(items, len(alpha))
        with threads_for(alpha.size * decoder.width * decoder.embedded, n_threads):
            return decoder.decode(weighted_sums(alpha, decoder.targets()), n_threads, items)


def _check_alpha(alpha: Any, n_outputs: int) -> Floats:
    alpha = np.ascontiguousarray(as_floats("alpha", alpha))
    if alpha.ndim != 2 or alpha.shape[1] != n_outputs:
        raise ValueError(
            f"alpha must have shape (rows, {n_outputs}), one column per output, got {alpha.shape}"
        )
    # One quick product shows whether there is anything to look for.
    if not np.isfinite(np.vdot(alpha, alpha)):
        reject_rows(~(abs(alpha) < LARGEST), alpha, "alpha", "be finite and below 1e100")
    return alpha
