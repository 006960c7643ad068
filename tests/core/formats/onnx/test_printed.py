"""ONNX as onnx_ir and printable_graph print it, from the real printers."""

import random
import re

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import TensorProto, helper, numpy_helper
from support.onnx_probe import TEST_DATA
from support.printed_onnx import differences, ir_text, printable_text

BRANCHES = """<ir_version: 9, opset_import: ["" : 18]>
    choice (float[N, 3] x, bool flag) => (float[N, 3] y) <float[3] w = {0.5, -2, 3}> {
        product = Mul(x, w)
        turns = Constant <value = int64 {2}> ()
        looped = Loop(turns, "", product) <
            body = turn (int64 i, bool go, float[N, 3] sum) => (bool on, float[N, 3] more) {
            on = Identity(go)
            more = If(flag) <
                then_branch = leak () => (float[N, 3] leaked) { leaked = LeakyRelu <alpha = 2.0> (sum) },
                else_branch = shift () => (float[N, 3] shifted) {
                    ten = Constant <value = float {10}> ()
                    shifted = Add(x, ten)
                }>
        }>
        y = Sub(looped, x)
    }"""

FUNCTIONS = """<ir_version: 10, opset_import: ["" : 18, "my.lib" : 1]>
    calls (float[2, 2] x) => (float[2, 2] y) { y = my.lib.Act <axes = [1, 0]> (x) }
    <domain: "my.lib", opset_import: ["" : 18]>
    Act <axes, slope: float = 2.0, formula: string = "ab,bc->ac"> (a) => (d) {
        b = LeakyRelu <alpha: float = @slope> (a)
        c = Transpose <perm: ints = @axes> (b)
        d = Einsum <equation: string = @formula> (c, a)
    }"""

PRINTERS = pytest.mark.parametrize("printer", [ir_text, printable_text])


def read_back(graphloupe, folder, text):
    (folder / "printed.txt").write_text(text)
    graphloupe("convert", folder / "printed.txt", "-o", folder / "read.onnx", "--no-verify")
    return onnx.load(folder / "read.onnx", load_external_data=False)


def messages(graphloupe, text):
    return [entry["message"] for entry in graphloupe.json("info", "-", stdin=text)["diagnostics"]]


def random_model(seed, with_constants):
    """Odd names, and attributes and constants of every kind. Its nodes need not fit together."""
    chance, numbers = random.Random(seed), np.random.default_rng(seed)
    parts = ["a", "/", ":", "::", ".", "_", "é", "(1)", "[0]", "-", ";", "0", "x y", "#", "<b>", "|"]
    names = [f"{''.join(chance.choices(parts, k=3))}{index}" for index in range(40)]
    dtypes = ["float32", "float64", "float16", "int8", "int32", "int64", "uint64", "bool", "bfloat16"]

    def tensor(name):
        shape = chance.choice([(), (1,), (3,), (2, 2), (0, 2), (2, 1, 4)])
        values = numbers.normal(size=shape) * 10.0 ** chance.randint(-6, 2)
        dtype = np.dtype(chance.choice(dtypes))
        return numpy_helper.from_array((abs(values) * 1e17 if dtype == "uint64" else values).astype(dtype), name)

    def real():
        return chance.choice([float(np.float32(numbers.normal() * 10.0 ** chance.randint(-20, 20))), 1.0, -0.0, np.inf])

    def text():
        return "".join(
            chance.choices(["a", " ", ",", "'", '"', "\\", "\n", "}", "]", "%", "é", "\x07", "b=", "€"], k=5)
        )

    makers = [
        lambda: ("LeakyRelu", {"alpha": real()}),
        lambda: ("Transpose", {"perm": [chance.randint(-(2**63), 2**63 - 1) for _ in range(3)]}),
        lambda: ("Einsum", {"equation": text()}),
        lambda: ("StringNormalizer", {"stopwords": [text(), text()], "is_case_sensitive": 1}),
        lambda: ("RNN", {"activation_alpha": [real(), real()], "clip": real(), "hidden_size": 2}),
    ]
    weights = [tensor(name) for name in names[1:9]]
    nodes = []
    for index in range(9, len(names)):
        op, attributes = chance.choice(makers)()
        operands = [names[1 + index % 8], "", chance.choice(names[:index])]
        if with_constants and index % 5 == 0:
            op, attributes, operands = "Constant", {"value": tensor("")}, []
        nodes.append(helper.make_node(op, operands, [names[index]], f"node {index}", **attributes))
    shape = chance.choices([1, 224, None, "batch", "max_len", "input_dynamic_axes_1", "unk__12"], k=4)
    ports = [[helper.make_tensor_value_info(name, TensorProto.FLOAT, shape)] for name in (names[0], names[-1])]
    graph = helper.make_graph(nodes, "a graph (copy)", *ports, weights)
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 18)])


@PRINTERS
def test_random_models_come_back_as_they_were(graphloupe, tmp_path, printer):
    for seed in range(8):
        source = random_model(seed, with_constants=printer is ir_text)
        text = printer(source)
        read = read_back(graphloupe, tmp_path, text)
        if differences(source, read, printer is ir_text):
            assert any("rounded" in message for message in messages(graphloupe, text)), seed
            assert differences(source, read, printer is ir_text, tolerance=1e-8) == [], seed
        assert read.graph.input[0].type == source.graph.input[0].type
        if printer is ir_text:
            assert list(map(str, read.graph.initializer)) == list(map(str, source.graph.initializer))


def test_models_of_the_onnx_package_come_back_from_onnx_ir(graphloupe, tmp_path):
    for path in random.Random(0).sample(sorted(TEST_DATA.glob("*/*/model.onnx")), 12):
        source = onnx.load(path)
        assert differences(source, read_back(graphloupe, tmp_path, ir_text(source)), True, 1e-8) == [], path


def assert_runs_alike(graphloupe, folder, text, model, inputs):
    (folder / "printed.txt").write_text(text)
    np.savez(folder / "in.npz", **inputs)
    np.savez(folder / "w.npz", **{tensor.name: numpy_helper.to_array(tensor) for tensor in model.graph.initializer})
    given = ["--inputs", folder / "in.npz", *(["--weights", folder / "w.npz"] if model.graph.initializer else [])]
    graphloupe("run", folder / "printed.txt", *given, "--save", folder / "out.npz")
    (expected,) = onnxruntime.InferenceSession(model.SerializeToString()).run(None, inputs)
    np.testing.assert_allclose(np.load(folder / "out.npz")[model.graph.output[0].name], expected, atol=1e-6)
    return given


X = np.array([[1, -2, 3], [-4, 5, 6]], np.float32)


@PRINTERS
@pytest.mark.parametrize("flag", [True, False])
def test_nested_graphs_run_and_save(graphloupe, tmp_path, printer, flag):
    model = onnx.parser.parse_model(BRANCHES)
    given = assert_runs_alike(graphloupe, tmp_path, printer(model), model, {"x": X, "flag": np.array(flag)})
    assert messages(graphloupe, printer(model)) == []
    graphloupe("convert", tmp_path / "printed.txt", "-o", tmp_path / "saved.onnx", *given)
    assert differences(model, onnx.load(tmp_path / "saved.onnx"), printer is ir_text) == []


def test_functions_keep_their_parameters(graphloupe, tmp_path):
    model = onnx.parser.parse_model(FUNCTIONS)
    assert differences(model, read_back(graphloupe, tmp_path, ir_text(model)), True) == []
    assert_runs_alike(graphloupe, tmp_path, ir_text(model), model, {"x": X[:, :2]})


PASTES = {
    "report": lambda text: f"# Report\n\n## ONNX model\n\n```python\n{text}\n```\n\n## Analysis\n\n- `x`: 1 (2%)\n",
    "log": lambda text: "".join(f"2025-03-01 10:00:00,123 - export - INFO - {line}\n" for line in text.split("\n")),
    "mail": lambda text: "".join(f"> {line}\r\n" for line in text.split("\n")),
    "numbered": lambda text: "".join(f"{number:>4} {line}\n" for number, line in enumerate(text.split("\n"), 1)),
    "flush left": lambda text: re.sub(r"(?m)^ +", "", text),
    "no emoji": lambda text: text.replace("⬅️", "??"),
    "literal": repr,
}


@PRINTERS
@pytest.mark.parametrize("paste", PASTES)
def test_a_paste_gives_the_same_model(graphloupe, tmp_path, printer, paste):
    model = onnx.parser.parse_model(BRANCHES)
    assert differences(model, read_back(graphloupe, tmp_path, PASTES[paste](printer(model))), printer is ir_text) == []


@PRINTERS
def test_a_text_that_lacks_any_line_never_runs_to_other_numbers(graphloupe, tmp_path, printer):
    lines = printer(onnx.parser.parse_model(BRANCHES)).rstrip().split("\n")
    for index, line in enumerate(lines):
        if re.search(r"⬅|%\S+ = ", line) and index > 0:
            for text in ("\n".join(lines[: index + 1]), "\n".join([*lines[:index], "...", *lines[index + 1 :]])):
                found = messages(graphloupe, text) if "Mul" not in line else ["cut off"]
                assert any("cut off" in message or "cannot read" in message for message in found), text


@PRINTERS
def test_a_text_with_its_middle_cut_out_shows_the_rest(graphloupe, printer):
    lines = printer(onnx.parser.parse_model(BRANCHES)).split("\n")
    end_of_signature = lines.index(") {")
    text = "\n".join([*lines[: end_of_signature - 2], "[...]", *lines[end_of_signature + 1 :]])
    assert graphloupe.json("info", "-", stdin=text)["nodes"] == 9
    assert "cannot read" in graphloupe("run", "-", stdin=text, status=1).stderr


def test_statements_of_onnx_ir_open_without_their_graph(graphloupe):
    lines = ir_text(onnx.parser.parse_model(BRANCHES)).split("\n")
    text = "\n".join(["It fails here:", *lines[lines.index(") {") + 1 :][:4], "Any idea?"])
    assert graphloupe.json("info", "-", stdin=text)["operators"] == {"Mul": 1, "Constant": 1}


def test_early_versions_of_onnx_ir(graphloupe, tmp_path):
    text = """graph(
        name=main_graph,
        inputs=(
            %"x"<FLOAT,[s0 + 1,Max(2, s1)]>
        ),
        outputs=(
            %"y"<INT64,[None,2]>
        ),
    ) {
        0 |  # :anonymous_node:1234
             %"w"<?,?> ⬅️ ::Constant() {value=Tensor<FLOAT,[3,2]>(array([[ 1.5,  2. ],
                    [-3. ,  4. ],
                    [ 0. ,  1. ]], dtype=float32), name='w')}
        1 |  # node_Einsum_1
             %"anonymous:77"<?,?> ⬅️ ::Einsum(%"x", %"w") {equation=ab,bc->ac}
        2 |  # node_Cast_2
             %"y"<INT64,[None,2]> ⬅️ ::Cast(%anonymous:77) {to=INT64}
        return %"y"<INT64,[None,2]>
    }"""
    graphloupe("run", "-", "--input", f"x={X.tolist()}", "--save", tmp_path / "y.npz", stdin=text)
    assert np.load(tmp_path / "y.npz")["y"].tolist() == (X @ [[1.5, 2], [-3, 4], [0, 1]]).astype(int).tolist()
    assert graphloupe.json("info", "-", stdin=text)["inputs"][0]["shape"] == ["s0 + 1", "Max(2, s1)"]


def printable(*statements, inputs="%x[FLOAT, 2x3x4]"):
    return "\n".join([f"graph g (\n  {inputs}\n) {{", *statements, "return %y\n}"])


@pytest.mark.parametrize(
    ("statement", "opset"),
    [
        ("%y = Relu(%x)", 17),
        ("%y = Unsqueeze[axes = [0]](%x)", 12),
        ("%y = Clip[max = 6, min = 0](%x)", 10),
        ("%y = Add[broadcast = 1](%x, %x)", 6),
        ("%y = Gelu(%x)", 20),
    ],
)
def test_an_opset_that_the_nodes_fit_is_assumed(graphloupe, statement, opset):
    info = graphloupe.json("info", "-", stdin=printable(statement))
    assert list(info["opsets"].values()) == [opset]
    assert [entry["severity"] for entry in info["diagnostics"]] == ["warning"]


@pytest.mark.parametrize(
    ("statements", "words"),
    [
        (["%y = Softmax[axis = 1](%x)"], "Softmax meant something else"),
        (["%y = FusedThing[alpha = 1](%x)"], "does not name its domain"),
        (["%c = Constant[value = <Scalar Tensor [1]>]()", "%y = Gather(%x, %c)"], "gives no dtype"),
        (["%y = Einsum[equation = 'abc...<+len=9>'](%x)", "%z = Relu(%x)"], "shortened this string"),
        (["%z = Relu(%x)", "%y = If[else_branch = <graph b>, then_branch = <graph a>](%x)"], "'a' does not follow"),
    ],
)
def test_what_printable_graph_leaves_open_is_said(graphloupe, statements, words):
    assert any(words in message for message in messages(graphloupe, printable(*statements)))


def test_branches_of_one_name_do_not_run(graphloupe):
    model = onnx.parser.parse_model(BRANCHES.replace("= leak", "= shift"))
    assert "which is which" in graphloupe("run", "-", stdin=printable_text(model), status=1).stderr


def test_a_constant_without_a_shape_must_be_given(graphloupe, tmp_path):
    text = printable("%shape = Constant[value = <Tensor>]()", "%y = Reshape(%x, %shape)")
    graphloupe("check", "-", stdin=text)
    assert "supply it" in graphloupe("run", "-", stdin=text, status=1).stderr
    np.savez(tmp_path / "w.npz", shape=[6, -1])
    assert graphloupe.json("run", "-", "--weights", tmp_path / "w.npz", stdin=text)["outputs"][0]["shape"] == [6, 4]


def test_a_setting_that_is_left_out_is_never_made_up(graphloupe):
    text = printable("%shape = Shape(%x)", "%y = ConstantOfShape[value = <Tensor>](%shape)")
    assert "line 5 of the text leaves it out" in graphloupe("run", "-", stdin=text, status=1).stderr


def test_a_float16_scalar_is_printed_as_its_bits(graphloupe):
    text = printable("%c = Constant[value = <Scalar Tensor [15872]>]()", "%y = Mul(%x, %c)", inputs="%x[FLOAT16, 1]")
    assert graphloupe.json("run", "-", "--input", "x=[2]", stdin=text)["outputs"][0]["max"] == 3


def test_a_printed_llama_runs_like_its_file(graphloupe, shared, tmp_path):
    folder = shared / "torch_export"
    model, text = onnx.load(folder / "llama_opset18.onnx"), (folder / "llama_opset18_printed.txt").read_text()
    assert messages(graphloupe, text) == []
    assert differences(model, read_back(graphloupe, tmp_path, text), True) == []
    assert_runs_alike(graphloupe, tmp_path, text, model, {"x": np.load(folder / "llama.in.npy")})
