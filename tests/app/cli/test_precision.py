"""`compare` on float16, quantised and optimised models, as ONNX Runtime's own tools make them."""

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import numpy_helper
from onnxruntime.quantization import QuantFormat
from onnxruntime.quantization.matmul_nbits_quantizer import MatMulNBitsQuantizer
from reduced_precision import multiply, optimise, plant_in_quantised, quantise, to_float16
from support.saved_models import parse

NETWORK = """g (float[2, 8, 8, 8] x) => (float[2, 32] y) <int64[2] axes = {2, 3}> {
    [first] c1 = Conv <pads = [1, 1, 1, 1]> (x, w1, b1)  [act1] r1 = Relu(c1)
    [second] c2 = Conv <pads = [1, 1, 1, 1]> (r1, w2)  [skip] s = Add(c2, r1)  [act2] r2 = Relu(s)
    [third] c3 = Conv(r2, w3)  [pool] p = ReduceMax <keepdims = 0> (c3, axes)
    [dense] d = MatMul(p, w4)  [act3] t = Tanh(d)  [head] y = MatMul(t, w5) }"""
SIZES = {"w1": (24, 8, 3, 3), "b1": (24,), "w2": (24, 24, 3, 3), "w3": (32, 24, 1, 1), "w4": (32, 32), "w5": (32, 32)}
INT8 = ["QDQ", "QOperator", "dynamic"]


def normal(seed, *sizes):
    return np.random.default_rng(seed).standard_normal(sizes, np.float32)


def save(path, text, opset=21, **weights):
    model = parse(text, ir_version=10, opset=opset)
    model.graph.initializer.extend(numpy_helper.from_array(np.asarray(array), name) for name, array in weights.items())
    onnx.save(model, path)
    return path


def to_four_bits(source, target, **options):
    quantizer = MatMulNBitsQuantizer(onnx.load(source), block_size=16, **options)
    quantizer.process()
    onnx.save(quantizer.model.model, target)


@pytest.fixture(scope="module")
def forms(tmp_path_factory):
    """One network in many forms, by name."""
    folder = tmp_path_factory.mktemp("forms")
    weights = {name: normal(seed, *sizes) * 0.1 for seed, (name, sizes) in enumerate(SIZES.items())}
    source = save(folder / "float32", NETWORK, **weights)
    for form in INT8:
        quantise(source, folder / form, form, ({"x": normal(100 + seed, 2, 8, 8, 8)} for seed in range(32)))
    to_float16(source, folder / "float16")
    to_four_bits(source, folder / "4-bit")
    to_four_bits(source, folder / "4-bit with 8-bit sums", accuracy_level=4)
    to_four_bits(source, folder / "4-bit QDQ", quant_format=QuantFormat.QDQ)
    for form in ("float32", "QDQ", "dynamic"):
        optimise(folder / form, folder / f"optimised {form}")
    np.savez(folder / "inputs.npz", x=normal(0, 2, 8, 8, 8))
    return folder


@pytest.fixture
def compare(graphloupe, forms):
    def run(a, b, *options, status=0):
        return graphloupe.json(
            "compare", forms / a, forms / b, "--run", "--inputs", forms / "inputs.npz", *options, status=status
        )

    return run


@pytest.fixture
def changed(forms, tmp_path):
    def change(form, name, how):
        model = onnx.load(forms / form)
        how(next(tensor for tensor in model.graph.initializer if tensor.name == name))
        onnx.save(model, tmp_path / "changed.onnx")
        return tmp_path / "changed.onnx"

    return change


def values_of(path, *names):
    """As ONNX Runtime computes them, without optimisations."""
    model, options = onnx.load(path), onnxruntime.SessionOptions()
    model.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names if name != "y")
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    return onnxruntime.InferenceSession(model.SerializeToString(), options).run(names, {"x": normal(0, 2, 8, 8, 8)})


def snr(a, b):
    return 20 * np.log10(np.linalg.norm(a) / np.linalg.norm(b - a))


def pair_of(report, value):
    (pair,) = [pair for pair in report["pairs"] if pair["b"] == value]
    return pair


@pytest.mark.parametrize(
    "form", ["float16", *INT8, "4-bit", "4-bit with 8-bit sums", "4-bit QDQ", "optimised QDQ", "optimised dynamic"]
)
def test_a_sound_model_passes_on_either_side(compare, forms, form):
    report = compare("float32", form)
    assert report["judged_by"] == "precision" and len(report["pairs"]) >= 8
    assert not all(pair["within_tolerance"] for pair in compare("float32", form, "--rtol", "1e-5", status=1)["pairs"])
    assert compare(form, "float32")["verdict"] == compare("float32", form, "--outputs-only")["verdict"] == "same"


def test_the_summary_gives_the_error_of_the_output(graphloupe, forms):
    text = graphloupe("compare", forms / "float32", forms / "QDQ", "--run", "--inputs", forms / "inputs.npz").stdout
    expected = snr(*values_of(forms / "float32", "y"), *values_of(forms / "QDQ", "y"))
    assert f"SNR {expected:.1f} dB" in text and "no divergence beyond what rounding explains" in text


def test_codes_are_read_through_their_scale_and_zero_point(compare, forms):
    constants = {t.name: numpy_helper.to_array(t) for t in onnx.load(forms / "QOperator").graph.initializer}
    (codes,) = values_of(forms / "QOperator", "c2_quantized")
    numbers = (codes.astype(int) - constants["c2_zero_point"]) * constants["c2_scale"]
    pair = pair_of(compare("float32", "QOperator"), "c2_quantized")
    assert (pair["a"], pair["snr_db"]) == ("c2", pytest.approx(snr(*values_of(forms / "float32", "c2"), numbers), 1e-4))


@pytest.mark.parametrize(
    ("settings", "scale_sizes", "dtype"),
    [("axis = 0", [4], "int8"), ("axis = -1", [6], "uint16"), ("axis = 1, block_size = 4", [4, 2], "int4")],
)
def test_scales_along_an_axis_and_in_blocks(graphloupe, tmp_path, settings, scale_sizes, dtype):
    scale = np.random.default_rng(0).uniform(1, 2, scale_sizes).astype(np.float32) * (0.4 if dtype == "int4" else 0.06)
    zero = np.full(scale_sizes, 50 if dtype == "uint16" else 1).astype(dtype)
    signature = "g (float[4, 6] x) => (float[4, 6] y)"
    a = save(tmp_path / "a.onnx", f"{signature} {{ n = Neg(x) y = Abs(n) }}")
    pair = f"q = QuantizeLinear <{settings}> (n, s, z) d = DequantizeLinear <{settings}> (q, s, z)"
    b = save(tmp_path / "b.onnx", f"{signature} {{ n = Neg(x) {pair} y = Abs(d) }}", s=scale, z=zero)
    report = graphloupe.json("compare", a, b, "--run")
    assert pair_of(report, "q")["snr_db"] == pytest.approx(pair_of(report, "d")["snr_db"], 1e-4)


def test_two_quantised_forms_agree_whatever_their_codes(compare):
    assert compare("QDQ", "optimised QDQ")["verdict"] == compare("QOperator", "QDQ")["verdict"] == "same"


def test_blocked_layouts_are_undone(compare, changed, forms):
    blocked = [
        n for n in onnx.load(forms / "optimised float32").graph.node if n.op_type == "Conv" and "nchwc" in n.domain
    ]
    if not blocked:
        pytest.skip("ONNX Runtime has no blocked layout for this processor")
    report = compare("float32", "optimised float32")
    assert [pair_of(report, node.output[0])["a"] for node in blocked] == ["r1", "r2", "c3"]
    for node in blocked:
        faulty = changed("optimised float32", node.input[1], lambda weight: multiply(weight, 1.5))
        assert compare("float32", faulty, status=1)["first_divergence"]["b"] == node.output[0]


@pytest.mark.parametrize("form", INT8)
def test_planted_faults_are_found_at_their_layer(compare, forms, tmp_path, form):
    for seed in range(4):
        model = onnx.load(forms / form)
        _, layer = plant_in_quantised(model, np.random.default_rng(seed))
        onnx.save(model, tmp_path / "faulty.onnx")
        first = compare("float32", tmp_path / "faulty.onnx", status=1)["first_divergence"]
        assert first["node"] in [node.name for node in layer]


@pytest.mark.parametrize(
    ("form", "name", "factor", "value", "cause", "words"),
    [
        *[(form, "w2_scale", 2, "c2", "wrong-scale", "2 times") for form in INT8],
        *[(form, "c2_scale", 1 / 8, "c2", "saturation", "scale and zero point end at") for form in INT8[:2]],
        *[(form, "c2_scale", 64, "c2", "wrong-scale", "of 255 steps") for form in INT8[:2]],
        ("4-bit", "w4_scales", 3, "d", "wrong-scale", "times what they should be"),
        ("float16", "w2", 1e5, "c2", "values", ""),
    ],
)
def test_a_fault_is_named_at_its_node(compare, changed, form, name, factor, value, cause, words):
    report = compare("float32", changed(form, name, lambda tensor: multiply(tensor, factor)), status=1)
    first = report["first_divergence"]
    assert (first["a"], first["cause"]) == (value, cause) and words in first.get("explanation", "")
    assert report["pairs"][-1]["cause"] == "inherited"


def test_a_wrong_zero_point_is_named(graphloupe, tmp_path):
    signature = "g (float[64] x) => (float[64] y)"
    a = save(tmp_path / "a.onnx", f"{signature} {{ n = Neg(x) y = Sin(n) }}")
    body = "n = Neg(x) q = QuantizeLinear(n, s, z) d = DequantizeLinear(q, s, other) y = Sin(d)"
    b = save(tmp_path / "b.onnx", f"{signature} {{ {body} }}", s=np.float32(0.03), z=np.uint8(128), other=np.uint8(126))
    first = graphloupe.json("compare", a, b, "--run", status=1)["first_divergence"]
    assert (first["b"], first["cause"]) == ("d", "wrong-zero-point") and "0.06" in first["explanation"]


def with_float16(tmp_path, text, **weights):
    to_float16(save(tmp_path / "a.onnx", text, **weights), tmp_path / "b.onnx")
    return tmp_path / "a.onnx", tmp_path / "b.onnx"


@pytest.mark.parametrize("options", [[], ["--rtol", "0.1", "--atol", "1"]])
def test_an_overflow_is_named_and_not_the_rounding_before_it(graphloupe, tmp_path, options):
    text = "g (float[8, 64] x) => (float[8, 64] y) { h = MatMul(x, w) square = Mul(h, h) y = Sqrt(square) }"
    files = with_float16(tmp_path, text, w=normal(1, 64, 64) * 30)
    first = graphloupe.json("compare", *files, "--run", *options, status=1)["first_divergence"]
    assert (first["b"], first["cause"]) == ("square", "overflow")


def test_rounding_that_ruins_the_output_is_no_pass(graphloupe, tmp_path):
    text = "g (float[64] x) => (float[64] y) { up = Add(x, big) down = Sub(up, big) y = Neg(down) }"
    files = with_float16(tmp_path, text, big=np.float32(8192))
    first = graphloupe.json("compare", *files, "--run", status=1)["first_divergence"]
    assert (first["b"], first["cause"]) == ("down", "lost-precision")


@pytest.mark.parametrize("low", [-np.inf, np.finfo(np.float32).min, -1e9])
def test_a_clamped_mask_is_no_fault_and_hides_none(graphloupe, tmp_path, low):
    text = "g (float[8, 8] x) => (float[8, 8] y) { s = Add(x, mask) y = Softmax(s) }"
    mask = np.triu(np.full((8, 8), low, np.float32), 1)
    a, b = with_float16(tmp_path, text, mask=mask)
    graphloupe("compare", a, b, "--run")
    graphloupe("compare", a, b, "--run", "--rtol", "0.01", "--atol", "0.01")
    to_float16(save(tmp_path / "shifted.onnx", text, mask=mask + np.eye(8, dtype=np.float32)), b)
    assert graphloupe.json("compare", a, b, "--run", status=1)["first_divergence"]["b"] == "s"


def test_a_sure_pair_is_not_hidden_because_the_outputs_agree(compare, changed):
    faulty = changed("QDQ", "w2_scale", lambda scale: multiply(scale, 1.5))
    tolerance = ["--rtol", "0.3", "--atol", "0.3"]
    assert compare("float32", faulty, *tolerance, status=1)["first_divergence"]["node"] == "second"
    assert [pair["b"] for pair in compare("float32", faulty, *tolerance, "--outputs-only")["pairs"]] == ["y"]


def test_isolation_leaves_only_the_node_at_fault(compare, changed):
    faulty = changed("QOperator", "w2_scale", lambda scale: multiply(scale, 0.5))
    for options in ([], ["--rtol", "0.05", "--atol", "0.1"]):
        report = compare("float32", faulty, "--isolate", *options, status=1)
        assert [pair["a"] for pair in report["pairs"] if pair["cause"]] == ["c2"]


def test_a_small_memory_budget_gives_the_same_judgement(compare):
    assert compare("float32", "QDQ", "--rank", "--memory", "8K") == compare("float32", "QDQ", "--rank")
