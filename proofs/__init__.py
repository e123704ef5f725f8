"""Theorems about the code that runs, one per file. `python -m proofs` checks them all."""

NAMES = (
    "textbook_rules",
    "perceptron_gain",
    "own_error",
    "novikoff",
    "relaxation_step",
    "lms_step",
    "svm_dual",
    "ho_kashyap",
    "safe_rate",
    "pair_step",
)
