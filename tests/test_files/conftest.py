import pytest

import toolkit as tk


@pytest.fixture
def read(tmp_path):
    def read(text, name="data.csv", **options):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return tk.read(tmp_path / name, **options)

    return read
