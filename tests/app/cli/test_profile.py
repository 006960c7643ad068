"""`graphloupe run --profile` and `--trace`."""

import json

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper
from support import growing_runs
from support.growing_runs import saved, vector
from support.whole_model import all_values

LOOP = """<ir_version: 9, opset_import: ["" : 18]> g (float[256] x) => (float[256] y) <int64 n = {5}> {
    a = Neg(x)
    b = Loop(n, , a) <body = body (int64 i, bool go, float[256] v) => (bool go, float[256] w) {
        twice = Concat <axis = 0> (v, v)  top = ReduceMax(twice)  w = Sub(v, top) }>
    y = Abs(b) }"""


@pytest.fixture
def loop(tmp_path):
    onnx.save(onnx.parser.parse_model(LOOP), tmp_path / "loop.onnx")
    return tmp_path / "loop.onnx"


def random_graph(path, seed):
    """Forty nodes in four scopes. Each reads earlier values, and a Reshape shares the memory of its input."""
    random = np.random.default_rng(seed)
    nodes, names = [], ["x"]
    for index in range(40):
        a, b = (names[-min(len(names), int(random.geometric(0.3)))] for _ in range(2))
        op, inputs, attributes = [
            ("Neg", [a], {}),
            ("Reshape", [a, "flat"], {}),
            ("Concat", [a, b, "w"], {"axis": 0}),
            ("Slice", [a, "start", "end"], {}),
        ][random.integers(4)]
        names.append(f"v{index}")
        nodes.append(helper.make_node(op, inputs, [names[-1]], f"/part{index // 10}/{op}_{index}", **attributes))
    model = onnx.load(saved(path, nodes, [vector("x", (100,))], [vector(names[-1], None), vector("v7", None)]))
    weights = {"w": np.ones(70, np.float32), "flat": np.array([-1]), "start": np.array([1]), "end": np.array([90])}
    model.graph.initializer.extend(numpy_helper.from_array(array, name) for name, array in weights.items())
    onnx.save(model, path)
    return model


def alive_by_step(model):
    """For each node, the size of each buffer that it or a later one reads or makes, by the buffer's first name."""
    nodes = model.graph.node
    sizes = {"x": 400} | {name: v.nbytes for name, v in all_values(model, {"x": np.ones(100, np.float32)}).items()}
    buffer, first, last = {"x": "x"}, {"x": 0}, {}
    for step, node in enumerate(nodes):
        buffer[node.output[0]] = buffer[node.input[0]] if node.op_type == "Reshape" else node.output[0]
        first.setdefault(buffer[node.output[0]], step)
        last |= {buffer[name]: step for name in [*node.input, *node.output] if name in buffer}
    last |= {buffer[output.name]: len(nodes) for output in model.graph.output}
    return [{name: sizes[name] for name in first if first[name] <= step <= last[name]} for step in range(len(nodes))]


@pytest.mark.parametrize("seed", range(8))
def test_memory_follows_the_lifetimes_of_values(graphloupe, tmp_path, seed):
    model = random_graph(tmp_path / "m.onnx", seed)
    options = ["--profile", "--trace", tmp_path / "trace.json", "--memory", "1" if seed % 2 else "1G"]
    memory = graphloupe.json("run", tmp_path / "m.onnx", *options)["profile"]["memory"]
    alive = alive_by_step(model)
    totals = [sum(sizes.values()) for sizes in alive]
    step = totals.index(max(totals))
    assert (memory["peak_bytes"], memory["step"], memory["node"]) == (totals[step], step, model.graph.node[step].name)
    assert [value["bytes"] for value in memory["values"]] == sorted(alive[step].values(), reverse=True)
    assert memory["weight_bytes"] == 70 * 4 + 3 * 8
    events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    changes = [total for index, total in enumerate(totals) if index == 0 or total != totals[index - 1]]
    assert [event["args"]["bytes"] for event in events if event["ph"] == "C"] == changes


def test_groups_and_operators_sum_their_nodes(graphloupe, tmp_path):
    model = random_graph(tmp_path / "m.onnx", 0)
    profile = graphloupe.json("run", tmp_path / "m.onnx", "--profile")["profile"]
    seconds = {node["name"]: node["seconds"] for node in profile["nodes"]}
    assert seconds.keys() == {node.name for node in model.graph.node}
    assert list(seconds.values()) == sorted(seconds.values(), reverse=True)
    assert profile["seconds"] == pytest.approx(sum(seconds.values()))
    for row in profile["operators"]:
        assert row["seconds"] == pytest.approx(sum(s for name, s in seconds.items() if f"/{row['name']}_" in name))
    assert sorted(row["name"] for row in profile["groups"]) == ["part0", "part1", "part2", "part3"]
    for row in profile["groups"]:
        assert row["seconds"] == pytest.approx(sum(s for name, s in seconds.items() if f"/{row['name']}/" in name))
    assert profile["warm_up_seconds"] > 0


def test_a_loop_holds_its_steps(graphloupe, loop):
    trace = loop.with_name("trace.json")
    profile = graphloupe.json("run", loop, "--profile", "--trace", trace)["profile"]
    assert {node["name"]: node["count"] for node in profile["nodes"]} == {"a": 1, "b": 1, "y": 1} | dict.fromkeys(
        ["twice", "top", "w"], 5
    )
    # The loop's own operand lives until the loop ends, beside what the second iteration is given.
    assert {value["name"]: value["bytes"] for value in profile["memory"]["values"]} == {
        "twice": 2048, "a": 1024, "v": 1024, "i": 8, "go": 1,
    }  # fmt: skip
    events = [event for event in json.loads(trace.read_text())["traceEvents"] if event["ph"] == "X"]
    assert [event["name"] for event in events] == ["a", "b", *["twice", "top", "w"] * 5, "y"]
    outer, last = events[1], events[-2]
    assert outer["ts"] + outer["dur"] == pytest.approx(last["ts"] + last["dur"])
    assert profile["groups"][0]["seconds"] == pytest.approx(outer["dur"] / 1e6, rel=1e-2)
    assert "peak memory: 4.0 KiB at node 'twice' (Concat)" in graphloupe("run", loop, "--profile").stdout


def test_torch_views_and_writes_take_no_new_memory(graphloupe, tmp_path):
    (tmp_path / "m.txt").write_text("""graph(%x : Float(16, 16)):
  %a : Tensor = aten::neg(%x)
  %view : Tensor = aten::t(%a)
  %b : Tensor = aten::relu_(%view)
  %y : Tensor = aten::mm(%b, %a)
  return (%y, %x)
""")
    memory = graphloupe.json("run", tmp_path / "m.txt", "--profile")["profile"]["memory"]
    assert (memory["peak_bytes"], memory["node"]) == (3 * 1024, "y")


@pytest.mark.parametrize("make", [growing_runs.torch_list_loop, growing_runs.onnx_sequence_loop])
def test_a_list_that_grew_counts_in_full(graphloupe, tmp_path, make):
    memory = graphloupe.json("run", make(tmp_path, 300), "--profile")["profile"]["memory"]
    assert (memory["peak_bytes"], memory["node"]) == (2 * 300 * 8, "y")


def test_a_trace_replaces_nothing_that_it_should_not(graphloupe, loop, tmp_path):
    assert ".json" in graphloupe("run", loop, "--trace", loop, status=2).stderr
    graphloupe("convert", loop, "-o", tmp_path / "model.json")
    assert (
        "replace the model"
        in graphloupe("run", tmp_path / "model.json", "--trace", tmp_path / "model.json", status=2).stderr
    )
    assert "only the outputs" in graphloupe("run", loop, "--backend", "ort", "--profile", status=2).stderr

    nodes = [helper.make_node("Neg", ["x"], ["a"]), helper.make_node("NoSuchOperator", ["a"], ["y"])]
    (tmp_path / "trace.json").write_text("earlier")
    graphloupe(
        "run",
        saved(tmp_path / "m.onnx", nodes, [vector("x")], [vector("y")]),
        "--trace",
        tmp_path / "trace.json",
        status=1,
    )
    assert (tmp_path / "trace.json").read_text() == "earlier"
