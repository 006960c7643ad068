"""External data, interrupted saves, and faults that users have reported of other tools."""

import json
import os
import resource
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import TensorProto, helper, numpy_helper


def parse(graph, ir_version=8, opset=18):
    return onnx.parser.parse_model(f'<ir_version: {ir_version}, opset_import: ["": {opset}, "local": 1]> {graph}')


def save_with_data(path, scale=1, location="weights.bin"):
    """y = x * w + c, with c in an attribute."""
    model = parse("g (float[5000] x) => (float[5000] y) {c = Constant() p = Mul(x, w) y = Add(p, c)}")
    numbers = np.arange(5000, dtype=np.float32) * scale
    model.graph.initializer.append(numpy_helper.from_array(numbers, "w"))
    model.graph.node[0].attribute.append(helper.make_attribute("value", numpy_helper.from_array(numbers + 1)))
    path.parent.mkdir(exist_ok=True)
    onnx.save(model, path, save_as_external_data=True, location=location, convert_attribute=True)
    return path


def assert_runs(path, scale=1):
    (y,) = onnxruntime.InferenceSession(onnx.load(path).SerializeToString()).run(None, {"x": np.ones(5000, np.float32)})
    np.testing.assert_array_equal(y, np.arange(5000) * 2 * scale + 1)


def sizes_in(folder):
    return sorted(path.stat().st_size for path in folder.iterdir())


@pytest.fixture
def resave(graphloupe, tmp_path):
    def run(model, *edits):
        onnx.save(model, tmp_path / "in.onnx")
        (tmp_path / "edits.json").write_text(json.dumps({"version": 1, "edits": edits}))
        graphloupe("edit", tmp_path / "in.onnx", "--script", tmp_path / "edits.json", "-o", tmp_path / "out.onnx")
        return onnx.load(tmp_path / "out.onnx")

    return run


@pytest.fixture
def outputs_of(graphloupe, tmp_path):
    def run(model, *arguments):
        onnx.save(model, tmp_path / "run.onnx")
        graphloupe("run", tmp_path / "run.onnx", *arguments, "--save", tmp_path / "out.npz")
        return np.load(tmp_path / "out.npz")

    return run


@pytest.mark.parametrize("extension", [".onnx", ".textproto", ".json", ".onnxtxt"])
def test_external_data_goes_along_to_another_folder(graphloupe, tmp_path, extension):
    source = save_with_data(tmp_path / "a/model.onnx")
    (tmp_path / "b").mkdir()
    graphloupe("convert", source, "-o", tmp_path / f"b/copy{extension}")
    shutil.rmtree(tmp_path / "a")
    assert {path.name for path in (tmp_path / "b").iterdir()} == {f"copy{extension}", f"copy{extension}.data"}
    graphloupe("convert", tmp_path / f"b/copy{extension}", "-o", tmp_path / "last.onnx")
    onnx.checker.check_model(tmp_path / "last.onnx")
    assert_runs(tmp_path / "last.onnx")


def test_saving_again_does_not_grow_the_files(graphloupe, tmp_path):
    source = save_with_data(tmp_path / "a/model.onnx")
    before = sizes_in(source.parent)
    graphloupe("convert", source, "-o", source)
    assert sizes_in(source.parent) == before
    assert_runs(source)
    target = tmp_path / "b/model.onnx"
    target.parent.mkdir()
    for _ in range(3):
        graphloupe("convert", source, "-o", target)
        assert len(sizes_in(target.parent)) == 2 and sizes_in(target.parent)[1] == before[1]
        assert_runs(target)


def test_data_that_another_model_uses_is_kept(graphloupe, tmp_path):
    target = save_with_data(tmp_path / "b/model.onnx", location="model.onnx.data")
    shutil.copy(target, tmp_path / "b/backup.onnx")
    graphloupe("convert", save_with_data(tmp_path / "a/model.onnx", scale=3), "-o", target)
    assert_runs(target, scale=3)
    assert_runs(tmp_path / "b/backup.onnx")


def test_a_data_file_that_cannot_be_read_yet_is_kept(graphloupe, tmp_path):
    model = save_with_data(tmp_path / "model.onnx", location="model.onnx.data")
    data = model.with_name("model.onnx.data")
    whole = data.read_bytes()
    data.write_bytes(whole[:100])
    assert "missing" in graphloupe("convert", model, "-o", model).stderr
    assert data.read_bytes() == whole[:100]
    data.write_bytes(whole)
    assert_runs(model)


@pytest.mark.parametrize("limit", [100, 30_000, 50_000], ids=["at once", "in the data", "in the model"])
def test_a_save_past_the_file_size_limit_leaves_the_old_model(graphloupe, tmp_path, limit):
    def limit_files():
        signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
        resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))

    source = save_with_data(tmp_path / "a/model.onnx", scale=3)
    source.write_bytes(source.read_bytes() + onnx.ModelProto(doc_string="x" * 60_000).SerializeToString())
    target = save_with_data(tmp_path / "b/model.onnx", location="model.onnx.data")
    before = sizes_in(target.parent)
    command = [graphloupe.path, "convert", source, "-o", target]
    result = subprocess.run(command, preexec_fn=limit_files, capture_output=True, text=True)
    assert_runs(target)
    assert result.returncode == 2 and "File too large" in result.stderr and sizes_in(target.parent) == before
    graphloupe(*command[1:])
    assert_runs(target, scale=3)


def test_a_read_only_folder_is_named(graphloupe):
    # Permissions do not bind root, and pytest's own folders are closed to other users.
    with tempfile.TemporaryDirectory() as name:
        path = save_with_data(Path(name) / "model.onnx")
        for entry in (*path.parent.iterdir(), path.parent):
            entry.chmod(0o555)
        command = [graphloupe.path, "convert", path, "-o", path.with_name("copy.onnx")]
        try:
            result = subprocess.run(command, user=65534 if os.getuid() == 0 else None, capture_output=True, text=True)
        except PermissionError:
            pytest.skip("the program cannot be started as an ordinary user")
        if result.returncode == 127:
            pytest.skip("an ordinary user cannot load the program's libraries")
        assert result.returncode == 2 and "copy.onnx: Permission denied" in result.stderr
        assert_runs(path)


@pytest.mark.parametrize(
    "key, value, message",
    [
        ("location", "../outside.bin", "outside the model's folder"),
        ("location", "ABSOLUTE", "outside the model's folder"),
        ("location", "link.bin", "a link that leads out"),
        ("location", "absent.bin", "'absent.bin' is missing"),
        ("offset", "39000", "too few for 20000 bytes at offset 39000"),
        ("offset", "-4", "the offset of its external data is '-4'"),
        ("length", "8", "it has 8 bytes of data"),
    ],
)
def test_unusable_external_data_is_a_problem_of_its_weight(graphloupe, tmp_path, key, value, message):
    path = save_with_data(tmp_path / "a/model.onnx")
    outside = shutil.copy(tmp_path / "a/weights.bin", tmp_path / "outside.bin")
    (tmp_path / "a/link.bin").symlink_to(outside)
    model = onnx.load(path, load_external_data=False)
    (entry,) = (entry for entry in model.graph.initializer[0].external_data if entry.key == key)
    entry.value = value.replace("ABSOLUTE", str(outside))
    path.write_bytes(model.SerializeToString())
    (problem,) = graphloupe.json("check", path, status=1)["diagnostics"]
    assert "weight 'w'" in problem["message"] and message in problem["message"]


def test_the_links_of_a_download_cache_are_followed(graphloupe, tmp_path):
    save_with_data(tmp_path / "blobs/0a1b")
    (tmp_path / "blobs/weights.bin").rename(tmp_path / "blobs/2c3d")
    snapshot = tmp_path / "snapshots/main"
    snapshot.mkdir(parents=True)
    (snapshot / "model.onnx").symlink_to("../../blobs/0a1b")
    (snapshot / "weights.bin").symlink_to("../../blobs/2c3d")
    graphloupe("convert", snapshot / "model.onnx", "-o", tmp_path / "copy.onnx")
    assert_runs(tmp_path / "copy.onnx")


def test_a_file_for_each_of_many_weights(graphloupe, tmp_path):
    model = parse("g () => (float[300] y) {y = Sum()}")
    model.graph.initializer.extend(numpy_helper.from_array(np.full(300, i, np.float32), f"w{i}") for i in range(300))
    model.graph.node[0].input.extend(weight.name for weight in model.graph.initializer)
    onnx.save(model, tmp_path / "model.onnx", save_as_external_data=True, all_tensors_to_one_file=False)
    few_files = (64, resource.getrlimit(resource.RLIMIT_NOFILE)[1])
    command = [graphloupe.path, "check", tmp_path / "model.onnx"]
    subprocess.run(command, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, few_files), check=True)


def test_a_weight_used_only_in_branches_counts_as_used(resave, outputs_of):
    model = parse("""g (bool c) => (float[2] y) <float[2] w = {1, 2}> {
        y = If(c) <then_branch = t () => (float[2] a) {a = Neg(w)},
                   else_branch = e () => (float[2] b) {b = Abs(w)}>}""")
    assert resave(model, {"op": "remove-dead-nodes"}) == model
    assert outputs_of(model, "--input", "c=true")["y"].tolist() == [-1, -2]


def test_omitted_inputs_keep_their_places(resave):
    model = parse("""g (float[1,1,2,2] x) => (float[1,1,4,4] y) <int64[4] sizes = {1, 1, 4, 4}> {
        d, "" = Dropout(x)  y = Resize(d, "", "", sizes)}""")
    saved = resave(model, {"op": "rename", "value": "d", "to": "e"})
    assert saved.graph.node[0].output == ["e", ""] and saved.graph.node[1].input == ["e", "", "", "sizes"]


def test_unsorted_nodes_are_kept_until_an_edit_and_then_sorted_stably(resave):
    model = parse("g (float[2] x) => (float[2] y) {a = Abs(x) y = Sum(a, b, c) c = Neg(x) b = Exp(x)}")
    assert resave(model) == model
    saved = resave(model, {"op": "rename", "value": "a", "to": "z"})
    assert [node.op_type for node in saved.graph.node] == ["Abs", "Neg", "Exp", "Sum"]
    assert [value.name for value in saved.graph.input] == ["x"]
    onnx.checker.check_model(saved, full_check=True)


@pytest.mark.parametrize("coordinates", [False, True])
def test_sparse_weights_are_decoded_and_stay_sparse(resave, outputs_of, coordinates):
    dense = np.zeros((6, 6), np.float32)
    dense.flat[[0, 4, 9, 17, 20, 33, 35]] = range(1, 8)
    indices = np.argwhere(dense) if coordinates else np.flatnonzero(dense)
    model = parse("g () => (float[6,6] y) {y = Identity(w)}")
    parts = numpy_helper.from_array(dense[dense != 0], "w"), numpy_helper.from_array(indices)
    model.graph.sparse_initializer.append(helper.make_sparse_tensor(*parts, [6, 6]))
    np.testing.assert_array_equal(outputs_of(model)["y"], dense)
    assert resave(model) == model


def test_a_string_that_is_no_utf8_is_kept(graphloupe, resave, tmp_path):
    model = parse("g (float[2] x) => (float[2] y) {y = local.Op(x)}")
    model.graph.node[0].attribute.append(helper.make_attribute("blob", b"a\x80\x00b"))
    assert resave(model, {"op": "rename", "value": "x", "to": "z"}).graph.node[0].attribute[0].s == b"a\x80\x00b"
    for name in ("text.textproto", "text.json", "text.onnxtxt"):
        graphloupe("convert", tmp_path / "in.onnx", "-o", tmp_path / name)
        graphloupe("convert", tmp_path / name, "-o", tmp_path / "back.onnx")
        assert onnx.load(tmp_path / "back.onnx") == model


def test_a_save_adds_no_versions_producers_or_types(resave):
    model = parse("g (float[2] x) => (uint8[2] y) <float s = {0.5}> {r = Relu(x) y = QuantizeLinear(r, s)}", 6, 11)
    model.producer_name = "quantiser"
    assert resave(model).SerializeToString() == model.SerializeToString()


def test_an_edit_changes_only_its_field(resave):
    model = parse("g (float[N,2] x) => (float[N,2] y) <float[N,2] r> {r = Elu<alpha = 1.0>(x) y = Neg(r)}")
    model.graph.input[0].type.tensor_type.shape.dim[0].denotation = "DATA_BATCH"
    model.graph.node[0].attribute[0].doc_string = "slope"
    saved = resave(
        model,
        {"op": "set-attribute", "node": "r", "name": "alpha", "to": 0.2},
        {"op": "set-shape", "value": "x", "to": ["N", None]},
    )
    model.graph.node[0].attribute[0].f = 0.2
    model.graph.input[0].type.tensor_type.shape.dim[1].Clear()
    assert saved.graph.node == model.graph.node and saved.graph.input == model.graph.input


@pytest.mark.parametrize("dtype", [code for code in TensorProto.DataType.values() if code not in (0, 8)])
def test_every_dtype_keeps_its_code_and_decodes_alike_from_both_fields(graphloupe, resave, tmp_path, dtype):
    numbers = np.resize([1, 0, 1, 1, 2, 4, 0.5], (64, 16)).astype(helper.tensor_dtype_to_np_dtype(dtype))
    model = parse("g () => () {}", 13, 25)
    model.graph.initializer.extend(
        [helper.make_tensor("typed", dtype, [64, 16], numbers), numpy_helper.from_array(numbers, "raw")]
    )
    model.graph.output.extend(helper.make_tensor_value_info(name, dtype, [64, 16]) for name in ("typed", "raw"))
    assert not model.graph.initializer[0].raw_data
    assert resave(model) == model
    graphloupe("run", tmp_path / "in.onnx", "--save", f"{tmp_path}/outputs/")
    for i, weight in enumerate(model.graph.initializer):
        output = onnx.load_tensor(tmp_path / f"outputs/output_{i}.pb")
        assert output.data_type == dtype
        assert numpy_helper.to_array(output).tobytes() == numpy_helper.to_array(weight).tobytes()


def test_a_very_long_chain_in_reverse_order(resave):
    model = parse("g (float[2] v0) => (float[2] v50000) {}")
    model.graph.node.extend(helper.make_node("Neg", [f"v{i}"], [f"v{i + 1}"]) for i in reversed(range(50_000)))
    saved = resave(model, {"op": "extract", "inputs": ["v1"], "outputs": ["v49999"]})
    assert [node.input[0] for node in saved.graph.node] == [f"v{i}" for i in range(1, 49_999)]


def test_a_function_keeps_its_value_info_and_defaults(resave):
    model = parse(
        """g (float[2] x) => (float[2] y) {y = local.f(x)}
        <domain: "local", opset_import: ["": 18]>
        f <unused, slope = 0.25> (a) => (b) <float[2] inner>
        {inner = LeakyRelu<alpha: float = @slope>(a) b = Neg(inner)}""",
        ir_version=10,
    )
    assert resave(model) == model
    (function,) = resave(model, {"op": "rename", "graph": "f", "value": "inner", "to": "leaky"}).functions
    assert [info.name for info in function.value_info] == ["leaky"]
    assert function.attribute_proto == model.functions[0].attribute_proto and function.attribute == ["unused"]
