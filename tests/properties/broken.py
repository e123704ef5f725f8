"""Faults to plant in the real code, which the proofs and the properties must catch."""

import jax.numpy as jnp

from toolkit import criteria
from toolkit.descent import rules


def _change_update(monkeypatch, change):
    real = rules.update
    monkeypatch.setattr(rules, "update", lambda loss, a, *rest: a + change(real(loss, a, *rest) - a))


def _replace_criterion(monkeypatch, name, loss):
    monkeypatch.setattr(criteria, name, loss)


def flipped_sign(monkeypatch):
    _change_update(monkeypatch, lambda step: -step)


def no_offset_update(monkeypatch):
    _change_update(monkeypatch, lambda step: step * (jnp.arange(len(step)) > 0))


def strict_comparison(monkeypatch):
    _replace_criterion(monkeypatch, "perceptron", lambda score, b, _: jnp.where(score < b, b - score, 0.0))


def half_a_step_at_the_tie(monkeypatch):
    _replace_criterion(monkeypatch, "perceptron", lambda score, b, _: jnp.maximum(b - score, 0.0))


def no_division_by_length(monkeypatch):
    _replace_criterion(monkeypatch, "relaxation", lambda *args: criteria.squared(*args) / 2)
