import os
import tempfile
from pathlib import Path

import pytest


@pytest.fixture(autouse=True)
def program_on_path_and_no_file_left(graphloupe, tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("temporary")
    monkeypatch.setenv("PATH", str(Path(graphloupe.path).parent), prepend=os.pathsep)
    monkeypatch.setenv("TMPDIR", str(folder))
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    yield folder
    assert list(folder.glob("*graphloupe*")) == []
