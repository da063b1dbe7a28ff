"""Set-up shared by the tests and the doctests."""

import os
from pathlib import Path

import matplotlib
import numpy as np
import pytest
from hypothesis import settings

import gt_backbone as gb

matplotlib.use("Agg")
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _doctest_names(doctest_namespace):
    doctest_namespace.update(gb=gb, np=np)


@pytest.fixture(scope="session")
def data_dir():
    path = Path(os.environ.get("GT_BACKBONE_DATA", Path(__file__).parent.parent / "shared" / "data"))
    if not path.is_dir():
        pytest.skip("the public networks are absent: set GT_BACKBONE_DATA to their folder")
    return path


@pytest.fixture
def save(tmp_path):
    def write(content, name="network.csv"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write
