"""Sequence labelling with hidden states."""

from collections.abc import Iterable, Mapping
from typing import Any

from ssvmkit.losses.base import Loss
from ssvmkit.problems.labelling.chain import Chain
from ssvmkit.problems.labelling.hidden_states import HiddenStates


class LatentChain(HiddenStates, Chain):
    """A `Chain` over hidden states, each of which belongs to one label (Morency et al., 2007).

    The states of a label can stand for its different looks, or for its phases. The latent value
    is an array with each token's state, counted from 0 within its label. CCCP starts from
    k-means clusters of each label's tokens.

    Args:
        n_states: The number of states of every label, or a dict from label to its number, in
            which a missing label has 1.
        class_weight: As for `Chain`.
        loss: As for `Chain`.
        fit_intercept: As for `Chain`.
        allowed_steps: As for `Chain`.
    """

    def __init__(
        self,
        n_states: int | Mapping[Any, int] = 2,
        *,
        class_weight: Any = None,
        loss: Loss | None = None,
        fit_intercept: bool = True,
        allowed_steps: str | Iterable[tuple[Any, Any]] | None = "auto",
    ) -> None:
        super().__init__(
            class_weight, loss=loss, fit_intercept=fit_intercept, allowed_steps=allowed_steps
        )
        self.n_states = n_states
