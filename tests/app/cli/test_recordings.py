"""`compare` with recorded tensors as a side. ONNX Runtime or PyTorch records them."""

import json

import numpy as np
import onnx
import pytest
import torch
from onnx import numpy_helper
from onnxruntime.transformers.float16 import convert_float_to_float16
from planted_faults import plant
from support.recordings import (
    WRITERS,
    channels_last,
    polygraphy_array,
    polygraphy_outputs,
    record,
    write_nameless,
    write_npz,
    write_raw,
)

# The channels are as many as the rows, so that no shape tells the layout.
NETWORK = """<ir_version: 9, opset_import: ["" : 18]> g (float[N, 4, 4, 4] x) => (float[N, 5] y) {
    [stem] c1 = Conv <pads = [1, 1, 1, 1]> (x, w1)  [act] r1 = Relu(c1)
    [body] c2 = Conv <pads = [1, 1, 1, 1]> (r1, w2)  [skip] s = Sub(c2, r1)
    [last] c3 = Conv(s, w3)  [flat] f = Flatten(c3)  [head] y = MatMul(f, w4) }"""
NAMES = {"c1": "/stem/conv.0/out", "r1": "/stem/relu", "c2": "/body/conv.0/out", "s": "/body/skip", "c3": "/last/conv"}


def network():
    model, random = onnx.parser.parse_model(NETWORK), np.random.default_rng(0)
    for name, shape in {"w1": (4, 4, 3, 3), "w2": (4, 4, 3, 3), "w3": (6, 4, 1, 1), "w4": (96, 5)}.items():
        model.graph.initializer.append(numpy_helper.from_array(random.normal(0, 0.3, shape).astype("f"), name))
    for node in model.graph.node:
        node.input[:] = [NAMES.get(name, name) for name in node.input]
        node.output[:] = [NAMES.get(name, name) for name in node.output]
    return model


INPUTS = {"x": np.random.default_rng(1).standard_normal((2, 4, 4, 4), np.float32)}


@pytest.fixture
def tensors():
    return record(network(), INPUTS)


@pytest.fixture
def model(tmp_path):
    onnx.save(network(), tmp_path / "model.onnx")
    return tmp_path / "model.onnx"


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "dump").mkdir()
    return tmp_path / "dump"


def by_value(report, key):
    return {tensor["value"]: tensor[key] for tensor in report["recorded"]["tensors"]}


@pytest.mark.parametrize("write", WRITERS)
def test_a_sound_recording_is_paired_whole(graphloupe, model, tensors, folder, write):
    report = graphloupe.json("compare", model, write(tensors, folder))
    assert [pair["a"] for pair in report["pairs"]] == list(tensors)[1:]
    assert {pair["paired_by"] for pair in report["pairs"]} == {"content" if write is write_nameless else "name"}


@pytest.mark.parametrize("seed", range(2 * len(WRITERS)))
def test_a_fault_on_the_device_is_found_at_its_node(graphloupe, model, folder, seed):
    faulty = network()
    _, node = plant(faulty, np.random.default_rng(seed))
    sides = [model, WRITERS[seed % len(WRITERS)](record(faulty, INPUTS), folder)]
    report = graphloupe.json("compare", *(sides if seed < len(WRITERS) else sides[::-1]), status=1)
    assert report["first_divergence"]["node"] == node.name


def test_what_was_assumed_is_said(graphloupe, model, tensors, folder):
    report = graphloupe.json("compare", model, write_raw(tensors, folder))
    assert by_value(report, "assumed") == {
        name: "float32, channels-last" if array.ndim == 4 else "float32" for name, array in tensors.items()
    }
    tensors["/body/skip"] = channels_last(tensors["/body/skip"]).reshape(2, -1)
    printed = graphloupe("compare", model, write_npz(tensors, folder)).stdout
    assert "assumed flattened, channels-last for '/body/skip'" in printed


def test_headerless_data_of_half_the_size_is_half_precision(graphloupe, model, tensors, folder):
    write_raw({name: a if name == "x" else a.astype(np.float16) for name, a in tensors.items()}, folder)
    assert by_value(graphloupe.json("compare", model, folder), "assumed")["y"] == "float16"


@pytest.mark.parametrize("kept", [[*NAMES.values(), "y"], ["/body/skip", "y"]])
def test_a_device_that_computes_in_float16_and_dumps_float32_is_judged_by_float16(graphloupe, model, folder, kept):
    def dump(source):
        halves = record(convert_float_to_float16(source), {"x": INPUTS["x"].astype(np.float16)})
        return write_npz(INPUTS | {name: halves[name].astype(np.float32) for name in kept}, folder)

    assert "the precision of float16" in graphloupe("compare", model, dump(network())).stdout
    faulty = network()
    faulty.graph.node[3].op_type = "Add"
    assert graphloupe.json("compare", model, dump(faulty), status=1)["first_divergence"]["node"] == "skip"


def test_an_added_index_is_not_taken_for_part_of_a_name(graphloupe, tmp_path):
    model = onnx.parser.parse_model("""<ir_version: 9, opset_import: ["" : 18]> g (float[9] x) => (float[9] add_2) {
        add = Add(x, x)  add_1 = Add(add, x)  add_2 = Add(add_1, x) }""")
    onnx.save(model, tmp_path / "model.onnx")
    tensors = record(model, {"x": np.arange(9, dtype="f")})
    recording = write_npz({f"{name}_{index}": a for index, (name, a) in enumerate(tensors.items())}, tmp_path)
    pairs = graphloupe.json("compare", tmp_path / "model.onnx", recording)["pairs"]
    assert [(pair["a"], pair["b"]) for pair in pairs] == [("add", "add_1"), ("add_1", "add_1_2"), ("add_2", "add_2_3")]


def test_a_transposed_tensor_among_plain_ones_is_a_fault(graphloupe, model, tensors, folder):
    tensors["/stem/relu"] = channels_last(tensors["/stem/relu"])
    assert graphloupe.json("compare", model, write_npz(tensors, folder), status=1)["first_divergence"]["node"] == "act"


def test_another_shape_under_the_same_name_is_a_fault(graphloupe, model, tensors, folder):
    first = graphloupe.json("compare", model, write_npz(tensors | {"y": tensors["y"].T}, folder), status=1)
    assert (first["first_divergence"]["a"], first["first_divergence"]["same_shape"]) == ("y", False)


def test_a_few_tensors_are_enough_and_strays_do_no_harm(graphloupe, model, tensors, folder):
    some = {name: tensors[name] for name in ("x", "/body/skip")}
    report = graphloupe.json("compare", model, write_npz(some, folder))
    assert report["recorded"]["notes"] == ["nothing was recorded for 'y'"]

    # Neither is a value of the model, though the first resembles one.
    strays = {"unfused": tensors["/body/conv.0/out"] + 0.1, "scratch": np.arange(7.0)}
    report = graphloupe.json("compare", model, write_npz(some | strays | {"y": tensors["y"]}, folder))
    assert [pair["a"] for pair in report["pairs"]] == ["/body/skip", "y"]
    assert graphloupe.json("compare", model, write_npz(some | strays, folder), status=1)["verdict"] == "nothing-shown"


def test_the_user_pairs_what_neither_name_nor_content_does(graphloupe, model, tensors, folder):
    recording = write_npz({"x": tensors["x"], "mystery": -tensors["/body/skip"], "y": tensors["y"]}, folder)
    first = graphloupe.json("compare", model, recording, "--pair", "/body/skip=mystery", status=1)["first_divergence"]
    assert (first["node"], first["paired_by"]) == ("skip", "user")


def test_a_file_that_is_cut_short_is_no_pass(graphloupe, model, tensors, folder):
    write_raw(tensors | {"/body/skip": np.zeros(5, "f")}, folder)
    report = graphloupe.json("compare", model, folder, status=1)
    assert (
        report["verdict"] == "nothing-shown" and "20 bytes, cannot be read as float32[2,4,4,4]" in report["doubts"][0]
    )


def test_inputs_that_are_not_recorded_must_be_given(graphloupe, model, tensors, folder):
    np.save(folder / "x.npy", tensors.pop("x"))
    recording = write_npz(tensors, folder)
    assert "does not hold the input 'x'" in graphloupe("compare", model, recording, status=2).stderr
    assert len(graphloupe.json("compare", model, recording, "--input", f"x={folder / 'x.npy'}")["pairs"]) == 7


def test_onnx_test_data_goes_by_position(graphloupe, model, tensors, folder):
    onnx.save_tensor(numpy_helper.from_array(tensors["x"]), folder / "input_0.pb")
    onnx.save_tensor(numpy_helper.from_array(-tensors["y"]), folder / "output_0.pb")
    assert graphloupe.json("compare", model, folder, status=1)["first_divergence"]["node"] == "head"


def test_polygraphy_gives_inputs_and_a_choice_of_runners(graphloupe, model, tensors, folder):
    (folder / "inputs.json").write_text(json.dumps([{"x": polygraphy_array(tensors.pop("x"))}], indent=4))
    wrong = tensors | {"y": tensors["y"] + 1}
    (folder / "outputs.json").write_text(polygraphy_outputs({"onnxrt": [tensors, wrong], "trt": [wrong, tensors]}))
    sides = [model, folder / "outputs.json", "--inputs", folder / "inputs.json"]
    printed = graphloupe("compare", *sides).stdout
    assert "'onnxrt', runner 1 of 2" in printed and "only the first of 2 recorded iterations" in printed
    assert graphloupe.json("compare", model, folder, "--dump-b", "2", status=1)["first_divergence"]["a"] == "y"


def test_isolation_feeds_the_model_with_the_recording(graphloupe, model, folder):
    faulty = network()
    faulty.graph.node[1].op_type, faulty.graph.node[3].op_type = "Abs", "Add"
    report = graphloupe.json("compare", write_npz(record(faulty, INPUTS), folder), model, "--isolate", status=1)
    assert [pair["node"] for pair in report["pairs"] if not pair["within_tolerance"]] == ["act", "skip"]


def test_two_recordings_need_no_model(graphloupe, tensors, tmp_path, folder):
    write_raw(tensors | {"/last/conv": tensors["/last/conv"] * 1.1}, folder)
    report = graphloupe.json("compare", write_npz(tensors, tmp_path), folder, status=1)
    assert [pair["a"] for pair in report["pairs"] if not pair["within_tolerance"]] == ["/last/conv"]


def test_forward_hooks_name_values_by_their_modules(graphloupe, tmp_path):
    torch.manual_seed(0)
    block = torch.nn.Sequential(torch.nn.Linear(6, 6), torch.nn.SiLU())
    module, x = torch.nn.Sequential(torch.nn.Linear(6, 6), block, torch.nn.Linear(6, 3)), torch.randn(4, 6)
    torch.onnx.export(module, (x,), tmp_path / "model.onnx", input_names=["x"], dynamo=False)
    seen = {"x": x}
    for name in ("0", "1.0", "1", "2"):
        module.get_submodule(name).register_forward_hook(lambda _, __, y, name=name: seen.update({name: y.detach()}))
    block[0].weight.data.neg_()
    module(x)
    torch.save(seen, tmp_path / "hooks.pt")
    report = graphloupe.json("compare", tmp_path / "model.onnx", tmp_path / "hooks.pt", status=1)
    assert [pair["op"] for pair in report["pairs"]] == ["Gemm", "Gemm", "Mul", "Gemm"]
    assert report["first_divergence"]["b"] == "1.0"


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"log.txt": b"done"}, "holds no tensors"),
        ({"x.raw": bytes(100)}, "100 bytes, does not fit the input 'x'"),
        ({"x.raw": bytes(256)}, "holds only inputs and weights"),
        ({"x.raw": bytes(256), "other.raw": bytes(12)}, "no recorded tensor has the name or the content"),
        ({"0/x.raw": bytes(256), "1/x.raw": bytes(256)}, "one sample at a time"),
        ({"y.npy": b"\x93NUMPY"}, "y.npy"),
        ({"out.json": b'{"lst": [["trt", [{"outputs": {"y": {"values": {"array": "k05V'}, "cut short or damaged"),
        ({"out.json": b'{"lst": [["trt", [{"outputs": {"y": {"values": {"array": "?"}}}}]]]}'}, "y: its data is not"),
    ],
)
def test_a_recording_that_cannot_be_used_is_refused_with_the_cause(graphloupe, model, folder, files, words):
    for name, content in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(content)
    assert words in graphloupe("compare", model, folder, status=2).stderr
