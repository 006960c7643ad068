"""`run --backend` and the search for an optimiser at fault, against ONNX Runtime's Python package."""

import platform
import re
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import numpy_helper
from onnxruntime import quantization
from onnxruntime.transformers.float16 import convert_float_to_float16
from support.optimizer_faults import FAULTS, LEVELS, Fault, X, is_right_on, outputs_on
from support.saved_models import parse

INPUTS = ["--inputs", "in.npz"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.savez("in.npz", x=X)


def saved(model, path="m.onnx"):
    onnx.save(model, path)
    return path


@pytest.mark.parametrize("fault", FAULTS.values(), ids=FAULTS)
def test_the_optimiser_and_the_first_wrong_value_are_named(graphloupe, fault):
    model = fault.model()
    report = graphloupe.json("compare", saved(model), "--run", "--backend-b", "ort", *INPUTS, status=1)
    assert set(report["optimizers"]) == fault.optimizers
    assert all(is_right_on(model, {"x": X}, disabled=cure) for cure in report["cures"])
    wrong = "different" if fault.loads else "failed"
    assert {level["backend"]: level["result"] for level in report["levels"]} == {
        level: "same" if is_right_on(model, {"x": X}, level) else wrong for level in LEVELS
    }
    assert report["first_wrong"]["node"] == fault.first
    if fault.loads:
        assert report["first_divergence"]["b"] == report["first_wrong"]["value"] == fault.first
    else:
        assert report["runs"]["b"]["at"]["node"] == fault.first


@pytest.mark.parametrize(("first", "second"), [(0.05, 0.1), (0.02, 0.03)])
def test_merged_quantisations_are_no_rounding_even_within_a_step(graphloupe, first, second):
    weights = f"float s = {{{first}}}, float t = {{{second}}}, uint8 z = {{128}}"
    model = parse(f"""g (float[64] x) => (float[64] y) <{weights}> {{
        a = QuantizeLinear(x, s, z) b = DequantizeLinear(a, s, z)
        c = QuantizeLinear(b, t, z) y = DequantizeLinear(c, t, z) }}""")
    x = np.random.default_rng(0).normal(size=64).astype(np.float32)
    np.savez("in.npz", x=x)
    assert not is_right_on(model, {"x": x})
    report = graphloupe.json("compare", saved(model), "--backend-b", "ort", *INPUTS, status=1)
    assert report["optimizers"] == ["DoubleQDQPairsRemover"]


def test_the_search_works_where_exposing_the_values_hides_the_fault(graphloupe):
    model = FAULTS["zeros padded before a maximum"].model()
    text = graphloupe("compare", saved(model), "--backend-b", "ort", *INPUTS, status=1).stdout
    assert "the optimisations change the result" in text and "disabling Pad_Fusion fixes it" in text
    assert "first divergence, at w (MaxPool)" in text
    model.graph.output.extend(onnx.ValueInfoProto(name=node.output[0]) for node in model.graph.node[:-1])
    assert is_right_on(model, {"x": X})


def test_two_faults_need_both_cures(graphloupe):
    first, second = FAULTS["zeros padded before a maximum"], FAULTS["a stale value_info"]
    body = first.body.replace("b = ", "pooled = ") + " " + second.body.replace("Mul(a, f)", "Mul(pooled, f)")
    model = Fault(f"{first.weights}, {second.weights}", body, set(), "", []).model()
    report = graphloupe.json("compare", saved(model), "--backend-b", "ort", *INPUTS, status=1)
    assert [set(cure) for cure in report["cures"]] == [{"Pad_Fusion", "ConstantFolding"}]
    assert report["first_divergence"]["b"] == "w"


def test_a_crash_that_an_optimiser_causes_is_a_finding(graphloupe):
    # 1 / -1 * INT_MIN wraps around, and INT_MIN / -1 traps.
    model = parse("g (int32[1] x, int32[1] k) => (int32[1] y) <int32 one = {1}> { d = Div(one, k) y = Mul(d, x) }")
    inputs = ["--input", "x=[-2147483648]", "--input", "k=[-1]"]
    run = graphloupe.json("run", saved(model), "--backend", "ort:none", *inputs)
    assert run["outputs"][0]["min"] == -(2**31)
    if "x86" not in platform.machine():
        pytest.skip("only x86 traps on this division")
    report = graphloupe.json("compare", "m.onnx", "--backend-b", "ort", *inputs, status=1)
    assert report["optimizers"] == ["DivMulFusion"] and "died" in report["runs"]["b"]["at"]["message"]
    assert "died" in graphloupe("run", "m.onnx", "--backend", "ort", *inputs, status=1).stderr


def test_a_refusal_of_the_whole_model_blames_no_node(graphloupe):
    model = parse("g (float[2, 4] x) => (float[2, 4] y) { r = Relu(x) y = Neg(r) }", ir_version=99)
    report = graphloupe.json("compare", saved(model), "--backend-b", "ort", *INPUTS, status=1)
    assert (report["optimizers"], report["first_wrong"], report["runs"]["b"]["at"]["node"]) == ([], None, None)


def test_either_side_may_be_the_optimised_one(graphloupe):
    path = saved(FAULTS["a transposed matrix times a vector"].model())
    report = graphloupe.json("compare", path, "--backend-a", "ort", "--backend-b", "ort:none", *INPUTS, status=1)
    assert (report["optimizers"], report["first_divergence"]["b"]) == (["MatmulTransposeFusion"], "m")
    assert graphloupe.json("compare", path, "--backend-b", "ort:basic", *INPUTS)["optimizers"] == []


def test_between_two_files_an_optimiser_is_blamed_only_for_its_own_doing(graphloupe):
    model = FAULTS["zeros padded before a maximum"].model()
    files = saved(model, "a.onnx"), saved(model, "b.onnx")
    report = graphloupe.json("compare", *files, "--backend-b", "ort", *INPUTS, status=1)
    assert (report["optimizers"], report["first_wrong"]["value"]) == (["Pad_Fusion"], "w")
    sound = "g (float[2, 4] x) => (float[2, 4] y) { r = Relu(x) y = Neg(r) }"
    files = saved(parse(sound), "a.onnx"), saved(parse(sound.replace("Relu", "Abs")), "b.onnx")
    report = graphloupe.json("compare", *files, "--backend-b", "ort", *INPUTS, status=1)
    assert (report["optimizers"], report["first_wrong"]) == ([], None)
    assert "the models differ" in graphloupe("compare", *files, "--backend-b", "ort", *INPUTS, status=1).stdout


def test_a_kernel_that_departs_from_the_specification_is_no_optimiser(graphloupe):
    model = parse("g (float[2] x) => (float[2] y) { a = Neg(x) e = Erf(a) n = IsNaN(e) y = Cast <to = 1> (n) }")
    np.savez("in.npz", x=np.float32([np.nan, 1]))
    assert outputs_on(model, dict(np.load("in.npz")), "ort:none")[0].tolist() == [0, 0]
    report = graphloupe.json("compare", saved(model), "--backend-b", "ort", *INPUTS, status=1)
    assert (report["optimizers"], report["first_divergence"]["b"]) == ([], "e")


@pytest.mark.parametrize("form", ["float32", "float16", "int8"])
def test_a_sound_network_raises_no_alarm(graphloupe, form):
    random = np.random.default_rng(1)
    layers = " ".join(f"c{n} = Conv <pads = [1, 1, 1, 1]> (r{n}, w{n}) r{n + 1} = Relu(c{n})" for n in range(4))
    model = parse(f"g (float[1, 16, 8, 8] r0) => (float[1, 16, 8, 8] y) {{ {layers} y = Add(r4, r2) }}")
    for n in range(4):
        weight = random.normal(scale=0.1, size=(16, 16, 3, 3)).astype(np.float32)
        model.graph.initializer.append(numpy_helper.from_array(weight, f"w{n}"))
    images = [{"r0": random.normal(size=(1, 16, 8, 8)).astype(np.float32)}]
    np.savez("in.npz", **images[0])
    saved(convert_float_to_float16(model, keep_io_types=True) if form == "float16" else model)
    if form == "int8":
        reader = type("Images", (), {"get_next": lambda _: images.pop() if images else None})()
        quantization.quantize_static("m.onnx", "m.onnx", reader, reduce_range=True)
    text = graphloupe("compare", "m.onnx", "--backend-b", "ort", *INPUTS).stdout
    assert "the optimisations do not change the result" in text


@pytest.mark.parametrize("level", LEVELS)
def test_run_gives_what_onnx_runtime_gives(graphloupe, level):
    for name in ("two quantisations in a row", "a transposed matrix times a vector"):
        model = FAULTS[name].model()
        graphloupe("run", saved(model), "--backend", level, *INPUTS, "--save", "out.npz")
        np.testing.assert_array_equal(np.load("out.npz")["y"], outputs_on(model, {"x": X}, level)[0])


def test_run_disables_an_optimiser(graphloupe):
    model = FAULTS["a clip of doubles"].model()
    assert "failed" in graphloupe("run", saved(model), "--backend", "ort", *INPUTS, status=1).stderr
    graphloupe("run", "m.onnx", "--backend", "ort", "--disable-optimizer", "FuseReluClip", *INPUTS, "--save", "out/")
    result = numpy_helper.to_array(onnx.load_tensor("out/output_0.pb"))
    np.testing.assert_array_equal(result, outputs_on(model, {"x": X}, disabled=["FuseReluClip"])[0])


def test_run_leaves_an_input_at_its_default_or_takes_a_value(graphloupe):
    model = parse("g (float[300] w, float[1] x) => (float[300] y) { y = Add(x, w) }")
    model.graph.initializer.append(numpy_helper.from_array(np.full(300, 5, np.float32), "w"))
    run = ["run", saved(model), "--backend", "ort", "--input", "x=[1]"]
    assert graphloupe.json(*run)["outputs"][0]["mean"] == 6
    assert graphloupe.json(*run, "--input", f"w={[2] * 300}")["outputs"][0]["mean"] == 3


def test_run_names_the_node_whose_kernel_fails(graphloupe):
    model = parse("g (float[N] x) => (float[3] y) <int64[1] s = {3}> { r = Relu(x) [fold] y = Reshape(r, s) }")
    report = graphloupe.json("run", saved(model), "--backend", "ort", "--dim", "N=4", status=1)
    assert report["at"]["node"] == "fold" and report["generated_inputs"][0]["shape"] == [4]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["run", "--backend", "ort", "--all"], "gives only the outputs"),
        (["run", "--backend", "gpu"], "ort:extended"),
        (["run", "--disable-optimizer", "ConstantFolding"], "step has no optimiser"),
        (["compare", "--run"], "B is missing"),
    ],
)
def test_what_cannot_work_is_refused(graphloupe, arguments, message):
    path = saved(FAULTS["a stale value_info"].model())
    assert message in graphloupe(arguments[0], path, *arguments[1:], status=2).stderr


@pytest.mark.parametrize("level", ["ort:basic", "ort:extended", "ort"])
def test_the_list_of_optimisers_is_that_of_this_onnx_runtime(graphloupe, capfd, level):
    path = saved(FAULTS["a stale value_info"].model())
    refusal = graphloupe("run", path, "--backend", level, "--disable-optimizer", "?", status=2).stderr
    ours = set(refusal.split("only ")[1].strip().split(", "))

    def logged(disabled):
        options = onnxruntime.SessionOptions()
        options.log_severity_level = 1
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel(LEVELS[level])
        onnxruntime.InferenceSession(path, options, disabled_optimizers=disabled)
        return set(re.findall(r"GraphTransformer (\S+) modified", capfd.readouterr().err))

    # A group of rules goes with its last rule. These others run at every level, and cannot be disabled.
    always = {"EnsureUniqueDQForNodeUnit", "RemoveDuplicateCastTransformer", "CastFloat16Transformer"}
    assert logged(ours) <= always | {"MemcpyTransformer"}
    library = next(Path(onnxruntime.__file__).parent.glob("capi/onnxruntime_pybind11_state*.so")).read_bytes()
    assert [name for name in ours - logged(set()) if name.encode() not in library] in ([], ["NchwcTransformer"])
