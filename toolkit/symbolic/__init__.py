"""The code that runs, read into sympy: its formulas, claims about it, and exact certificates."""

from toolkit.symbolic.certificates import Certificate, certify
from toolkit.symbolic.claims import Counterexample, Verdict, improves
from toolkit.symbolic.facts import Facts, describe
from toolkit.symbolic.formulas import gain, update_rule
from toolkit.symbolic.reader import lift

__all__ = [
    "Certificate",
    "Counterexample",
    "Facts",
    "Verdict",
    "certify",
    "describe",
    "gain",
    "improves",
    "lift",
    "update_rule",
]
