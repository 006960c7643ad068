import json
import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent


class Program:
    """The built program, run as a user would run it."""

    path = os.environ.get("GRAPHLOUPE_PROGRAM", ROOT / "build/release/bin/graphloupe")

    def __call__(self, *arguments, status=0, stdin=None):
        command = [self.path, *map(str, arguments)]
        result = subprocess.run(command, input=stdin, capture_output=True, text=True, timeout=600)
        assert result.returncode == status, result.stdout[-2000:] + result.stderr[-2000:]
        return result

    def json(self, *arguments, **options):
        return json.loads(self(*arguments, "--json", **options).stdout)


@pytest.fixture(scope="session")
def graphloupe():
    return Program()


@pytest.fixture(scope="session")
def shared():
    """The folder of other people's files beside the checkout."""
    folder = ROOT.parent / "shared"
    if not (folder / "corpus").is_dir():
        pytest.skip(f"{folder} is absent")
    return folder
