"""Textbook procedures in exact fractions. They share no code with the toolkit."""

from fractions import Fraction

import numpy as np


def exact(value):
    return Fraction(str(value))


def patterns(X, signs, offset=1):
    rows = np.reshape(X, (len(X), -1)).tolist()
    return [np.array([Fraction(offset), *map(exact, x)], object) * int(z) for x, z in zip(rows, signs)]


def perceptron(y, score, b):
    return y * (score <= b)


def relaxation(y, score, b):
    return y * ((b - score) / (y @ y)) * (score <= b)


def lms(y, score, b):
    return y * (b - score)


def path(rule, Y, *, b=0, rate=lambda k: 1, epochs=100, batch=False, order=None):
    """The start and the weights after each correction."""
    a, k = Y[0] * 0, 0
    steps = [a]
    for _ in range(epochs):
        for group in [range(len(Y))] if batch else [[i] for i in order or range(len(Y))]:
            k += 1
            step = sum(rule(Y[i], Y[i] @ a, b) for i in group) * rate(k)
            if step.any():
                a = a + step
                steps.append(a)
    return np.array(steps, float)
