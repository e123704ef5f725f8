"""Most of the suite's time is compiling, so what the tests themselves `jit` or run eagerly is not optimised.

Ordinary calls and subprocesses are compiled as they are for users, and so is `optimised_jit`.
"""

from functools import partial

import jax
import pytest

from toolkit.runtime import xla_cpu

QUICK = "--xla_backend_optimization_level=0 --xla_llvm_disable_expensive_passes=true"
DEFAULTS = {"xla_backend_optimization_level": 3, "xla_llvm_disable_expensive_passes": False}
if jax.__version_info__ < (0, 11):
    QUICK += " --xla_cpu_use_fusion_emitters=false"
    DEFAULTS["xla_cpu_use_fusion_emitters"] = True

optimised_jit = partial(jax.jit, compiler_options=DEFAULTS)
"""For tests of a traced call's rounding."""


def optimise_only_ordinary_calls():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XLA_FLAGS", QUICK, prepend=" ")
        jax.devices()  # XLA reads its flags once, as it starts
    options = xla_cpu.compiler_options
    xla_cpu.compiler_options = lambda solver: DEFAULTS | options(solver)
