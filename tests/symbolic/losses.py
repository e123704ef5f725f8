"""Losses as people write them, each with whether a correction raises every mistake's score at b = 1."""

import jax
import jax.numpy as jnp
from jax import lax, nn

from toolkit import criteria


@jax.custom_jvp
def count_with_a_slope(score):
    return jnp.where(score <= 0, 1.0, 0.0)


count_with_a_slope.defjvp(lambda primals, tangents: (count_with_a_slope(*primals), -tangents[0]))


@jax.custom_vjp
def reversed_gradient(x):
    return x


reversed_gradient.defvjp(lambda x: (x, None), lambda _, cotangent: (-cotangent,))


def huber(s, b, n):
    return jnp.where(abs(s - b) <= 2, (s - b) ** 2 / 2, 2 * abs(s - b) - 2)


LOSSES = {
    "error count": (criteria.misclassified, False),
    "perceptron": (criteria.perceptron, True),
    "squared": (criteria.squared, True),
    "relaxation": (criteria.relaxation, True),
    "least squares": (criteria.least_squares, True),
    "logistic": (criteria.logistic, True),
    "cubic": (lambda s, b, n: jnp.where(s <= b, (b - s) ** 3, 0.0), True),
    "hinge": (lambda s, b, n: jnp.maximum(0, b - s), True),
    "half a step at the tie": (lambda s, b, n: jnp.maximum(0, -s), True),
    "hinge by max of a list": (lambda s, b, n: jnp.max(jnp.array([0, b - s])), True),
    "hinge by a mask": (lambda s, b, n: (s <= b) * (b - s), True),
    "hinge by cond": (lambda s, b, n: lax.cond(s <= b, lambda: b - s, lambda: 0.0), True),
    "relu": (lambda s, b, n: nn.relu(-s), False),
    "relu with a margin": (lambda s, b, n: nn.relu(b - s) ** 2, True),
    "leaky relu": (lambda s, b, n: nn.leaky_relu(-s), True),
    "elu": (lambda s, b, n: nn.elu(-s), True),
    "strict test": (lambda s, b, n: jnp.where(s < 0, -s, 0.0), False),
    "exp": (lambda s, b, n: jnp.exp(-s), True),
    "power of two": (lambda s, b, n: 2.0**-s, True),
    "log1p": (lambda s, b, n: jnp.log1p(jnp.exp(-s)), True),
    "log sigmoid": (lambda s, b, n: -nn.log_sigmoid(s), True),
    "log of sigmoid": (lambda s, b, n: -jnp.log(nn.sigmoid(s)), True),
    "sigmoid": (lambda s, b, n: nn.sigmoid(-s), True),
    "steep sigmoid": (lambda s, b, n: nn.sigmoid(-50 * s), True),
    "savage": (lambda s, b, n: 1 / (1 + jnp.exp(s)) ** 2, True),
    "focal": (lambda s, b, n: nn.sigmoid(-s) ** 2 * nn.softplus(-s), True),
    "tanh": (lambda s, b, n: 1 - jnp.tanh(s + 2), True),
    "log cosh": (lambda s, b, n: jnp.log(jnp.cosh(s - b)), True),
    "huber": (huber, True),
    "pseudo-huber": (lambda s, b, n: jnp.sqrt(1 + (s - b) ** 2), True),
    "cauchy": (lambda s, b, n: jnp.log1p((s - b) ** 2), True),
    "abs": (lambda s, b, n: abs(s - b), True),
    "abs of the score": (lambda s, b, n: abs(s), False),
    "fractional power": (lambda s, b, n: jnp.maximum(b - s, 0) ** 1.5, True),
    "distance": (lambda s, b, n: jnp.maximum(b - s / jnp.sqrt(n), 0), True),
    "ramp": (lambda s, b, n: jnp.clip(b - s, 0, 2), False),
    "far ramp": (lambda s, b, n: jnp.clip(b - s, 0, 1e6), False),
    "capped exp": (lambda s, b, n: jnp.minimum(jnp.exp(-s), 5), False),
    "wrong sign": (lambda s, b, n: jnp.where(s <= b, s - b, 0.0), False),
    "one flat point": (lambda s, b, n: -((s + 0.375) ** 3), False),
    "narrow dead zone": (lambda s, b, n: jnp.where((s > -7.002) & (s < -7.001), 0.0, -s), False),
    "one dead score": (lambda s, b, n: jnp.where(s == -12.5, 0.0, -s), False),
    "blind to long patterns": (lambda s, b, n: jnp.where(n > 1000, 0.0, -s), False),
    "blind to short patterns": (lambda s, b, n: -s * (n - 0.25), False),
    "blind beyond its length": (lambda s, b, n: jnp.where(s < -300 * n, 0.0, -s), False),
    "gaussian": (lambda s, b, n: -jnp.exp(-((s + 3) ** 2)), False),
    "silu": (lambda s, b, n: nn.silu(s), False),
    "infinite slope at the tie": (lambda s, b, n: jnp.sqrt(-s), False),
    "NaN behind a where": (lambda s, b, n: jnp.where(s > 0, -jnp.sqrt(s), -s), False),
    "nested jit": (jax.jit(lambda s, b, n: jax.jit(jax.checkpoint(jnp.exp))(b - s)), True),
    "custom jvp": (lambda s, b, n: count_with_a_slope(s), True),
    "custom vjp": (lambda s, b, n: reversed_gradient(b - s), False),
    "stopped gradient": (lambda s, b, n: lax.stop_gradient(b - s), False),
}
