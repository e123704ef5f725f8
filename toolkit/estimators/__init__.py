"""The toolkit's classifiers as scikit-learn estimators."""

from toolkit.estimators.descent import CriterionClassifier, Perceptron
from toolkit.estimators.svc import SVC

__all__ = ["SVC", "CriterionClassifier", "Perceptron"]
