"""In every format, an edit is either in the saved file or named as a loss."""

import pytest
import torch
from support.saved_models import edit

DUMPS = {
    "in.txt": "graph(%x : Float(2, 4)):\n  %y : Float(2, 4) = aten::neg(%x)\n  return (%y)\n",
    "in.mlir": """func.func @main(%x: !torch.vtensor<[2,4],f32>) -> !torch.vtensor<[2,4],f32> {
  %y = torch.aten.neg %x : !torch.vtensor<[2,4],f32> -> !torch.vtensor<[2,4],f32>
  return %y : !torch.vtensor<[2,4],f32>
}
""",
    "in.ir": """# IR entry: @net
%para1_x: <Tensor[Float32], (2, 4)>
subgraph @net() {
  %0(y) = Neg(%para1_x)
      : (<Tensor[Float32], (2, 4)>) -> (<Tensor[Float32], (2, 4)>)
  Return(%0)
}
""",
}


@pytest.fixture(scope="module", params=[*DUMPS, "in.mindir", "in.pt"])
def source(request, graphloupe, tmp_path_factory):
    path = tmp_path_factory.mktemp("source") / request.param
    if path.suffix == ".pt":
        torch.jit.trace(torch.nn.Tanh(), torch.ones(2, 4)).save(path)
    elif path.suffix == ".mindir":
        graphloupe("convert", "-", "-o", path, stdin=DUMPS["in.ir"])
    else:
        path.write_text(DUMPS[path.name])
    info = graphloupe.json("info", path)
    return path, info["inputs"][0]["name"], info["outputs"][0]["name"]


@pytest.mark.parametrize(
    ("change", "side", "key"),
    [
        ({"op": "set-shape", "to": ["batch", 4]}, "inputs", "shape"),
        ({"op": "set-shape", "to": [3, 4]}, "inputs", "shape"),
        ({"op": "set-dtype", "to": "float16"}, "outputs", "dtype"),
        ({"op": "rename", "to": "renamed"}, "inputs", "name"),
        ({"op": "rename", "to": "renamed"}, "outputs", "name"),
    ],
    ids=["named size", "size", "dtype", "input's name", "result's name"],
)
def test_an_edit_of_a_value(graphloupe, tmp_path, source, change, side, key):
    path, first_input, first_output = source
    out = tmp_path / path.name
    told = edit(graphloupe, path, out, change | {"value": first_input if side == "inputs" else first_output}).stderr
    if "warning" not in told:
        saved = graphloupe.json("info", out)[side][0][key]
        # MindSpore decorates the names of parameters.
        assert saved.endswith("renamed") if key == "name" else saved == change["to"]


@pytest.mark.parametrize(
    "change", [{"op": "set-property", "key": "maker"}, {"op": "rename", "node": None}], ids=["property", "node"]
)
def test_an_edit_of_a_label(graphloupe, tmp_path, source, change):
    path, _, first_output = source
    change = {key: value or first_output for key, value in change.items()} | {"to": "landmark"}
    told = edit(graphloupe, path, tmp_path / path.name, change).stderr
    assert "warning" in told or b"landmark" in (tmp_path / path.name).read_bytes()
