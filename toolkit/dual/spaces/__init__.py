"""The three ways to hold K = ΦΦᵀ, behind one interface.

A space keeps the separating direction as a `primal`: the weights themselves when there are few features,
and otherwise one coefficient per row. Its main service is the Newton step on a face, which solves

    d = e + lift(δ),   δ = σ (r − scores(d) − db) on the free rows and 0 elsewhere,   Σδ = missing

for the change d in the primal, db in the offset and δ in the multipliers. As σ grows, the step puts every
free row exactly on its margin. A finite σ keeps it well defined when rows repeat or depend on each other.
"""

from typing import TypeAlias

from toolkit.dual.spaces.faces import NewtonSystem
from toolkit.dual.spaces.features import Features
from toolkit.dual.spaces.grams import LARGEST_FACE, Gram, Rows

__all__ = ["LARGEST_FACE", "Features", "Gram", "NewtonSystem", "Rows", "Space"]

Space: TypeAlias = Features | Gram | Rows
