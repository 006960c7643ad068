"""`compare`, on small models whose differences we made ourselves."""

import copy
import csv

import numpy as np
import onnx
import pytest
import torch
from onnxruntime import quantization
from onnxruntime.transformers.float16 import convert_float_to_float16
from planted_faults import plant, scramble_names

BASE = """g (float[2, 3] x, float[2, 3] z) => (float[2, 3] y) <float[3] w = {1, 2, 3}> {
    a = Mul(x, w)  b = LeakyRelu <alpha = 0.1> (a)  c = Tanh(z)  d = Sub(b, c)  y = Neg(d) }"""
INPUTS = ["--input", "x=[[-1, 2, -3], [4, -5, 6]]", "--input", "z=[[0, 0, 0], [0, 0, 0]]"]


class Block(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.conv = torch.nn.Conv2d(4, 4, 3, padding=1)
        self.norm = torch.nn.BatchNorm2d(4)
        self.norm.running_mean.normal_()
        self.norm.running_var.uniform_(0.5, 2)

    def forward(self, x):
        y = torch.relu(self.norm(self.conv(x)))
        return x + (y - x.mean(1, keepdim=True)) / torch.sqrt((y * y).mean(1, keepdim=True) + 1e-5)


@pytest.fixture(scope="module")
def network(tmp_path_factory):
    """One network as an archive, and as the ONNX export in which the batch norms are folded away."""
    folder = tmp_path_factory.mktemp("network")
    torch.manual_seed(0)
    model, image = torch.nn.Sequential(Block(), Block(), Block()).eval(), torch.randn(1, 4, 8, 8)
    torch.jit.trace(model, image).save(folder / "a.pt")
    torch.onnx.export(model, (image,), folder / "a.onnx", input_names=["image"], opset_version=18, dynamo=False)
    return folder


@pytest.fixture
def compare(graphloupe, tmp_path):
    def run(a, b, *options, status=1, text=False):
        paths = []
        for name, model in (("a.onnx", a), ("b.onnx", b)):
            if isinstance(model, str):
                model = onnx.parser.parse_model('<ir_version: 9, opset_import: ["" : 18]>' + model)
            if isinstance(model, onnx.ModelProto):
                onnx.save(model, tmp_path / name)
                model = tmp_path / name
            paths.append(model)
        return (graphloupe if text else graphloupe.json)("compare", *paths, *options, status=status)

    return run


def changes(report):
    return [(kind, change["node"]) for kind in ("added", "removed", "changed") for change in report[kind]]


def diverging(report):
    return [pair["b"] for pair in report["pairs"] if not pair["within_tolerance"] and not pair["doubtful"]]


def test_other_names_and_another_order_are_no_change(compare, network):
    model = onnx.load(network / "a.onnx")
    random = np.random.default_rng(0)
    scramble_names(model, random)
    nodes = [copy.copy(model.graph.node[i]) for i in random.permutation(len(model.graph.node))]
    del model.graph.node[:]
    model.graph.node.extend(nodes)
    assert changes(compare(network / "a.onnx", model, status=0)) == []
    report = compare(network / "a.onnx", model, "--run", status=0)
    assert (report["first_divergence"], report["runs"]["b"]["unpaired"]) == (None, 0)


@pytest.mark.parametrize(
    ("old", "new", "expected", "words"),
    [
        ("alpha = 0.1", "alpha = 0.2", [("changed", "b")], "attribute alpha: 0.1 → 0.2"),
        ("{1, 2, 3}", "{1, 2.5, 3}", [("changed", "a")], "weight w: differs by up to 0.5"),
        ("Sub(b, c)", "Sub(c, b)", [("changed", "d")], "wiring of input 0: b → c"),
        ("Tanh", "Erf", [("changed", "c")], "operator: Tanh → Erf"),
        ("y = Neg(d)", "e = Abs(d)  y = Neg(e)", [("added", "e"), ("changed", "y")], "d → e"),
        ("c = Tanh(z)  d = Sub(b, c)", "d = Sub(b, z)", [("removed", "c"), ("changed", "d")], "c → z"),
        ("float[2, 3] z", "float[N, 3] z", [("changed", "z")], "float32[2,3] → float32[N,3]"),
    ],
)
def test_a_change_is_reported_once_and_at_its_node(compare, old, new, expected, words):
    report = compare(BASE, BASE.replace(old, new))
    assert changes(report) == expected
    assert words in report["changed"][0]["what"]


def test_a_default_that_is_spelt_out_is_no_change(compare):
    assert changes(compare(BASE.replace("0.1", "0.01"), BASE.replace("<alpha = 0.1>", ""), status=0)) == []


def test_a_changed_default_of_a_function_shows_at_its_call(compare):
    text = """<ir_version: 9, opset_import: ["" : 18, "local" : 1]> g (float[2] x) => (float[2] y) { y = local.f(x) }
        <domain: "local", opset_import: ["" : 18]>
        f <slope: float = 0.5> (p) => (q) { q = LeakyRelu <alpha: float = @slope> (p) }"""
    report = compare(*map(onnx.parser.parse_model, (text, text.replace("0.5", "0.25"))))
    assert changes(report) == [("changed", "y")]
    assert "0.5 → 0.25" in report["changed"][0]["what"]


def test_another_opset_is_one_change(compare):
    report = compare(BASE, onnx.parser.parse_model('<ir_version: 9, opset_import: ["" : 19]>' + BASE))
    assert [change["what"] for change in report["changed"]] == ["version: 18 → 19"]


def test_another_order_of_inputs_is_a_change(compare):
    report = compare(BASE, BASE.replace("float[2, 3] x, float[2, 3] z", "float[2, 3] z, float[2, 3] x"))
    assert {change["node"]: change["what"] for change in report["changed"]} == {
        "x": "position: 0 → 1",
        "z": "position: 1 → 0",
    }


def test_a_change_inside_a_branch_is_found(compare):
    model = """g (float[2] x) => (float[2] y) { c = Constant <value = bool {1}> ()
        y = If (c) <then_branch = yes () => (float[2] t) { s = Abs(x)  t = Neg(s) },
                    else_branch = no () => (float[2] e) { e = Neg(x) }> }"""
    report = compare(model, model.replace("Abs", "Exp"), "--run")
    assert (changes(report), report["first_divergence"]["b"]) == ([("changed", "s")], "s")


def test_two_dumps_of_one_log_show_what_the_pass_did(graphloupe, tmp_path):
    def dump(title, *statements):
        body = "".join(f"  {s} : !torch.tensor -> !torch.tensor\n" for s in statements)
        return (
            f"// -----// IR Dump After {title} //----- //\n"
            f"func.func @f(%x: !torch.tensor) -> !torch.tensor {{\n{body}"
            f"  return %{len(statements) - 1} : !torch.tensor\n}}\n"
        )

    log = tmp_path / "log.txt"
    log.write_text(
        dump("Inline", "%0 = torch.aten.relu %x", "%1 = torch.aten.exp %x", "%2 = torch.aten.tanh %0")
        + dump("DCE", "%0 = torch.aten.relu %x", "%1 = torch.aten.tanh %0")
    )
    report = graphloupe.json("compare", log, log, "--dump-b", "2", status=1)
    assert (changes(report), report["removed"][0]["op"]) == ([("removed", "1")], "torch.aten.exp")


def test_the_measures_follow_their_formulas(compare, tmp_path):
    report = compare(BASE, BASE.replace("0.1", "0.2"), "--run", *INPUTS, "--csv", tmp_path / "out.csv")
    product = np.array([[-1, 2, -3], [4, -5, 6]]) * [1, 2, 3]
    a, b = (np.where(product < 0, product * alpha, product).ravel() for alpha in (0.1, 0.2))
    first = report["first_divergence"]
    assert (first["a"], first["b"], first["paired_by"]) == ("b", "b", "name")
    assert first["max_abs_error"] == pytest.approx(abs(a - b).max())
    assert first["max_rel_error"] == pytest.approx(abs(a - b).max() / abs(a).max())
    assert first["cosine"] == pytest.approx(a @ b / np.linalg.norm(a) / np.linalg.norm(b))
    assert first["snr_db"] == pytest.approx(20 * np.log10(np.linalg.norm(a) / np.linalg.norm(a - b)))
    rows = list(csv.DictReader((tmp_path / "out.csv").read_text().splitlines()))
    assert [row["b"] for row in rows if row["within_tolerance"] == "false"] == diverging(report) == ["b", "d", "y"]


def test_with_a_run_only_the_numbers_decide(compare):
    report = compare(BASE, BASE.replace("0.1", "0.2"), "--run", *INPUTS, "--atol", "1.5", status=0)
    assert (changes(report), report["first_divergence"]) == ([("changed", "b")], None)


def test_isolation_tells_the_maker_of_an_error_from_its_heirs(compare):
    changed = BASE.replace("{1, 2, 3}", "{1, 2, 4}").replace("Neg", "Abs")
    assert diverging(compare(BASE, changed, "--run", *INPUTS)) == ["a", "b", "d", "y"]
    assert diverging(compare(BASE, changed, "--run", "--isolate", *INPUTS)) == ["a", "y"]


def test_the_user_corrects_pairs(compare):
    changed = BASE.replace("0.1", "0.2")
    assert compare(BASE, changed, "--run", *INPUTS, "--pair", "=b")["first_divergence"]["b"] == "d"
    first = compare(BASE, BASE, "--run", *INPUTS, "--pair", "c=a")["first_divergence"]
    assert (first["a"], first["b"], first["paired_by"]) == ("c", "a", "user")


@pytest.mark.parametrize("seed", range(8))
def test_a_planted_fault_is_the_first_divergence(compare, network, seed):
    model, random = onnx.load(network / "a.onnx"), np.random.default_rng(seed)
    if seed % 2:
        scramble_names(model, random)
    _, node = plant(model, random)
    assert compare(network / "a.onnx", model, "--run")["first_divergence"]["b"] == node.output[0]


@pytest.mark.parametrize("order", [1, -1])
def test_an_archive_agrees_with_its_export_and_shows_a_fault_in_it(compare, network, order):
    model = onnx.load(network / "a.onnx")
    report = compare(*[network / "a.pt", model][::order], "--run", status=0)
    assert sum(pair["within_tolerance"] for pair in report["pairs"]) >= 30

    conv = [node for node in model.graph.node if node.op_type == "Conv"][1]
    weight = next(tensor for tensor in model.graph.initializer if tensor.name == conv.input[1])
    weight.CopyFrom(onnx.numpy_helper.from_array(onnx.numpy_helper.to_array(weight) * np.float32(1.1), weight.name))
    first = compare(*[network / "a.pt", model][::order], "--run")["first_divergence"]
    assert first["b" if order == 1 else "a"] == conv.output[0]


def test_across_formats_weights_are_compared_by_name_and_not_by_slot(compare, tmp_path):
    model, x = torch.nn.Sequential(torch.nn.LayerNorm(4)).eval(), torch.zeros(1, 4)
    torch.jit.trace(model, x).save(tmp_path / "norm.pt")
    with torch.no_grad():
        model[0].weight *= 3
    torch.onnx.export(model, (x,), tmp_path / "norm.onnx", opset_version=18, dynamo=False)
    text = compare(tmp_path / "norm.pt", tmp_path / "norm.onnx", text=True).stdout
    assert "weight 0.weight: differs by up to 2" in text
    assert "0.bias" not in text and "wiring" not in text


def test_float16_pairs_with_float32(compare, network):
    half = convert_float_to_float16(onnx.load(network / "a.onnx"))
    report = compare(network / "a.onnx", half, "--run", "--rtol", "0.2", status=0)
    assert report["runs"]["b"]["unpaired"] == 0 and 40 < report["pairs"][-1]["snr_db"] < 90


def test_a_quantised_model_pairs_across_its_extra_nodes(compare, network, tmp_path):
    class Images(quantization.CalibrationDataReader):
        images = iter(np.random.default_rng(0).standard_normal((20, 1, 4, 8, 8), np.float32))

        def get_next(self):
            return next(({"image": image} for image in self.images), None)

    quantization.quantize_static(network / "a.onnx", tmp_path / "q.onnx", Images(), op_types_to_quantize=["Conv"])
    report = compare(network / "a.onnx", tmp_path / "q.onnx", "--run", "--rtol", "1e-3")
    assert report["first_divergence"]["op"] == "QuantizeLinear"
    assert report["runs"]["a"]["unpaired"] == 0
    assert {change["op"] for change in report["added"]} == {"QuantizeLinear", "DequantizeLinear"}


def test_inputs_that_do_not_fit_show_both_signatures_and_can_be_mapped(compare):
    a = "g (float[2] x, int64[1] n) => (float[2] y) { f = Cast <to = 1> (n)  y = Mul(x, f) }"
    b = "g (int64[1] k, float[2] v) => (float[2] y) { f = Cast <to = 1> (k)  y = Mul(v, f) }"
    message = compare(a, b, "--run", status=2, text=True).stderr
    assert "A takes (x: float32[2], n: int64[1])" in message and "B takes (k: int64[1], v: float32[2])" in message
    assert compare(a, b, "--run", "--map-input", "x=v", status=0)["first_divergence"] is None


def test_a_kernel_that_kills_the_worker_is_named(compare):
    a = "g (int32[1] x) => (int32[1] y) <int32[1] w = {2}> { n = Neg(x)  y = Div(n, w) }"
    report = compare(a, a.replace("{2}", "{0}"), "--run")
    assert (report["runs"]["a"]["status"], report["runs"]["b"]["at"]["node"]) == ("finished", "y")
    assert [pair["b"] for pair in report["pairs"]] == ["n"]


def test_a_small_memory_budget_gives_the_same_numbers(compare, network):
    model = onnx.load(network / "a.onnx")
    plant(model, np.random.default_rng(1))
    plenty, little = (compare(network / "a.onnx", model, "--run", "--memory", size) for size in ("1G", "4K"))
    assert little["pairs"] == plenty["pairs"]


def test_names_stay_text_in_csv(compare, tmp_path):
    model = onnx.parser.parse_model('<ir_version: 9, opset_import: ["" : 18]>' + BASE.replace("Neg", "Abs"))
    model.graph.node[-1].name = '=1+1,"'
    compare(BASE, model, "--csv", tmp_path / "out.csv")
    assert list(csv.reader((tmp_path / "out.csv").read_text().splitlines()))[1][:3] == ["changed", "'=1+1,\"", "Abs"]


def test_large_integers_that_differ_by_one_diverge(compare):
    model = "g (int64[1] x) => (int64[1] y) <int64[1] w = {9007199254740992}> { y = Add(x, w) }"
    report = compare(model, model.replace("740992", "740993"), "--run", "--input", "x=[0]")
    assert report["first_divergence"]["b"] == "y"
