"""What the packages hold besides the program."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnxruntime
import pytest

ROOT = Path(__file__).resolve().parents[2]
SYSTEM_ONLY = {"PATH": os.defpath}


@pytest.fixture(params=["archive", "installed"])
def prefix(request):
    return request.getfixturevalue(request.param)


def test_nothing_leads_back_to_the_build(prefix):
    paths = ["-e", f"{ROOT}/build/", "-e", f"{sys.prefix}/"]
    assert subprocess.run(["grep", "-rlF", *paths, prefix], capture_output=True, text=True).stdout == ""
    assert all(path.resolve(strict=True).is_relative_to(prefix) for path in prefix.rglob("*"))
    assert list(prefix.rglob("*python*")) == [prefix / "share/doc/graphloupe/docs/python.md"]
    assert not [*prefix.rglob("*.py"), *prefix.rglob("*.a")]


def test_libraries_stay_out_of_the_way_of_other_programs(prefix):
    assert os.listdir(prefix / "bin") == ["graphloupe"]
    assert sorted(os.listdir(prefix / "lib")) == ["cmake", "graphloupe"]


def test_licences(prefix):
    folder = prefix / "share/doc/graphloupe/third-party"
    for name in ("qt6-main", "graphviz", "libtorch", "onnxruntime-cpp", "libonnx", "font-ttf-ubuntu", "nlohmann_json"):
        assert f"\n{name} " in (folder / "README").read_text()
        assert any(path.is_file() for path in (folder / name).rglob("*"))


def test_desktop_files_pass_their_validators(prefix):
    subprocess.run(["desktop-file-validate", prefix / "share/applications/graphloupe.desktop"], check=True)
    (metainfo,) = (prefix / "share/metainfo").iterdir()
    report = subprocess.run(["appstreamcli", "validate", "--no-net", metainfo], capture_output=True, text=True)
    # The project has no home page to name.
    assert not [line for line in report.stdout.splitlines() if line[:2] in ("E:", "W:") and "homepage" not in line]


def test_man_finds_the_page(prefix):
    variables = {"PATH": f"{prefix}/bin:{os.defpath}", "MANWIDTH": "100"}
    page = subprocess.run(["man", "--warnings", "graphloupe"], env=variables, capture_output=True, text=True)
    assert page.stderr == ""
    assert "--break-on nan|inf" in page.stdout


def test_the_example_builds_with_the_systems_compiler_and_fixes_a_model(prefix, tmp_path):
    examples = prefix / "share/graphloupe/examples"
    for command in (
        ["cmake", "-S", examples / "library", "-B", ".", f"-DCMAKE_PREFIX_PATH={prefix}"],
        ["cmake", "--build", "."],
    ):
        subprocess.run(command, cwd=tmp_path, env=SYSTEM_ONLY, check=True)
    command = ["./fix_nan", examples / "keyword_spotter.onnx", "repaired.onnx"]
    result = subprocess.run(command, cwd=tmp_path, env={}, capture_output=True, text=True, check=True)
    assert result.stderr == ""
    # Four frames of padding, each 24 wide.
    assert result.stdout.splitlines()[-2:] == ["/frontend/Pad: 0 NaN", "/attention/LayerNormalization: 96 NaN"]
    session = onnxruntime.InferenceSession(tmp_path / "repaired.onnx")
    assert session.run(None, {"spectrogram": np.ones((1, 12, 20), np.float32)})[0].sum() == pytest.approx(1)


def test_the_headers_need_nothing_that_is_not_installed(prefix):
    include = prefix / "include/graphloupe"
    source = "".join(f"#include <{header.relative_to(include)}>\n" for header in (include / "core").rglob("*.h"))
    command = ["c++", "-std=c++20", "-fsyntax-only", "-I", include, "-x", "c++", "-"]
    subprocess.run(command, input=source, text=True, env=SYSTEM_ONLY, check=True)
