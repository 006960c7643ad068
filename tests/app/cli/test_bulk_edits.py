"""`edit --do`, selectors, `replace`, `merge` and the verdicts of passes, judged by ONNX Runtime and formulas."""

import numpy as np
import onnx
import pytest
from support.whole_model import whole_session

LAYERS = """layers (float[N, 2] x, bool c) => (float[N, 2] y) <float[2] w = {1, 2}> {
    ["a/mlp/act"] p = LeakyRelu <alpha = 0.5> (x)
    ["a/attn/act"] q = LeakyRelu (p)
    [choice] r = If (c) <then_branch = yes () => (float[N, 2] t) { ["b/mlp/act"] t = LeakyRelu <alpha = 0.3> (q) },
                         else_branch = no () => (float[N, 2] e) { e = Neg(q) }>
    [call] s = local.Step(r)
    [square] k = Mul(w, w)
    [scale] y = Mul(s, k) }
    <domain: "local", opset_import: ["" : 18]>
    Step (u) => (v) { ["c/mlp/act"] v = LeakyRelu <alpha = 0.2> (u) }"""
X = np.float32([[-5, 1], [3, -8]])


def layers(*slopes):
    return np.where(X < 0, X * np.prod(slopes), X) * [1, 4]


def save(path, text, opset=18, **options):
    header = f'<ir_version: 9, opset_import: ["" : {opset}, "local" : 1]>'
    onnx.save(onnx.parser.parse_model(header + text), path, **options)
    return path


class Editor:
    def __init__(self, graphloupe, folder):
        self.graphloupe, self.source, self.out = graphloupe, save(folder / "in.onnx", LAYERS), folder / "out.onnx"

    def __call__(self, *edits, flags=(), status=0):
        self.out.unlink(missing_ok=True)
        words = [word for edit in edits for word in ("--do", edit)]
        result = self.graphloupe("edit", self.source, "-o", self.out, *words, *flags, status=status)
        assert self.out.exists() == (status == 0)
        if status == 0:
            onnx.checker.check_model(self.out, full_check=True)
        return result.stdout + result.stderr

    def outputs(self, **inputs):
        session = whole_session(str(self.out))
        results = session.run(None, inputs or {"x": X, "c": np.array(True)})
        return {output.name: result for output, result in zip(session.get_outputs(), results, strict=True)}

    def gives(self, expected, **inputs):
        np.testing.assert_allclose(self.outputs(**inputs)["y"], expected, rtol=1e-5)


@pytest.fixture
def edit(graphloupe, tmp_path):
    return Editor(graphloupe, tmp_path)


BY_MAX = "F <alpha> (x) => (y) { a = Constant <value_float: float = @alpha> ()  s = Mul(x, a)  y = Max(x, s) }"


@pytest.mark.parametrize(
    "command, slopes",
    [
        ("set-attribute select.op=LeakyRelu select.name=*/mlp/* name=alpha to=.9", (0.9, 0.01, 0.9, 0.9)),
        ('set-attribute select={"op": "Leaky*"} graph=yes name=alpha to=2', (0.5, 0.01, 2, 0.2)),
        ("remove-attribute select=*/act name=alpha", (0.01,) * 4),
        ("bypass select=[a/mlp/act, a/attn/*]", (0.3, 0.2)),
        ("set-operator select=a/* to=Identity", (0.3, 0.2)),
        ("insert-node select=a/* operator=LeakyRelu attributes.alpha=3", (0.5, 3, 0.01, 3, 0.3, 0.2)),
        (f'replace select.op=LeakyRelu with="{BY_MAX}"', (0.5, 0.01, 0.3, 0.2)),
        ("replace select=*/mlp/* with='F (x) => (x) { }'", (0.01,)),
    ],
)
def test_a_selector_reaches_into_branches_and_functions(edit, command, slopes):
    edit(command)
    edit.gives(layers(*slopes))


def test_replaced_nodes_stay_under_their_names(edit):
    edit(f'replace select.op=LeakyRelu with="{BY_MAX}"')
    nodes = onnx.load(edit.out).graph.node
    assert [node.name for node in nodes[:3]] == [f"a/mlp/act/{op}" for op in ("Constant", "Mul", "Max")]
    assert nodes[2].output == ["p"]


def test_renames_take_patterns(edit):
    edit("rename node=*/mlp/* to=*.ff.*", "rename value=* to=v_*", "rename value=v_x to=12", "rename value=12 to=x*")
    assert onnx.load(edit.out).graph.node[0].name == "a.ff.act"
    np.testing.assert_allclose(
        edit.outputs(**{"x*": X, "v_c": np.array(True)})["v_y"], layers(0.5, 0.01, 0.3, 0.2), rtol=1e-5
    )
    # A name that a value has is no pattern.
    edit("rename value=p to=*p", "rename value=*p to=plain", "rename select.op=Mul to=last/*")
    graph = onnx.load(edit.out).graph
    assert (graph.node[0].output[0], graph.node[-1].name) == ("plain", "last/scale")


@pytest.mark.parametrize(
    "command, reason",
    [
        ("bypass select.op=Gelu", "no node matches"),
        ("bypass select.kind=Mul", '"kind" is not one of its keys'),
        ("bypass select=square node=square", "cannot be used together"),
        ("set-attribute select=* name=alpha to=1", "at node 'choice'"),
        ("remove-attribute select.op=Mul name=alpha", "none of the selected nodes"),
        ("rename node=a/*/act to=act", "would both be called 'act'"),
        ("rename value=*t to=*q", "would both be called 'q'"),
        ("rename node=a/* to=*/*", "more *"),
        ("replace select.op=Mul with='F (x) => (y) { y = Neg(x) }'", "has 2 inputs"),
        ("replace select=call with='F (x) => (y) { y = Gelu(x) }'", "has no operator 'Gelu'"),
        ("replace select=call with='F (x) => (y) { y = Add(x, z) }'", "'z'"),
        ("replace select=call with='F (x) => (y) {\n y = Neg(x }'", "line 2"),
        ("replace select=call with='<opset_import: [\"\" : 11]> F (x) => (y) { y = Softmax(x) }'", "differs in"),
        ("bypass square", "expected KEY=VALUE"),
        ("bypass node='square", "not closed"),
        ("bypass node=square node=scale", "given twice"),
        ("simplfy", "no edit called"),
    ],
)
def test_a_refusal_names_its_cause(edit, command, reason):
    assert reason in edit(command, status=2)


def test_a_pass_is_verified_between_edits_that_change_the_numbers(edit, tmp_path):
    edits = ("bypass select=a/*", "fold-constants", "set-attribute select=c/* name=alpha to=2", "inline-functions")
    printed = edit(*edits)
    assert printed.count("matches its source") == 2 and "x 1×2" in printed and "x 2×2" in printed
    edit.gives(layers(0.3, 2))
    assert "matches" not in edit(*edits, flags=["--no-verify"])

    (tmp_path / "samples").mkdir()
    for index in range(3):
        np.savez(tmp_path / "samples" / f"{index}.npz", x=np.ones((7, 2), np.float32), c=np.array(index > 0))
    printed = edit("fold-constants", flags=["--inputs", tmp_path / "samples"])
    assert "x 7×2" in printed and "All 3 samples match" in printed
    assert "x 5×2" in edit("fold-constants", flags=["--dim", "N=5"])
    assert "x 2×2" in edit("fold-constants", flags=["--input", "x=[[1,2],[3,4]]"])


def test_a_model_that_cannot_run_is_written_unverified(edit):
    save(edit.source, "g (float[2] x) => (float[2] y) { dead = Neg(x)  y = local.Mystery(x) }")
    printed = edit("remove-dead-nodes")
    assert "not verified" in printed and "Mystery" in printed


@pytest.fixture
def before(tmp_path):
    """In another folder, with a data file, and with names and a function that the layers have too."""
    model = onnx.parser.parse_model("""<ir_version: 9, opset_import: ["" : 18, "local" : 1]>
        before (uint8[B, 2] x) => (float[B, 2] pixels, float[B, 2] y) {
            [scale] y = Cast <to = 1> (x)  p = Sub(y, w)  pixels = local.Step(p) }
        <domain: "local", opset_import: ["" : 18]> Step (u) => (v) { v = Add(u, u) }""")
    model.graph.initializer.append(onnx.numpy_helper.from_array(np.float32([10, 20]), "w"))
    (tmp_path / "other").mkdir()
    onnx.save(model, tmp_path / "other/before.onnx", save_as_external_data=True, size_threshold=0)
    return tmp_path / "other/before.onnx"


def test_merge_puts_a_model_in_front(edit, before):
    printed = edit(f"merge file='{before}' connect.pixels=x")
    assert "'y' of" in printed and "is called 'y_1'" in printed
    for file in before.parent.iterdir():
        file.unlink()
    given = np.uint8([[8, 21], [12, 16]])
    pixels = (given - np.float32([10, 20])) * 2
    outputs = edit.outputs(x=given, c=np.array(True))
    np.testing.assert_allclose(outputs["y"], np.where(pixels < 0, pixels * 0.0003, pixels) * [1, 4], rtol=1e-5)
    np.testing.assert_array_equal(outputs["y_1"], given)
    assert len(outputs) == 2


def test_merge_puts_a_model_of_another_opset_behind(edit, tmp_path):
    after = save(
        tmp_path / "after.onnx",
        "g (float[M, 2] x) => (float[M] y) { y = ReduceMax <axes = [1], keepdims = 0> (x) }",
        13,
    )
    assert "matches its source" in edit(f"merge file='{after}' connect.y=x at=back")
    edit.gives(layers(0.5, 0.01, 0.3, 0.2).max(1))


@pytest.mark.parametrize("pair, reason", [("y=c", "takes bool"), ("nothing=x", "must lead from")])
def test_merge_refuses_what_does_not_connect(edit, before, pair, reason):
    assert reason in edit(f"merge file='{before}' connect.{pair}", status=2)


def test_a_node_inserted_before_a_closure_stands_before_its_call(graphloupe, tmp_path):
    types = "\n      : (<Tensor[Float32], (2)>) -> (<Tensor[Float32], (2)>)"
    (tmp_path / "in.ir").write_text(f"""# IR entry: @outer
# Total subgraphs: 2

# Params:
%para1_x: <Tensor[Float32], (2)>

subgraph @outer() {{
  %0(a) = ReLU(%para1_x){types}
  %1(b) = call @inner()
  Return(%1)
}}

subgraph @inner parent: [subgraph @outer]() {{
  %0(c) = Square($(@outer:a)){types}
  Return(%0)
}}
""")
    edits = ["--do", "insert-node select.op=ReLU operator=Tanh", "--do", "bypass select.op=ReLU"]
    graphloupe("edit", tmp_path / "in.ir", *edits, "-o", tmp_path / "out.ir")
    listed = graphloupe.json("info", tmp_path / "out.ir", "--nodes")["nodes"]
    assert [node["op"] for node in listed] == ["Tanh", "call", "Square"]
    graphloupe("run", tmp_path / "out.ir", "--input", "para1_x=[-1, 2]", "--save", tmp_path / "y.npz")
    np.testing.assert_allclose(*np.load(tmp_path / "y.npz").values(), np.tanh([-1, 2]) ** 2, rtol=1e-5)
