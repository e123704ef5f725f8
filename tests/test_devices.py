import json
import socket
import subprocess
import sys

import numpy as np
import pytest

from tests import sweep


@pytest.mark.parametrize(("processes", "devices"), [(1, 4), (2, 2)])
def test_a_sharded_sweep_equals_plain_calls(processes, devices):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    command = [sys.executable, sweep.__file__, str(devices)]
    workers = [
        subprocess.Popen(command + [address, str(index)] * (processes > 1), stdout=subprocess.PIPE, text=True)
        for index in range(processes)
    ]
    try:
        shards = [json.loads(worker.communicate(timeout=300)[0].splitlines()[-1]) for worker in workers]
    finally:
        for worker in workers:
            worker.kill()
    assert np.shape(shards) == (processes, 2, devices, 2, 2)
    together = np.concatenate(shards, axis=1).reshape(2, 8, 2).swapaxes(0, 1)
    np.testing.assert_allclose(together, [sweep.train(value) for value in sweep.VALUES], rtol=1e-9)
