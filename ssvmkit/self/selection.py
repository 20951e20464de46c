"""The choice of gamma and lam, by leave-one-out on the decoded task loss."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ssvmkit._utils.kernels import blocks
from ssvmkit._utils.validation import Floats
from ssvmkit.losses.decoder import Decoder
from ssvmkit.self.leave_one_out import LeaveOneOut, Spectrum

# Racing: the examples in the first round, which double in each of the next; how many standard
# errors behind a setting must be to drop out; and how many of one gamma's settings go on.
FIRST_ROUND = 128
STANDARD_ERRORS = 2.5
SURVIVORS = (8, 5, 3, 2)


@dataclass(eq=False)
class Trial:
    """One setting, with the task loss and the regression error of the examples scored so far."""

    gamma: float | None
    lam: float
    ridge: float
    losses: Floats = field(default_factory=lambda: np.empty(0))
    errors: Floats = field(default_factory=lambda: np.empty(0))
    beaten_by: "Trial | None" = None


class Selection:
    """Scores settings on the first `n_scored` examples, which must be in random order.

    With `race`, a setting that has clearly fallen behind is not scored on the remaining examples.
    """

    def __init__(
        self,
        decoder: Decoder,
        weights: Floats,
        sample_weight: Floats,
        intercept: bool,
        n_scored: int,
        race: bool,
        n_threads: int,
    ) -> None:
        self.decoder, self.weights, self.intercept = decoder, weights, intercept
        self.n_scored, self.race, self.n_threads = n_scored, race, n_threads
        self.sample_weight, self.targets = sample_weight, decoder.targets()
        self.trials: list[Trial] = []
        self.finished: list[Trial] = []

    @property
    def best(self) -> Trial:
        return min(self.finished, key=lambda trial: self._standing(trial, self.n_scored))

    def run(self, spectrum: Spectrum, trials: list[Trial]) -> None:
        """Score settings that share a kernel."""
        held_out = LeaveOneOut(spectrum, self.targets, self.weights, self.intercept)
        self.trials += trials
        start, stop, round_ = 0, FIRST_ROUND if self.race else self.n_scored, 0
        while trials and start < self.n_scored:
            stop = self.n_scored if 1.5 * stop > self.n_scored else stop
            self._score(held_out, trials, start, stop)
            if stop < self.n_scored:
                trials = self._survivors(trials, stop, SURVIVORS[min(round_, len(SURVIVORS) - 1)])
            start, stop, round_ = stop, 2 * stop, round_ + 1
        self.finished += trials

    def _score(self, held_out: LeaveOneOut, trials: list[Trial], start: int, stop: int) -> None:
        width = max(self.decoder.width, len(held_out.spectrum.values))
        for block in blocks(stop - start, width):
            rows = slice(start + block.start, start + block.stop)
            examples = np.arange(rows.start, rows.stop)
            # One call decodes several settings, which shares what a decoder sets up.
            for group in blocks(len(trials), 8 * len(examples) * self.decoder.width):
                with np.errstate(all="ignore"):
                    parts = [held_out.estimates(rows, trial.ridge) for trial in trials[group]]
                estimates, errors = (np.concatenate(each) for each in zip(*parts, strict=True))
                # An indefinite kernel can make a ridge singular.
                broken = ~np.isfinite(estimates).all(axis=1)
                estimates[broken] = 0
                repeated = np.tile(examples, len(parts))
                losses = self.decoder.held_out_losses(estimates, repeated, self.n_threads)
                losses = np.where(broken, np.inf, losses)
                for index, trial in enumerate(trials[group]):
                    own = slice(index * len(examples), (index + 1) * len(examples))
                    trial.losses = np.concatenate([trial.losses, losses[own]])
                    trial.errors = np.concatenate([trial.errors, errors[own]])

    def _mean(self, values: Floats) -> float:
        weights = self.sample_weight[: len(values)]
        return float(weights @ values / weights.sum())

    def _standing(self, trial: Trial, count: int) -> tuple[float, float]:
        """Settings often tie on a discrete loss; the better regression then wins."""
        loss = float(f"{self._mean(trial.losses[:count]):.12g}")
        return loss, self._mean(trial.errors[:count])

    def _survivors(self, trials: list[Trial], count: int, most: int) -> list[Trial]:
        trials = sorted(trials, key=lambda trial: self._standing(trial, count))
        rivals = [trials[0], self.best] if self.finished else [trials[0]]
        leader = min(rivals, key=lambda trial: self._standing(trial, count))
        for place, trial in enumerate(trials):
            with np.errstate(all="ignore"):
                behind = self.sample_weight[:count] * (trial.losses - leader.losses[:count])
                clearly = behind.mean() > STANDARD_ERRORS * behind.std() / np.sqrt(count)
            if place >= most or clearly:
                trial.beaten_by = leader
        return [trial for trial in trials if trial.beaten_by is None]

    def _mean_loss(self, trial: Trial) -> float:
        """For a setting that dropped out, its rival's loss plus how far behind it was."""
        loss, rival = self._mean(trial.losses), trial.beaten_by
        if rival is None:
            return loss
        return self._mean_loss(rival) + loss - self._mean(rival.losses[: len(trial.losses)])

    def results(self) -> dict[str, Any]:
        """Return a table with a row per setting, in order of gamma and then lam."""
        trials = sorted(self.trials, key=lambda trial: (trial.gamma or 0, trial.lam))
        losses = np.array([self._mean_loss(trial) for trial in trials])
        return {
            "param_gamma": np.array([trial.gamma for trial in trials], dtype=np.float64),
            "param_lam": np.array([trial.lam for trial in trials]),
            "mean_loss": losses,
            "mean_test_score": -losses,
            "n_scored": np.array([len(trial.losses) for trial in trials]),
        }
