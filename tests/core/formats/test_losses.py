"""What a save leaves out is told, whatever the format."""

import json

import pytest

ONNX = '<ir_version: 8, opset_import: ["" : 18]>\ng (float[2] x) => (float[2] y) {\n  y = Neg(x)\nBROKEN}\n'
MINDSPORE = """# IR entry: @net
%para1_x: <Tensor[Float32], (2)>
subgraph @net() {
  %0(y) = Neg(%para1_x)
BROKEN  Return(%0)
}
"""
TORCHSCRIPT = "graph(%x : Float(2)):\n  %y : Tensor = aten::neg(%x)\nBROKEN  return (%y)\n"
MLIR = """func.func @main(%x: !torch.vtensor<[2],f32>) -> !torch.vtensor<[2],f32> {
BROKEN  return %x : !torch.vtensor<[2],f32>
}
"""
TARGETS = [(ONNX, ".onnx"), (ONNX, ".json"), (MINDSPORE, ".ir"), (MINDSPORE, ".mindir"), (TORCHSCRIPT, ".txt")]


@pytest.mark.parametrize(("dump", "extension"), TARGETS, ids=[extension for _, extension in TARGETS])
def test_unread_statements_and_other_dumps(graphloupe, tmp_path, dump, extension):
    (tmp_path / "log").write_text(dump.replace("BROKEN", "  %9 = = =\n") + dump.replace("BROKEN", ""))
    told = graphloupe("convert", tmp_path / "log", "-o", tmp_path / f"out{extension}").stderr
    assert "Statements that could not be read are left out" in told
    assert "The other dumps of the text are left out" in told


@pytest.mark.parametrize("dump", [TORCHSCRIPT, MLIR], ids=["TorchScript", "MLIR"])
def test_metadata_in_a_format_without_any(graphloupe, tmp_path, dump):
    (tmp_path / "in").write_text(dump.replace("BROKEN", ""))
    script = json.dumps({"version": 1, "edits": [{"op": "set-metadata", "key": "author", "to": "me"}]})
    told = graphloupe("edit", tmp_path / "in", "--script", "-", "-o", tmp_path / "out", stdin=script).stderr
    assert "The format has no metadata: author" in told
