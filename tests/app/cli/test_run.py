"""`graphloupe run`, against ONNX Runtime's run of the whole model."""

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper
from support.whole_model import all_values, relative_error, whole_session

X = np.array([[-5, 1, 2], [3, -8, 4]], np.float32)
CHAIN = "g (float[N, 3] x) => (float[N, 3] y) { a = Neg(x)  [root] b = Sqrt(a)  y = Abs(b) }"
SUM_BODY = "body = b (float[] s, float[] e) => (float[] t, float[] o) { t = Add(s, e)  o = Neg(t) }"

# Each has the input X.
GRAPHS = {
    "attention": """g (float[2, 3] x) => (y) <float[3] scale = {1, 2, 3}, int64[2] halves = {1, 2}> {
        n = LayerNormalization(x, scale)  t = Transpose(n)  scores = MatMul(n, t)  p = Softmax(scores)
        mixed = MatMul(p, x)  left, right = Split <axis = 1> (mixed, halves)  y = com.microsoft.Gelu(right) }""",
    "omitted inputs and outputs": """g (float[2, 3] x) => (y) <float top = {2}> {
        c = Clip(x, , top)  y, , inverse = Unique(c) }""",
    "constants and strings": """g (float[2, 3] x) => (y) {
        f = Constant <value_floats = [1.5, 2, 3]> ()  i = Constant <value_int = 7> ()
        words = Constant <value_strings = ["a", "bc"]> ()  text = Cast <to = 8> (i)  y = Mul(x, f) }""",
    "sequences": """g (float[2, 3] x) => (y) <int64 last = {-1}, int64 first = {0}> {
        rows = SplitToSequence(x)  more = SequenceInsert(rows, x, first)  fewer = SequenceErase(more, last)
        length = SequenceLength(fewer)  item = SequenceAt(fewer, last)
        mapped = SequenceMap(fewer, item) <body = b (float[] e, float[] k) => (float[] o) { o = Mul(e, k) }>
        y = ConcatFromSequence <axis = 0> (mapped) }""",
    "loop": """g (float[2, 3] x) => (y) <bool yes = {1}, int64 limit = {2}, int64 none = {0}> {
        y, all = Loop(, yes, x) <body = b (int64 i, bool go, float[2, 3] v) => (bool on, float[2, 3] w, float[2, 3] o) {
            on = Less(i, limit)  w = Add(v, x)  o = Neg(w) }>
        same, empty = Loop(none, , x) <
            body = c (int64 j, bool g, float[2, 3] p) => (bool h, float[2, 3] q, float[2, 3] r) {
            h = Identity(g)  q = Neg(p)  r = Abs(p) }> }""",
    "scan": f"""g (float[2, 3] x) => (y) <float[2] start = {{10, 20}}> {{
        y, all = Scan <num_scan_inputs = 1, scan_input_axes = [-1], scan_input_directions = [1],
                       scan_output_axes = [1], scan_output_directions = [1], {SUM_BODY}> (start, x) }}""",
    "seeded random operators": """g (float[2, 3] x) => (y) <int64 n = {3}, bool yes = {1}> {
        a = RandomNormalLike <seed = 1.0> (x)  y = RandomNormalLike <seed = 1.0> (x)
        all = Loop(n, yes) <body = b (int64 i, bool go) => (bool on, float[2] r) {
            on = Identity(go)  r = RandomUniform <seed = 2.0, shape = [2]> () }> }""",
    "functions": """g (float[2, 3] x) => (y) { a = local.Twice <by = 3.0> (x)  y = local.Twice <by = 0.5> (a) }
        <domain: "local", opset_import: ["" : 18, "local" : 1]>
        Twice <by> (p) => (q) { m = local.Scale <by: float = @by> (p)  q = local.Scale (m) }
        <domain: "local", opset_import: ["" : 18]>
        Scale <by: float = 10.0> (p) => (q) { m = Constant <value_float: float = @by> ()  q = Mul(p, m) }""",
}


@pytest.fixture
def model_file(tmp_path):
    def save(graph, opset=18):
        opsets = f'"" : {opset}, "local" : 1, "com.microsoft" : 1, "ai.onnx.ml" : 3'
        model = onnx.parser.parse_model(f"<ir_version: 9, opset_import: [{opsets}]> {graph}")
        onnx.save(model, tmp_path / "model.onnx")
        return tmp_path / "model.onnx"

    return save


@pytest.fixture
def saved(graphloupe, tmp_path):
    def run(*arguments, **options):
        graphloupe("run", *arguments, "--save", tmp_path / "out.npz", **options)
        return dict(np.load(tmp_path / "out.npz"))

    return run


def assert_all_match(saved, path):
    got = saved(path, "--input", f"x={X.tolist()}", "--all")
    expected = all_values(onnx.load(path), {"x": X})
    assert got.keys() == expected.keys()
    assert {name: error for name in got if (error := relative_error(got[name], expected[name])) > 1e-6} == {}


@pytest.mark.parametrize("name", GRAPHS)
def test_every_value_matches_the_whole_model(model_file, saved, name):
    assert_all_match(saved, model_file(GRAPHS[name]))


def test_scan_of_opset_8_has_batches_of_their_own_lengths(model_file, saved):
    graph = """g (float[2, 3] x) => (y) <float[2] start = {10, 20}, int64[2] lengths = {3, 2}> {
        y, all = Scan <num_scan_inputs = 1, directions = [1],
            body = b (float s, float e) => (float t, float o) { t = Add(s, e)  o = Neg(t) }> (lengths, start, x) }"""
    assert_all_match(saved, model_file(graph, opset=8))


def test_maps_go_in_and_come_out(model_file, saved):
    path = model_file("""g (map(string, float) m) => (y) {
        row = ai.onnx.ml.DictVectorizer <string_vocabulary = ["a", "b"]> (m)
        y = ai.onnx.ml.ZipMap <classlabels_int64s = [7, 9]> (row) }""")
    assert saved(path, "--input", 'm={"b": 2.5}') == {"y.0.7": 0, "y.0.9": 2.5}


def test_weights_are_read_from_external_data(saved, tmp_path):
    weight = np.random.default_rng(0).standard_normal((3, 8192), np.float32)
    model = onnx.parser.parse_model(
        '<ir_version: 9, opset_import: ["" : 18]> g (float[2, 3] x) => (y) { y = MatMul(x, w) }'
    )
    model.graph.initializer.append(numpy_helper.from_array(weight, "w"))
    onnx.save(model, tmp_path / "m.onnx", save_as_external_data=True, location="m.data")
    assert_all_match(saved, tmp_path / "m.onnx")


@pytest.mark.parametrize("memory", ["1G", "1K"])
@pytest.mark.parametrize("dtype", [np.float32, np.float16, np.float64])
def test_weights_large_enough_to_be_packed_give_the_same_products(saved, tmp_path, dtype, memory):
    random = np.random.default_rng(0)
    x, w, bias = (random.standard_normal(shape).astype(dtype) for shape in [(2, 512), (512, 512), (512,)])
    nodes = [helper.make_node("MatMul", ["x", "w"], ["a"]), helper.make_node("Gemm", ["x", "w", "b"], ["y"], transB=1)]
    x_info = helper.make_tensor_value_info("x", helper.np_dtype_to_tensor_dtype(x.dtype), x.shape)
    weights = [numpy_helper.from_array(w, "w"), numpy_helper.from_array(bias, "b")]
    graph = helper.make_graph(nodes, "g", [x_info], [onnx.ValueInfoProto(name=name) for name in "ay"], weights)
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 18)]), tmp_path / "model.onnx")
    np.save(tmp_path / "x.npy", x)
    got = saved(tmp_path / "model.onnx", "--input", f"x={tmp_path / 'x.npy'}", "--memory", memory)
    wide = x.astype(np.float64)
    assert relative_error(got["a"], (wide @ w).astype(dtype)) < 10 * np.finfo(dtype).eps
    assert relative_error(got["y"], (wide @ w.T + bias).astype(dtype)) < 10 * np.finfo(dtype).eps


def test_float16_is_rounded_after_each_node_unless_widened(model_file, saved):
    path = model_file("g (float16[1] x) => (float16[1] y) { square = Mul(x, x)  y = Sqrt(square) }")
    assert saved(path, "--input", "x=[300]")["y"] == np.inf
    widened = saved(path, "--input", "x=[300]", "--widen")["y"]
    assert relative_error(widened, whole_session(path).run(None, {"x": np.float16([300])})[0]) == 0


def test_generated_inputs_follow_the_seed_and_are_reported(graphloupe, model_file, saved):
    path = model_file("g (float[N, 3] x) => (y) { noise = RandomNormalLike(x)  y = Add(x, noise) }")
    first, again, other = (saved(path, "--dim", "N=5", "--seed", seed)["y"] for seed in (1, 1, 2))
    assert first.shape == (5, 3) and (first == again).all() and (first != other).all()
    assert [value["name"] for value in graphloupe.json("run", path)["generated_inputs"]] == ["x"]
    assert "generated from seed 0" in graphloupe("run", path).stderr


def test_until_stops_with_the_value(graphloupe, model_file, saved):
    path = model_file(CHAIN)
    report = graphloupe.json("run", path, "--until", "a")
    assert (report["status"], report["at"]["op"], report["outputs"]) == ("stopped", "Neg", [])
    assert list(saved(path, "--until", "root", "--all")) == ["a", "b"]
    assert (saved(path, "--until", "a", "--input", f"x={X.tolist()}")["a"] == -X).all()


def test_break_on_nan_names_the_node_that_made_it(graphloupe, model_file):
    arguments = ["run", model_file(CHAIN), "--input", f"x={X.tolist()}"]
    report = graphloupe.json(*arguments, "--break-on", "nan", status=1)
    assert report["status"] == "stopped"
    assert report["at"].items() >= {"node": "root", "op": "Sqrt", "inputs": ["a"], "outputs": ["b"]}.items()
    (output,) = graphloupe.json(*arguments, "--break-on", "inf")["outputs"]
    assert output.items() >= {"name": "y", "dtype": "float32", "shape": [2, 3], "nan": 4}.items()


def test_a_dead_kernel_fails_its_node_and_earlier_values_are_saved(graphloupe, model_file, saved):
    path = model_file("g (int32[2] x) => (y) { zero = Sub(x, x)  y = Div(x, zero) }")
    at = graphloupe.json("run", path, status=1)["at"]
    assert at["op"] == "Div" and "division by zero" in at["message"]
    assert saved(path, "--all", status=1)["zero"].tolist() == [0, 0]


def test_an_impossible_allocation_fails_its_node(graphloupe, model_file):
    path = model_file("g () => (y) <int64[2] shape = {1000000, 1000000}> { y = ConstantOfShape(shape) }")
    at = graphloupe.json("run", path, status=1)["at"]
    assert at["op"] == "ConstantOfShape" and "not enough memory" in at["message"]


def test_folders_of_tensor_messages_keep_the_true_types(graphloupe, model_file, tmp_path):
    path = model_file("g (bfloat16[2] x) => (bfloat16[2] y) { y = Identity(x) }")
    tensor = helper.make_tensor("x", onnx.TensorProto.BFLOAT16, [2], [1.5, -2])
    onnx.save_tensor(tensor, tmp_path / "input_0.pb")
    graphloupe("run", path, "--inputs", tmp_path, "--save", f"{tmp_path}/out/")
    output = onnx.load_tensor(tmp_path / "out/output_0.pb")
    assert output.data_type == onnx.TensorProto.BFLOAT16 and numpy_helper.to_array(output).tolist() == [1.5, -2]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--input", "z=1"], "no input named 'z'; it has 'x'"),
        (["--input", "x=[1, 2]"], "declared as float32[N,3], but is given as float32[2]"),
        (["--input", "x=absent.npy"], "neither a file nor a literal"),
        (["--dim", "M=2"], "no symbolic dimension 'M'"),
        (["--until", "z"], "named 'z'"),
        (["--break-on", "zero"], "nan or inf"),
        (["--memory", "lots"], "a size such as"),
        (["--save", "out.txt"], ".npz"),
    ],
)
def test_unusable_arguments_are_explained(graphloupe, model_file, arguments, message):
    assert message in graphloupe("run", model_file(CHAIN), *arguments, status=2).stderr
