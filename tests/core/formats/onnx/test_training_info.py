"""`training_info` is not shown, yet keeps its data and all that it needs through saves and edits."""

import shutil

import numpy as np
import onnx
import pytest
from onnx import external_data_helper, numpy_helper
from onnx.reference import ReferenceEvaluator
from support.saved_models import SIZE, edit, parse

MAIN = f"""g (float[{SIZE}] x) => (float[{SIZE}] y) <float rate = {{0.25}}> {{
    [double] v = Add(w, w)  [add] y = Add(x, v)  [loss] loss = Neg(y) }}
    <domain: "local", opset_import: ["": 18]>
    Half (p) => (q) {{ two = Constant <value_float = 2.0> ()  q = Div(p, two) }}"""
STEP = f"step () => (float[{SIZE}] next) {{ g = Mul(loss, rate)  m = Add(g, moment)  next = local.Half(m) }}"


@pytest.fixture
def source(tmp_path):
    model = parse(MAIN)
    training = model.training_info.add(algorithm=onnx.parser.parse_graph(STEP))
    training.update_binding.add(key="w", value="next")
    path = tmp_path / "source/m.onnx"
    path.parent.mkdir()
    with open(f"{path}.data", "wb") as data:
        for graph, name, number in ((model.graph, "w", 1), (training.algorithm, "moment", 7)):
            tensor = graph.initializer.add()
            tensor.CopyFrom(numpy_helper.from_array(np.full(SIZE, number, np.float32), name))
            external_data_helper.set_external_data(tensor, "m.onnx.data", data.tell(), len(tensor.raw_data))
            data.write(tensor.raw_data)
            tensor.ClearField("raw_data")
    path.write_bytes(model.SerializeToString())
    return path


def train(path):
    """One step on x = 0, as ONNX defines it: the main graph followed by the algorithm. Gives the output after it."""
    model = onnx.load(path)
    (training,) = model.training_info
    (binding,) = training.update_binding
    for tensor in filter(external_data_helper.uses_external_data, training.algorithm.initializer):
        external_data_helper.load_external_data_for_tensor(tensor, str(path.parent))
        tensor.data_location = onnx.TensorProto.DEFAULT
    both = onnx.ModelProto.FromString(model.SerializeToString())
    both.graph.node.extend(training.algorithm.node)
    both.graph.initializer.extend(training.algorithm.initializer)
    zeros = {"x": np.zeros(SIZE, np.float32)}
    (updated,) = ReferenceEvaluator(both).run([binding.value], zeros)
    (weight,) = (tensor for tensor in model.graph.initializer if tensor.name == binding.key)
    weight.CopyFrom(numpy_helper.from_array(updated, binding.key))
    return ReferenceEvaluator(model).run(None, zeros)[0][0]


@pytest.mark.parametrize("in_place", [True, False])
@pytest.mark.parametrize(
    "edits",
    [
        [],
        [{"op": "rename", "value": "w", "to": "weight"}, {"op": "rename", "value": "loss", "to": "cost"}],
        [{"op": "set-weight", "value": "w", "to": 1}],
        [{"op": "remove-dead-nodes"}],
        [{"op": "fold-constants"}],
        [{"op": "inline-functions"}],
        [{"op": "extract", "outputs": ["y", "loss"]}],
    ],
    ids=lambda edits: edits[0]["op"] if edits else "no edit",
)
def test_training_goes_on_as_before(graphloupe, source, tmp_path, edits, in_place):
    target = source if in_place else tmp_path / "out.onnx"
    edit(graphloupe, source, target, *edits)
    if not in_place:
        shutil.rmtree(source.parent)
    assert train(target) == 2 * (-2 * 0.25 + 7) / 2


@pytest.mark.parametrize(
    "change",
    [
        {"op": "delete", "node": "loss"},
        {"op": "bypass", "node": "loss"},
        {"op": "make-input", "value": "w"},
        {"op": "rename", "value": "v", "to": "moment"},
        {"op": "convert-opset", "to": 19},
    ],
    ids=lambda change: change["op"],
)
def test_an_edit_that_would_break_training_is_refused(graphloupe, source, change):
    assert "training_info" in edit(graphloupe, source, source, change, status=2).stderr


def test_an_opset_conversion_keeps_it_where_its_operators_stay(graphloupe, source):
    model = onnx.load(source, load_external_data=False)
    model.training_info[0].algorithm.node[2].CopyFrom(onnx.helper.make_node("Neg", ["m"], ["next"]))
    source.write_bytes(model.SerializeToString())
    edit(graphloupe, source, source, {"op": "convert-opset", "to": 20})
    assert train(source) == 2 * -(-2 * 0.25 + 7)


def test_a_part_that_cannot_be_trained_says_so(graphloupe, source, tmp_path):
    told = edit(graphloupe, source, tmp_path / "part.onnx", {"op": "extract", "outputs": ["v"]}).stderr
    assert "training_info" in told and not onnx.load(tmp_path / "part.onnx").training_info
