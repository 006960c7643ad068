"""MindSpore's calls, branches and side effects: run, exported, and after a save."""

import json

import numpy as np
import onnx
import onnxruntime
import pytest
import torch
import torch.nn.functional as F
from onnx.numpy_helper import to_array

BRANCH = """
# IR entry: @net
%para1_x: <Tensor[Float32], (2)>
%para2_flag: <Tensor[Bool], ()>
%para3_w: <Ref[Tensor[Float32]], (2), ref_key=layer.w>  :  has_default
subgraph @net() {
  %0(doubled) = Add(%para1_x, %para1_x)
  %1(f) = call @make_scaler(%0)
  %2(g) = Partial(@bump, %para1_x)
  %3(chosen) = Switch(%para2_flag, %1, %2)
  %4(y) = %3[@FuncUnion(@scale, @bump)](U)
  %5(after) = UpdateState(U, %4)
  %6(w) = Load(%para3_w, %5)
  %7(out) = MakeTuple(%4, %6)
  Return(%7)
}
subgraph @make_scaler(%para4_factor) {
  %0(square) = Mul(%para4_factor, %para4_factor)
      # Fullname with scope: (Default/scaler/Mul-op0)
  Return(@scale)
}
subgraph @scale(%para5_u) {
  %0(w) = Load(%para3_w, %para5_u)
  %1(y) = Mul($(@make_scaler:square), %0)
  Return(%1)
}
subgraph @bump(%para6_step, %para7_u) {
  %0(before) = Load(%para3_w, %para7_u)
  %1(u) = UpdateState(%para7_u, %0)
  %2(assigned) = AssignAdd(%para3_w, %para6_step, %1)
  %3(y) = Depend(%0, %2)
  Return(%3)
}
"""

LOOP = """
# IR entry: @net
%para1_x: <Tensor[Float32], ()>
%para2_n: <Int64, NoShape>
subgraph @net() {
  %0(y) = call @head(I64(0), %para1_x)
  Return(%0)
}
subgraph @head(%para3_i, %para4_y) {
  %0(more) = ScalarLt(%para3_i, BOUND)
  %1(next) = Switch(%0, @body, @after)
  %2(y) = %1()
  Return(%2)
}
subgraph @body() {
  %0(i) = ScalarAdd(%para3_i, I64(1))
  %1(y) = Add(%para4_y, %para1_x)
  %2(y) = call @head(%0, %1)
  Return(%2)
}
subgraph @after() {
  Return(%para4_y)
}
"""

ASSIGNMENTS = """
# IR entry: @net
%para1_w: <Ref[Tensor[Int32]], (), ref_key=w>  :  has_default = Tensor(shape=[], dtype=Int32, value=10)
subgraph @net() {
  %0(a) = Load(%para1_w, U)
  %1(u) = UpdateState(U, %0)
  %2(b) = Assign(%para1_w, Tensor(shape=[], dtype=Int32, value=3), %1)
  %3(u) = UpdateState(%1, %2)
  %4(c) = Load(%para1_w, %3)
  %5(u) = UpdateState(%3, %4)
  %6(d) = AssignSub(%para1_w, %0, %5)
  %7(u) = UpdateState(%5, %6)
  %8(e) = Load(%para1_w, %7)
  %9(out) = MakeTuple(%0, %4, %8)
  Return(%9)
}
"""


def varint(number):
    number &= 2**64 - 1
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def message(*fields):
    """Protobuf's wire format, from pairs of a field's number and its integer, text or bytes."""
    out = b""
    for number, value in fields:
        value = value.encode() if isinstance(value, str) else value
        payload = varint(value) if isinstance(value, int) else varint(len(value)) + value
        out += varint(number << 3 | (0 if isinstance(value, int) else 2)) + payload
    return out


def write(folder, text):
    (folder / "net.ir").write_text(text)
    return folder / "net.ir"


def run(graphloupe, model, *options, folder=None):
    saved = (folder or model.parent) / "outputs.npz"
    graphloupe("run", model, "--save", saved, *options)
    return dict(np.load(saved))


def export(graphloupe, model, folder, *options):
    assert "matches" in graphloupe("convert", model, "-o", folder / "net.onnx", "--verify", *options).stdout
    onnx.checker.check_model(folder / "net.onnx", full_check=True)
    return onnxruntime.InferenceSession(folder / "net.onnx")


def test_closures_branches_and_a_checkpoint(graphloupe, tmp_path):
    x, w = np.array([1, 2], np.float32), np.array([10, 100], np.float32)
    halves = [message((1, "layer.w"), (2, message((1, 2), (2, "Float32"), (3, half.tobytes())))) for half in w]
    (tmp_path / "net.ckpt").write_bytes(message(*[(1, half) for half in halves]))
    model, weights = write(tmp_path, BRANCH), ["--weights", tmp_path / "net.ckpt"]
    session = export(graphloupe, model, tmp_path, *weights)
    for flag, expected in [(True, [4 * x * x * w, w]), (False, [w, w + x])]:
        outputs = run(graphloupe, model, "--input", "x=[1,2]", "--input", f"flag={json.dumps(flag)}", *weights)
        np.testing.assert_array_equal([outputs["7.0"], outputs["7.1"]], expected)
        results = session.run(None, {"para1_x": x, "para2_flag": np.array(flag)})
        np.testing.assert_array_equal(results, [*expected, expected[1]])
    nodes = onnx.load(tmp_path / "net.onnx").graph.node
    assert {"If", "Add"} <= {node.op_type for node in nodes}
    assert "Default/scaler/square" in [node.name for node in nodes]
    assert "checkpoint" in graphloupe("check", tmp_path / "net.ckpt", status=2).stderr


def test_given_weights_are_stored_by_a_conversion_and_inputs_go_by_their_short_names(graphloupe, tmp_path):
    x, w = np.array([1, 2], np.float32), np.array([10, 100], np.float32)
    np.savez(tmp_path / "weights.npz", **{"layer.w": w})
    np.savez(tmp_path / "inputs.npz", x=x, flag=True)
    graphloupe("convert", write(tmp_path, BRANCH), "-o", tmp_path / "net.mindir", "--weights", tmp_path / "weights.npz")
    outputs = run(graphloupe, tmp_path / "net.mindir", "--inputs", tmp_path / "inputs.npz")
    np.testing.assert_array_equal(list(outputs.values()), [4 * x * x * w, w])


def test_made_up_weights_are_exported_only_when_asked_for(graphloupe, tmp_path):
    model = write(tmp_path, BRANCH)
    assert "layer.w" in graphloupe("convert", model, "-o", tmp_path / "net.onnx", status=1).stderr
    assert not (tmp_path / "net.onnx").exists()
    session = export(graphloupe, model, tmp_path, "--make-up-weights")
    assert session.get_modelmeta().custom_metadata_map == {"made_up_weights": "layer.w"}
    assert "random weights" in graphloupe("run", model).stderr


def test_recursion_runs_to_any_depth_and_is_unrolled_where_constants_bound_it(graphloupe, tmp_path):
    model = write(tmp_path, LOOP.replace("BOUND", "%para2_n"))
    assert run(graphloupe, model, "--input", "x=2", "--input", "n=500")["0"] == 1002
    assert "'head' calls itself" in graphloupe("convert", model, "-o", tmp_path / "net.onnx", status=1).stderr
    session = export(graphloupe, write(tmp_path, LOOP.replace("BOUND", "I64(4)")), tmp_path)
    assert session.run(None, {"para1_x": np.array(2, np.float32)}) == [10]


def test_a_loaded_value_keeps_what_the_weight_was(graphloupe, tmp_path):
    model = write(tmp_path, ASSIGNMENTS)
    values = run(graphloupe, model, "--all")
    assert [values[name] for name in ["0", "4", "8"]] == [10, 3, -7]
    session = export(graphloupe, model, tmp_path)
    assert [output.name for output in session.get_outputs()][3:] == ["w.next"]
    assert session.run(None, {}) == [10, 3, -7, -7]
    assert session.run(None, {"w": np.array(-7, np.int32)}) == [-7, 3, 10, 10]
    assert "give the output 'w.next'" in graphloupe("convert", model, "-o", tmp_path / "net.onnx").stderr


def test_a_setting_that_a_rule_does_not_honour_is_refused_and_an_unknown_one_is_named(graphloupe, tmp_path):
    text = """# IR entry: @net
%para1_x: <Tensor[Float32], (1, 1, 5, 5)>
subgraph @net() {
  %0(y) = MaxPool(%para1_x) primitive_attrs: {kernel_size: I64(2), strides: I64(2), SETTING}
  Return(%0)
}"""

    def convert(setting, status):
        model = write(tmp_path, text.replace("SETTING", setting))
        return graphloupe("convert", model, "-o", tmp_path / "net.onnx", status=status).stderr

    assert "warning" not in convert("round_mode: I64(0)", 0)
    assert "does not take the argument 'round_mode' into account" in convert("round_mode: I64(1)", 1)
    assert "does not know the attribute 'novelty'" in convert("novelty: I64(1)", 0)


def test_what_has_no_rule_is_named(graphloupe, tmp_path):
    text = (
        "subgraph @net(%para1_x) {\n%0(a) = ReluGrad(%para1_x)\n%1(b) = call @gone(%0)\n%2(c) = Adam(%1)\nReturn(%2)\n}"
    )
    model = write(tmp_path, text)
    at = graphloupe.json("run", model, "--input", "x=1", status=1)["at"]
    assert (at["node"], at["op"]) == ("a", "ReluGrad")
    assert "Adam, ReluGrad, call @gone" in graphloupe("convert", model, "-o", tmp_path / "net.onnx", status=1).stderr
    assert not (tmp_path / "net.onnx").exists()


def test_an_input_without_a_type_takes_its_rank_from_the_given_one(graphloupe, tmp_path):
    model = write(tmp_path, "subgraph @net(%para1_x) {\n%0(y) = Softmax(%para1_x)\nReturn(%0)\n}")
    assert "rank of the input" in graphloupe("convert", model, "-o", tmp_path / "net.onnx", status=1).stderr
    session = export(graphloupe, model, tmp_path, "--input", "x=[[1.0, 2.0]]")
    np.testing.assert_allclose(session.run(None, {"para1_x": np.zeros((3, 4), np.float32)})[0], np.full((3, 4), 0.25))


def mindir_with_external_weight(folder, old_encoding):
    """`Transpose(x + w, (1, 0))`."""
    w = np.arange(600, dtype=np.float32).reshape(2, 300)
    (folder / "net_variables").mkdir()
    (folder / "net_variables/data_0").write_bytes(b"\1" + bytes(63) + w.tobytes())
    shape = [(1, 2), (1, 300), (2, 1)]
    weight = message(*shape, (7, "g:w"), (12, message((1, "net_variables/data_0"), (2, 64), (3, w.nbytes))))
    if old_encoding:
        perm = message((1, "value"), (10, 1), (10, 0), (15, "scalar:Tuple[value1,value2,],"), (16, 7))
    else:
        perm = message((1, "value"), (16, 20), *[(17, message((10, axis), (16, 7))) for axis in (1, 0)])
    op = (lambda name: name) if old_encoding else (lambda name: f"REF::{name}:1")
    nodes = [
        message((2, "perm"), (3, "perm"), (4, "Constant"), (5, perm)),
        message((1, "g:x"), (1, "g:w"), (2, "g:sum"), (3, "g:sum"), (4, op("Add")), (99, "unknown to us")),
        message((1, "g:sum"), (1, "perm"), (2, "g:y"), (3, "g:y"), (4, op("Transpose"))),
    ]
    ends = [(5, message((1, "g:x"), (2, message(*shape)))), (6, message((1, "g:y")))]
    graph = message(*[(1, node) for node in nodes], (2, "g"), (3, weight), *ends)
    table = [] if old_encoding else [(12, message((1, f"{name}:1"), (2, name))) for name in ["Add", "Transpose"]]
    (folder / "net.mindir").write_bytes(message((1, "0.1.0" if old_encoding else "0.1.1"), (7, graph), *table))
    return folder / "net.mindir", w


@pytest.mark.parametrize("old_encoding", [True, False])
def test_mindir_runs_and_takes_its_data_along(graphloupe, tmp_path, old_encoding):
    model, w = mindir_with_external_weight(tmp_path, old_encoding)
    np.save(tmp_path / "x.npy", w)
    (tmp_path / "other").mkdir()
    graphloupe("convert", model, "-o", tmp_path / "other/copy.mindir")
    graphloupe("convert", model, "-o", tmp_path / "other/copy.ir")
    assert b"unknown to us" in (tmp_path / "other/copy.mindir").read_bytes()
    for path in [model, tmp_path / "other/copy.mindir", tmp_path / "other/copy.ir"]:
        np.testing.assert_array_equal(run(graphloupe, path, "--input", f"x={tmp_path}/x.npy")["g:y"], 2 * w.T)
        (tmp_path / "net_variables/data_0").unlink(missing_ok=True)
    assert "data_0" in json.dumps(graphloupe.json("info", model)["diagnostics"])


@pytest.mark.parametrize("extension", ["ir", "mindir"])
def test_edits_are_in_effect_after_a_save(graphloupe, tmp_path, extension):
    edits = [
        {"op": "set-weight", "value": "para3_w", "to": [3, 5]},
        {"op": "rename", "value": "para1_x", "to": 'my "x", (new)'},
        {"op": "bypass", "node": "square", "graph": "make_scaler"},
        {"op": "add-output", "value": "0"},
    ]
    (tmp_path / "edits.json").write_text(json.dumps({"version": 1, "edits": edits}))
    saved = tmp_path / f"saved.{extension}"
    graphloupe("edit", write(tmp_path, BRANCH), "--script", tmp_path / "edits.json", "-o", saved)
    outputs = run(graphloupe, saved, "--input", 'my "x", (new)=[1,2]', "--input", "flag=true")
    assert {name: array.tolist() for name, array in outputs.items()} == {"7.0": [6, 20], "7.1": [3, 5], "0": [2, 4]}


def test_the_public_dumps_give_their_recorded_results(graphloupe, shared, tmp_path):
    corpus = shared / "corpus/mindspore"
    inputs = ["--input", "x=3", "--input", "y=2"]
    assert run(graphloupe, corpus / "ir_v24_switch_partial_primfunc.ir", *inputs, folder=tmp_path)["6"] == 2
    assert run(graphloupe, corpus / "ir_v22_docs_load_assign.ir", folder=tmp_path)["20.0"] == 3
    at = graphloupe.json("run", shared / "samples/mindspore_pasted.txt", status=1)["at"]
    assert "unresolved call" in at["message"]
    assert "g_196" in at["message"]


@pytest.mark.parametrize("name", ["v11_tensor_add", "v16_lstm_dense", "v110_tbnet"])
def test_the_public_models_run_and_export(graphloupe, shared, tmp_path, name):
    export(graphloupe, shared / f"corpus/mindspore/mindir_{name}.mindir", tmp_path)


def test_lenet_matches_pytorch(graphloupe, shared, tmp_path):
    model = shared / "corpus/mindspore/mindir_v20_lenet.mindir"
    session = export(graphloupe, model, tmp_path)
    weights = [torch.tensor(to_array(t)) for t in onnx.load(tmp_path / "net.onnx").graph.initializer if len(t.dims) > 1]
    x = np.random.default_rng(0).standard_normal((1, 1, 32, 32)).astype(np.float32) * 100
    y = torch.from_numpy(x)
    for weight in sorted(weights[:2], key=len):
        y = F.max_pool2d(F.conv2d(y, weight).relu(), 2)
    y = ((y.flatten(1) @ weights[2]).relu() @ weights[3]).relu() @ weights[4]
    np.save(tmp_path / "x.npy", x)
    (stepped,) = run(graphloupe, model, "--input", f"x={tmp_path}/x.npy", folder=tmp_path).values()
    for result in [stepped, session.run(None, {session.get_inputs()[0].name: x})[0]]:
        np.testing.assert_allclose(result, y, atol=1e-4 * float(y.abs().max()))
