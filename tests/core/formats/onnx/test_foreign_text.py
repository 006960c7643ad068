"""ONNX's encodings as the onnx package writes them, which is not quite as we do."""

import numpy as np
import onnx
import pytest

MODEL = """<ir_version: 9, opset_import: ["" : 18]>
    choice (float[N] x, bool flag) => (float[N] y) <float[3] w = {0.5, -2, 3}> {
        product = Mul(x, w)
        y = If(flag) <
            then_branch = leak () => (float[N] leaked) { leaked = LeakyRelu <alpha = 0.25> (product) },
            else_branch = shift () => (float[N] shifted) {
                ten = Constant <value = float {10}> ()
                shifted = Add(product, ten)
            }>
    }"""


@pytest.mark.parametrize("encoding", ["protobuf", "textproto", "json", "onnxtxt"])
@pytest.mark.parametrize(("flag", "expected"), [("true", [1, -2, 18]), ("false", [11, 2, 28])])
@pytest.mark.filterwarnings("ignore:The onnxtxt format is experimental")
def test_an_encoding_is_recognised_and_runs(graphloupe, tmp_path, encoding, flag, expected):
    onnx.save(onnx.parser.parse_model(MODEL), tmp_path / "model", format=encoding)
    inputs = ["--input", "x=[2, 4, 6]", "--input", f"flag={flag}"]
    graphloupe("run", tmp_path / "model", *inputs, "--save", tmp_path / "out.npz")
    assert np.load(tmp_path / "out.npz")["y"].tolist() == expected
    assert graphloupe.json("info", tmp_path / "model")["diagnostics"] == []
