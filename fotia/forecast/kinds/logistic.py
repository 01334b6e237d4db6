"""A logistic regression, stored as JSON."""

import json
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Regression:
    """log-odds = intercept + the sum of coefficient * (value - centre), in the features' own units."""

    intercept: float
    coefficients: np.ndarray
    centres: np.ndarray

    @classmethod
    def read(cls, content: bytes, channels: int) -> "Regression":
        stored = json.loads(content)
        coefficients = np.array(stored["coefficients"], float).reshape(channels)
        centres = np.array(stored["centres"], float).reshape(channels)
        return cls(float(stored["intercept"]), coefficients, centres)

    def to_bytes(self) -> bytes:
        stored = {"intercept": self.intercept, "coefficients": [*self.coefficients], "centres": [*self.centres]}
        return json.dumps(stored, indent=2).encode()

    def log_odds(self, columns: np.ndarray) -> np.ndarray:
        return self.intercept + self.contributions(columns, np.zeros(len(columns), int))[0]

    def contributions(self, columns: np.ndarray, groups: np.ndarray) -> np.ndarray:
        totals = np.zeros((groups.max() + 1, columns.shape[1]))
        for group, column, coefficient, centre in zip(groups, columns, self.coefficients, self.centres, strict=True):
            totals[group] += coefficient * (column - centre)
        return totals
