"""pip installs the package from a wheel and from a git URL, without a network, and it works away from the checkout."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).resolve().parents[2]
PIP = [sys.executable, "-m", "pip", "--isolated", "--no-cache-dir", "--disable-pip-version-check"]
OFFLINE = ["--no-index", "--no-build-isolation", "--no-deps"]
USE = """
import importlib.metadata, importlib.resources, sys
import numpy as np, graphloupe

assert graphloupe.run("model.onnxtxt", (np.float32([-1, 2]),))["y"].tolist() == [0, 2]
assert graphloupe.compare("model.onnxtxt", graphloupe.simplify("model.onnxtxt", "out.onnx"))
assert "Relu" in graphloupe.render("out.onnx").svg
assert (importlib.resources.files("graphloupe") / "py.typed").is_file()
assert importlib.metadata.requires("graphloupe") == ["numpy"]
print(importlib.metadata.version("graphloupe"))
"""


def command(*words, **options):
    result = subprocess.run(words, capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def from_wheel(source):
    command(*PIP, "wheel", *OFFLINE, "--wheel-dir", source.parent, source / "packaging/python")
    (wheel,) = source.parent.glob("graphloupe-*-py3-none-any.whl")
    return wheel


def from_git(source):
    for words in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "--message", "Add the package"]):
        command("git", "-C", source, "-c", "user.name=Test", "-c", "user.email=test@example.invalid", *words)
    return f"graphloupe @ git+{source.as_uri()}#subdirectory=packaging/python"


@pytest.mark.parametrize("requirement", [from_wheel, from_git])
def test_installed_package(requirement, tmp_path):
    source, site, work = tmp_path / "source", tmp_path / "site", tmp_path / "work"
    shutil.copytree(ROOT / "packaging/python", source / "packaging/python", symlinks=True)
    shutil.copy(ROOT / "LICENSE", source)
    command(*PIP, "install", *OFFLINE, "--target", site, requirement(source))
    shutil.rmtree(source)
    assert [path.read_text() for path in site.rglob("LICENSE")] == [(ROOT / "LICENSE").read_text()]

    # With -S, Python sees only this folder: the package and NumPy.
    (site / "numpy").symlink_to(Path(np.__file__).parent)
    work.mkdir()
    (work / "model.onnxtxt").write_text(
        '<ir_version: 8, opset_import: ["": 17]> g (float[2] x) => (float[2] y) { y = Relu(x) }'
    )
    version = command(sys.executable, "-S", "-c", USE, cwd=work, env=os.environ | {"PYTHONPATH": str(site)})
    assert re.findall(r"[\d.]+", command("graphloupe", "--version")) == version.split()
