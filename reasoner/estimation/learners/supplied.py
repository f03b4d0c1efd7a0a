"""A classifier or a regressor from scikit-learn, cross-fitted."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from reasoner.data.arrays import Array
from reasoner.errors import ReasonerError
from reasoner.estimation.learners.basis import At
from reasoner.estimation.learners.regression import Features, Training
from reasoner.estimation.rows import Rows

_FOLDS = 5


class Supplied:
    def __init__(
        self, pair: tuple[Any, Any], features: Features, data: Training, rows: Rows, seed: int
    ) -> None:
        self.binary = data.binary
        self.features, self.seed = features, seed
        self.learner = pair[0] if self.binary else pair[1]
        # Each row's share in each fold. To hold out all whom it counts would hide their outcome.
        if rows.folds is None:
            dealt = np.random.default_rng(seed).multinomial(
                rows.people.astype(int), [1 / _FOLDS] * _FOLDS
            )
            self.shares = dealt.T / rows.people
        else:
            self.shares = np.arange(_FOLDS)[:, None] == rows.folds % _FOLDS
        # A chance or a weight must stay one.
        ends = data.target.min(), data.target.max()
        self.ends = (-np.inf, np.inf) if data.link == "linear" else ends
        others = (replace(data, weight=data.weight * (1 - own[data.places])) for own in self.shares)
        self.models = [self._fit(o.take(o.weight != 0) if o.weight.any() else data) for o in others]

    def _fit(self, data: Training) -> Any:
        if not np.ptp(data.target):
            return float(data.target[0])
        design, target, options = self.features({}, data.places), data.target, {}
        try:
            model = last = clone(self.learner)
            unset = [k for k, v in model.get_params().items() if "random_state" in k and v is None]
            model.set_params(**dict.fromkeys(unset, self.seed))
            option = "sample_weight"
            while isinstance(last, Pipeline):
                option, last = option[:-13] + f"{last.steps[-1][0]}__sample_weight", last[-1]
            if np.ptp(data.weight) and has_fit_parameter(last, "sample_weight"):
                options[option] = data.weight / data.weight.mean()
            elif np.ptp(data.weight):
                shares = data.weight / data.weight.sum()
                drawn = np.random.default_rng(self.seed).choice(len(shares), len(shares), p=shares)
                design, target = design[drawn], target[drawn]
            return model.fit(design, target.astype(int) if self.binary else target, **options)
        except (ValueError, TypeError) as error:
            raise ReasonerError(f"the learner {self.learner!r} failed: {error}") from error

    def predict(self, at: At) -> Array:
        means = np.zeros(self.shares.shape[1])
        for share, model in zip(self.shares, self.models, strict=True):
            if isinstance(model, float):
                means += share * model
            elif len(places := np.flatnonzero(share)):
                design = self.features(at, places)
                chances = self.binary and model.predict_proba(design)[:, model.classes_ == 1]
                own = np.sum(chances, axis=1) if self.binary else model.predict(design)
                means[places] += share[places] * own
        return np.asarray(means.clip(*self.ends))
