"""The window's command line."""

import struct
from pathlib import Path

import pytest

EXAMPLE = Path(__file__).resolve().parents[3] / "resources/examples/keyword_spotter.onnx"


@pytest.fixture(autouse=True)
def no_display(monkeypatch, tmp_path):
    monkeypatch.setenv("QT_QPA_PLATFORM", "offscreen")
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))


def test_themes_give_different_pictures_and_leave_no_settings(graphloupe, tmp_path):
    pictures = []
    for theme in ("light", "dark"):
        graphloupe(EXAMPLE, "--screenshot", tmp_path / "out.png", "--theme", theme, "--expand-all", "--memory", "1G")
        pictures.append((tmp_path / "out.png").read_bytes())
    assert struct.unpack(">II", pictures[0][16:24]) == (1600, 1000)
    assert pictures[0] != pictures[1]
    assert not (tmp_path / "config").exists()


def test_standard_input(graphloupe, tmp_path):
    text = "graph(%x : Tensor):\n  %y : Tensor = aten::relu(%x)\n  return (%y)\n"
    graphloupe("-", "--screenshot", tmp_path / "out.png", stdin=text)
    assert (tmp_path / "out.png").exists()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["absent.onnx"], "absent.onnx"),
        ([EXAMPLE, "--entry", "nowhere"], "nowhere"),
        ([EXAMPLE, "--theme", "sepia"], "sepia"),
        ([EXAMPLE, "--dump", "0"], "--dump"),
    ],
)
def test_unusable_arguments(graphloupe, tmp_path, arguments, cause):
    assert cause in graphloupe(*arguments, "--screenshot", tmp_path / "out.png", status=2).stderr
    assert not (tmp_path / "out.png").exists()
