"""Rounding that adds up between two float32 models is no divergence, and a node's own error is one."""

import numpy as np
import onnx
import pytest

MODEL = """<ir_version: 8, opset_import: ["": 17]>
model (float[200] x) => (float[200] y) <float k = {%s}, float offset = {%s}, float back = {10000}> {
  [scale] scaled = %s(x, k)
  [centre] centred = Sub(scaled, offset)
  [restore] y = Add(centred, back)
}"""


@pytest.fixture
def compare(graphloupe, tmp_path):
    x = np.random.default_rng(0).normal(1e5, 1, 200).astype(np.float32)
    x[0] += 100
    # The two ways to take a tenth differ in the last place, which the subtraction leaves standing.
    assert np.abs(x * np.float32(0.1) - x / np.float32(10)).max() == 2**-10
    np.savez(tmp_path / "in.npz", x=x)
    onnx.save(onnx.parser.parse_model(MODEL % (0.1, 10000, "Mul")), tmp_path / "a.onnx")

    def run(offset, *flags, status):
        onnx.save(onnx.parser.parse_model(MODEL % (10, offset, "Div")), tmp_path / "b.onnx")
        files = [tmp_path / "a.onnx", tmp_path / "b.onnx"]
        return graphloupe("compare", *files, "--run", "--inputs", tmp_path / "in.npz", *flags, status=status).stdout

    return run


def test_carried_rounding_passes(compare):
    assert "no divergence" in compare(10000, status=0)


def test_a_given_tolerance_allows_for_nothing(compare):
    assert "first divergence, at centre" in compare(10000, "--rtol", "1e-3", status=1)


def test_an_own_error_of_the_same_size_diverges(compare):
    assert "first divergence, at centre" in compare(10000.001, status=1)
