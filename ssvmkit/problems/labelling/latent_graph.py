"""Labelling the nodes of a graph, with hidden states."""

from collections.abc import Mapping, Sequence
from typing import Any

from ssvmkit.losses.base import Loss
from ssvmkit.problems.labelling.graph import Graph
from ssvmkit.problems.labelling.hidden_states import HiddenStates
from ssvmkit.structures.graph import MAX_SWEEPS


class LatentGraph(HiddenStates, Graph):
    """A `Graph` over hidden states, each of which belongs to one label.

    The latent value is an array with each node's state, counted from 0 within its label. CCCP
    starts from k-means clusters of each label's nodes.

    Args:
        n_states: The number of states of every label, or a dict from label to its number, in
            which a missing label has 1.
        directed: As for `Graph`.
        class_weight: As for `Graph`.
        loss: As for `Graph`.
        fit_intercept: As for `Graph`.
        max_sweeps: As for `Graph`.
    """

    def __init__(
        self,
        n_states: int | Mapping[Any, int] = 2,
        *,
        directed: bool | Sequence[bool] = True,
        class_weight: Any = None,
        loss: Loss | None = None,
        fit_intercept: bool = True,
        max_sweeps: int = MAX_SWEEPS,
    ) -> None:
        super().__init__(
            directed,
            class_weight=class_weight,
            loss=loss,
            fit_intercept=fit_intercept,
            max_sweeps=max_sweeps,
        )
        self.n_states = n_states
