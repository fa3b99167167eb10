from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def shared():
    """The published data and reference values, which are not distributed with the project."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not (folder / "data").is_dir():
        pytest.skip("the published data are not in ../shared")
    return folder
