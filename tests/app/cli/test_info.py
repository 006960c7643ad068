"""`info`, `check`, and what every subcommand does with unusable arguments and files."""

import onnx
import pytest

MODEL = """<ir_version: 9, opset_import: ["" : 18]>
    g (float[batch, 3] x, bool c) => (float[batch, 3] y) {
        a = Relu(x)
        y = If (c) <then_branch = yes () => (float[batch, 3] t) { t = Relu(a) },
                    else_branch = no () => (float[batch, 3] e) { e = Neg(a) }> }"""


def save(tmp_path, text):
    onnx.save(onnx.parser.parse_model(text), tmp_path / "model.onnx")
    return tmp_path / "model.onnx"


def test_info_counts_nested_graphs(graphloupe, tmp_path):
    info = graphloupe.json("info", save(tmp_path, MODEL))
    assert (info["format"], info["dumps"], info["graphs"], info["nodes"]) == ("onnx", 1, 3, 4)
    assert info["operators"] == {"If": 1, "Neg": 1, "Relu": 2}
    assert info["inputs"][0] == {"name": "x", "dtype": "float32", "shape": ["batch", 3]}
    assert info["diagnostics"] == []
    assert "y: float32[batch,3]" in graphloupe("info", tmp_path / "model.onnx").stdout


def test_info_shows_one_node(graphloupe, tmp_path):
    model = save(tmp_path, MODEL.replace("Neg(a)", "LeakyRelu<alpha = 0.25>(a)"))
    node = graphloupe.json("info", model, "--node", "e", "--graph", "no")
    assert (node["op"], node["attributes"]) == ("LeakyRelu", {"alpha": 0.25})
    assert node["inputs"] == [{"name": "a", "dtype": "float32", "shape": ["batch", 3]}]
    branches = graphloupe.json("info", model, "--node", "y")["attributes"]
    assert branches == {"then_branch": {"graph": "yes"}, "else_branch": {"graph": "no"}}
    assert "alpha: 0.25" in graphloupe("info", model, "--node", "e").stdout
    assert "ghost" in graphloupe("info", model, "--node", "ghost", status=2).stderr


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ([], ["a", "y", "t", "e"]),
        (["--op", "Relu"], ["a", "t"]),
        (["--op", "*e*", "--name", "e*"], ["e"]),
        (["--graph", "yes"], ["t"]),
        (["--op", "Rel"], []),
    ],
)
def test_info_lists_nodes(graphloupe, tmp_path, options, expected):
    model = save(tmp_path, MODEL)
    assert [node["node"] for node in graphloupe.json("info", model, "--nodes", *options)["nodes"]] == expected
    printed = graphloupe("info", model, "--nodes", *options)
    assert [line.split()[0] for line in printed.stdout.splitlines()] == expected
    assert ("no node matches" in printed.stderr) == (not expected)


def test_a_listed_node_has_its_types_but_no_large_tensor(graphloupe, tmp_path):
    constants = f"s = Constant <value = float[1] {{2}}> ()  l = Constant <value = float[100] {{{'1, ' * 99}1}}> ()"
    model = save(tmp_path, MODEL.replace("a = Relu(x)", f"{constants}  a = Relu(x)"))
    small, large, *_, last = graphloupe.json("info", model, "--nodes")["nodes"]
    assert small["attributes"]["value"]["data"] == [2]
    assert large["attributes"] == {"value": {"dtype": "float32", "shape": [100]}}
    assert (last["graph"], last["outputs"]) == ("no", [{"name": "e", "dtype": "float32", "shape": ["batch", 3]}])
    assert graphloupe("info", model, "--op", "Neg").stdout == "e  Neg(a) -> e: float32[batch,3]  (in no)\n"
    assert "--nodes" in graphloupe("info", model, "--nodes", "--node", "a", status=2).stderr


def test_check_names_the_node_at_fault(graphloupe, tmp_path):
    assert graphloupe("check", save(tmp_path, MODEL)).stdout == "0 errors, 0 warnings\n"
    broken = save(tmp_path, MODEL.replace("Neg(a)", "Neg(ghost)"))
    problem = graphloupe.json("check", broken, status=1)["diagnostics"][0]
    assert (problem["severity"], problem["node"]) == ("error", "e") and "ghost" in problem["message"]
    assert graphloupe.json("info", broken)["nodes"] == 4


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        (["info"], "FILE is missing"),
        (["info", "a", "b"], "Unexpected argument 'b'"),
        (["info", "a", "--jsn"], "jsn"),
        (["info", "a", "--dump", "0"], "--dump takes a whole number from 1"),
        (["check", "no-such-file.onnx"], "No such file"),
        (["edit", "a", "-o", "b"], "either --script or --do"),
    ],
)
def test_unusable_arguments_exit_with_2(graphloupe, arguments, reason):
    result = graphloupe(*arguments, status=2)
    assert reason in result.stderr and result.stdout == ""


@pytest.mark.parametrize(
    ("script", "reason"),
    [('{"version": 2, "edits": []}', "version 2"), ("[]", "has the form"), ('{"version": 1,\n"edits": [}', "line 2")],
)
def test_an_unusable_script_is_refused(graphloupe, tmp_path, script, reason):
    model = save(tmp_path, MODEL)
    assert reason in graphloupe("edit", model, "--script", "-", "-o", tmp_path / "o", stdin=script, status=2).stderr


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_scripts_are_read_as_editors_save_them(graphloupe, tmp_path, encoding):
    script = tmp_path / "édits.json"
    script.write_text('{"version": 1,\r\n\t"edits": [{"op": "rename", "value": "x", "to": "größe"}]} \r\n', encoding)
    graphloupe("edit", save(tmp_path, MODEL), "--script", script, "-o", tmp_path / "out.onnx")
    assert onnx.load(tmp_path / "out.onnx").graph.input[0].name == "größe"
