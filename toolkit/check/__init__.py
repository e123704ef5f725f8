"""Verdicts on a student's own work: a hand calculation, an SVM's answer, or an implementation."""

from toolkit.check.implementations import function
from toolkit.check.optima import svm
from toolkit.check.paths import steps

__all__ = ["function", "steps", "svm"]
