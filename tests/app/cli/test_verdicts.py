"""Nothing passes without evidence."""

import json

import numpy as np
import onnx
import pytest
from onnx import numpy_helper
from support.saved_models import parse, save_external, shifter

TWO = "g (float[4] x) => (float[4] a, float[4] b) { a = Relu(x)  b = Tanh(x) }"
TORCHSCRIPT = (
    "graph(%x : Float(2)):\n  %y : Tensor = aten::neg(%x)\nBROKEN  %z : Tensor = aten::abs(%y)\n  return (%z)\n"
)
ONNX = (
    '<ir_version: 8, opset_import: ["" : 18]>\ng (float[2] x) => (float[2] z) {\n  y = Neg(x)\nBROKEN  z = Abs(y)\n}\n'
)
MLIR = """func.func @main(%x: !torch.vtensor<[2],f32>) -> !torch.vtensor<[2],f32> {
  %y = torch.aten.neg %x : !torch.vtensor<[2],f32> -> !torch.vtensor<[2],f32>
BROKEN  return %y : !torch.vtensor<[2],f32>
}
"""
MINDSPORE = """# IR entry: @net
%para1_x: <Tensor[Float32], (2)>
subgraph @net() {
  %0(y) = Neg(%para1_x)
BROKEN  %1(z) = Abs(%0)
  Return(%1)
}
"""
DUMPS = {"torchscript": TORCHSCRIPT, "onnx": ONNX, "mlir": MLIR, "mindspore": MINDSPORE}


@pytest.fixture
def compare(graphloupe, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(a, b, *options, status):
        onnx.save(parse(a), "a.onnx")
        onnx.save(parse(b), "b.onnx")
        result = graphloupe("compare", "a.onnx", "b.onnx", "--run", "--json", *options, status=status)
        return json.loads(result.stdout) if result.stdout else result.stderr

    return run


@pytest.mark.parametrize(
    ("b", "finding", "status"),
    [
        ("g (float[4] x) => (float[4] a) { a = Relu(x) }", ("b", "missing"), 1),
        ("g (float[4] x) => (float[4] other) { other = Tanh(x) }", ("a", "missing"), 1),
        (
            "g (float[4] x) => (float[4] a, float[1,4] b) { a = Relu(x)  t = Tanh(x)  b = Flatten <axis = 0> (t) }",
            ("b", "shape"),
            1,
        ),
        (
            "g (float[4] x) => (float[4] c, float[4] a, float[4] b) { a = Relu(x)  b = Tanh(x)  c = Neg(x) }",
            ("c", "extra"),
            0,
        ),
        (
            "g (float[4] x) => (float[4] a, double[4] b) { a = Relu(x)  t = Tanh(x)  b = Cast <to = 11> (t) }",
            ("b", "dtype"),
            0,
        ),
    ],
)
def test_outputs_are_held_against_each_other(compare, b, finding, status):
    report = compare(TWO, b, status=status)
    assert [(entry["output"], entry["kind"]) for entry in report["outputs"]] == [finding]
    assert report["verdict"] == ("different" if status else "same")


def shifted(function, shift):
    return f"""g (float[4] x) => (float[4] r, float[4] y) <float k = {{{shift}}}> {{
        r = Relu(x)  s = Sub(x, k)  y = {function}(s) }}"""


def test_other_inputs_are_tried_where_an_output_is_all_nan(compare):
    assert compare(shifted("Log", 50), shifted("Log", 50), status=0)["verdict"] == "same"
    assert compare(shifted("Log", 50), shifted("Sqrt", 50), status=1)["first_divergence"]["b"] == "y"


def test_larger_sizes_are_tried_where_an_output_is_empty(compare):
    tail = (
        "g (float[n] x) => (float[?] y) <int64[1] from = {1}, int64[1] to = {99}> { t = Slice(x, from, to)  y = OP(t) }"
    )
    assert compare(tail.replace("OP", "Sin"), tail.replace("OP", "Cos"), status=1)["verdict"] == "different"
    assert (
        compare(tail.replace("OP", "Sin"), tail.replace("OP", "Cos"), "--dim", "n=1", status=1)["verdict"]
        == "nothing-shown"
    )


@pytest.mark.parametrize(
    ("shift", "options"), [(1e9, []), (50, ["--input", "x=[1, 2, 3, 4]"])], ids=["no input helps", "given"]
)
def test_nans_alone_show_nothing(compare, shift, options):
    report = compare(shifted("Log", shift), shifted("Sqrt", shift), *options, status=1)
    assert report["verdict"] == "nothing-shown" and report["differs"] and "'y'" in report["doubts"][0]


@pytest.mark.parametrize(
    ("shift", "status", "said"), [(50, 0, "floats from 100 to 1000"), (10**9, 1, "Nothing could be compared")]
)
def test_a_verification_needs_numbers(graphloupe, tmp_path, shift, status, said):
    (tmp_path / "m.txt").write_text(f"""graph(%x : Float(4)):
  %k : int = prim::Constant[value={shift}]()
  %one : int = prim::Constant[value=1]()
  %s : Float(4) = aten::sub(%x, %k, %one)
  %y : Float(4) = aten::log(%s)
  return (%y)
""")
    result = graphloupe("convert", tmp_path / "m.txt", "-o", tmp_path / "m.onnx", "--verify", status=status)
    assert said in result.stdout + result.stderr


def capped(first, second, cap):
    return f"""g (float[2] {first}, float[2] {second}) => (float[2] y) <float c = {{{cap}}}> {{
        m = Min({second}, c)  y = Add({first}, m) }}"""


@pytest.mark.parametrize("names", [("p", "q"), ("q", "r"), ("p", "r")], ids=["of A", "of B", "of both"])
def test_given_inputs_go_by_the_names_of_either_model(compare, names):
    np.savez("in.npz", **dict(zip(names, np.float32([[0, 0], [70, 70]]), strict=True)))
    report = compare(capped("p", "q", 100), capped("q", "r", 50), "--inputs", "in.npz", status=1)
    assert report["first_divergence"]["max_abs_error"] == 20


def test_a_given_input_with_a_default_reaches_both(compare):
    graph = "g (float[2] x, float[2] k) => (float[2] y) <float[2] k = {1, 1}> { y = Mul(x, k) }"
    assert compare(graph, graph, "--input", "k=[5, 5]", status=0)["verdict"] == "same"


def test_a_misnamed_array_is_not_replaced_by_a_generated_one(graphloupe, compare):
    np.savez("in.npz", p=np.float32([0, 0]), typo=np.float32([70, 70]))
    assert "'typo'" in compare(capped("p", "q", 100), capped("p", "q", 50), "--inputs", "in.npz", status=2)
    assert "'typo'" in graphloupe("run", "a.onnx", "--inputs", "in.npz", status=2).stderr
    graphloupe("run", "a.onnx", "--inputs", "in.npz", "--input", "q=[1, 1]")


def test_a_file_after_a_gap_in_a_folder_of_inputs_is_used(graphloupe, tmp_path):
    onnx.save(parse("g (float a, float b, float c) => (float y) { y = Neg(c) }"), tmp_path / "m.onnx")
    for index in (0, 2):
        onnx.save_tensor(numpy_helper.from_array(np.float32(9)), tmp_path / f"input_{index}.pb")
    assert graphloupe.json("run", tmp_path / "m.onnx", "--inputs", tmp_path)["outputs"][0]["max"] == -9


def test_models_whose_weights_are_missing_are_not_called_equal(graphloupe, tmp_path):
    a, b = (save_external(shifter(shift), tmp_path / f"{shift}/m.onnx") for shift in (1, 2))
    for path in (a, b):
        path.with_name("m.onnx.data").unlink()
    for options in ([], ["--run"]):
        assert graphloupe.json("compare", a, b, *options, status=1)["verdict"] != "same"


@pytest.mark.parametrize("name", DUMPS)
def test_nothing_goes_past_a_statement_that_was_not_read(graphloupe, tmp_path, name):
    path = tmp_path / "dump"
    path.write_text(DUMPS[name].replace("BROKEN", "  %9 = = =\n"))
    line = DUMPS[name].split("BROKEN")[0].count("\n") + 1
    assert f"line {line}" in graphloupe("run", path, status=1).stderr
    graphloupe("run", path, "--until", "y")
    assert "not read whole" in graphloupe("compare", path, path, status=1).stdout
    graphloupe("compare", path, path, "--run", status=1)
    if name != "onnx":
        assert f"line {line}" in graphloupe("convert", path, "-o", tmp_path / "out.onnx", status=1).stderr
        assert not (tmp_path / "out.onnx").exists()


def test_an_unread_statement_of_another_function_is_no_hindrance(graphloupe, tmp_path):
    (tmp_path / "m.mlir").write_text(
        "module {\n"
        + MLIR.replace("BROKEN", "")
        + MLIR.replace("main", "other").replace("BROKEN", "  %9 = = =\n")
        + "}\n"
    )
    graphloupe("run", tmp_path / "m.mlir", "--entry", "main")
    graphloupe("run", tmp_path / "m.mlir", "--entry", "other", status=1)


def test_text_without_a_readable_node_does_not_open(graphloupe):
    text = "graph(%x : Tensor):\n  %y : Tensor = ??\n  return (%y)\n"
    assert "line 2" in graphloupe("info", "-", stdin=text, status=2).stderr
    assert graphloupe.json("info", "-", stdin="graph(%x : Tensor):\n  return (%x)\n")["nodes"] == 0


WHOLE_DUMP = "graph(%x : Float(2)):\n  %y : Float(2) = aten::relu(%x)\n  return (%y)\n"


@pytest.mark.parametrize("text", [WHOLE_DUMP * 2, WHOLE_DUMP.replace("  return", "  %z : Float(2) = ??\n  return")])
def test_a_text_is_not_replaced_by_the_part_of_it_that_was_read(graphloupe, tmp_path, text):
    path = tmp_path / "log.txt"
    path.write_text(text)
    graphloupe("convert", path, "-o", path, status=2)
    graphloupe("edit", path, "--script", "-", "-o", path, stdin='{"version": 1, "edits": []}', status=2)
    assert path.read_text() == text
    assert "left out" in graphloupe("convert", path, "-o", tmp_path / "part.txt").stderr
