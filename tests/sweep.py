"""A sweep spread over every device, which prints this process's part. `test_devices.py` runs it."""

import json
import sys

import jax
import numpy as np
from jax.sharding import NamedSharding
from jax.sharding import PartitionSpec as P

import toolkit as tk

PROCESSES, DEVICES = 2, 2
VALUES = np.geomspace(0.01, 10, 8)


def train(value):
    X, labels = tk.datasets.pair(1, 3)
    return tk.svm(X, labels, C=value).weights, tk.lms(X, labels, rate=value / 1e3, max_epochs=5).weights


if __name__ == "__main__":
    address, process = sys.argv[1:]
    jax.config.update("jax_disable_most_optimizations", True)
    jax.config.update("jax_enable_x64", True)
    jax.config.update("jax_platforms", "cpu")
    jax.config.update("jax_num_cpu_devices", DEVICES)
    jax.distributed.initialize(address, PROCESSES, int(process), coordinator_bind_address=address)
    mesh = jax.sharding.Mesh(jax.devices(), "sweep")
    sweep = jax.jit(
        jax.shard_map(jax.vmap(train), mesh=mesh, in_specs=P("sweep"), out_specs=P("sweep"), check_vma=False)
    )
    values = jax.make_array_from_callback(VALUES.shape, NamedSharding(mesh, P("sweep")), VALUES.__getitem__)
    print(json.dumps([[shard.data.tolist() for shard in part.addressable_shards] for part in sweep(values)]))
