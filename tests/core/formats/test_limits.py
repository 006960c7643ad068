"""Small files that ask for too much. Each must be refused within 2 GiB and 10 s of processor time."""

import json
import os
import resource
import subprocess
import zipfile

import numpy as np
import pytest
from onnx import TensorProto, helper, numpy_helper
from support.wire_format import field, mindir, nested

DEPTH = 100_000
HEADER = '<ir_version: 9, opset_import: ["" : 18, "local" : 1]>\n'
NEGATION = HEADER + "g (float[2] x) => (float[2] y) { y = Neg(x) }"


def cap():
    # A sanitizer reserves terabytes, and is several times slower.
    if "ASAN_OPTIONS" not in os.environ:
        resource.setrlimit(resource.RLIMIT_DATA, (2 << 30, 2 << 30))
        resource.setrlimit(resource.RLIMIT_CPU, (10, 10))


@pytest.fixture
def capped(graphloupe, tmp_path):
    """Runs a subcommand on a model's text or bytes, and gives all that it printed."""

    def run(subcommand, model, *options, statuses=(1, 2)):
        if isinstance(model, str | bytes):
            (tmp_path / "model").write_bytes(model.encode() if isinstance(model, str) else model)
            model = tmp_path / "model"
        command = [graphloupe.path, subcommand, model, *options]
        result = subprocess.run(command, preexec_fn=cap, capture_output=True, text=True, timeout=600, cwd=tmp_path)
        assert result.returncode in statuses, result.stdout[:1000] + result.stderr[:3000]
        return result.stdout[:100_000] + result.stderr[:100_000]

    return run


def chain(line, count=DEPTH):
    return "".join(line.replace("NEXT", str(i + 1)).replace("THIS", str(i)) for i in range(count))


def torchscript(statements):
    return f"graph(%x : bool):\n{statements}\nreturn (%x)\n"


def mlir(statements):
    return f"func.func @f(%x: !torch.bool) {{\n{statements}\nreturn\n}}\n"


def mindspore(statements, graphs=""):
    return f"# IR entry: @g0\nsubgraph @g0(%para1_x) {{\n{statements}\nReturn(%0)\n}}\n{graphs}"


def binary_onnx(graph):
    return field(1, 9) + field(7, graph)


def modules(slots, count):
    holds = '  torch.slot "a", %mTHIS : !torch.nn.Module<"M">\n' * slots
    return mlir("") + chain(f'%mNEXT = torch.nn_module {{\n{holds}}} : !torch.nn.Module<"M">\n', count)


NESTED = {
    "onnx graphs": lambda: binary_onnx(nested([1, 5, 6], DEPTH)),
    "onnx types": lambda: binary_onnx(field(11, field(2, nested([4, 1], DEPTH)))),
    "onnx protobuf text": lambda: (
        "ir_version: 9\ngraph {\n" + 'node { op_type: "If" attribute { g {\n' * DEPTH + "}}}\n" * DEPTH + "}"
    ),
    "onnx json": lambda: (
        '{"irVersion": 9, "graph": ' + '{"node": [{"attribute": [{"g":\n' * DEPTH + "{}" + "}]}]}\n" * DEPTH + "}"
    ),
    "onnx syntax": lambda: (
        HEADER + "g () => (y) {\ny = If(c) <then_branch =\n" * DEPTH + "g () => (y) {}" + ">}\n" * DEPTH
    ),
    "onnx syntax types": lambda: HEADER + f"g ({'seq(' * DEPTH}float{')' * DEPTH} x) => (float y) {{\ny = Neg(x)\n}}",
    "torchscript blocks": lambda: torchscript(" = prim::If(%x)\nblock0():\n" * DEPTH + "-> ()\n" * DEPTH),
    "torchscript blocks in trailers": lambda: (
        "graph(%x : bool):\n"
        + (
            " = prim::If(%x)\nblock0():\n" * 100
            + " = prim::F_0()\n"
            + "-> ()\n" * 100
            + "return ()\nwith prim::F_0 = graph(%x : bool):\n"
        )
        * (DEPTH // 100)
    ),
    "torchscript types": lambda: torchscript(f"%y : {'(' * DEPTH}int{')' * DEPTH} = aten::f()"),
    "torchscript literals": lambda: torchscript(f"%y : int = prim::Constant[value={'[' * DEPTH}{']' * DEPTH}]()"),
    "mlir regions": lambda: mlir("torch.prim.If %x -> () {\n" * DEPTH + "}\n" * DEPTH),
    "mlir types": lambda: mlir(f"%y = a.b : !torch.{'list<' * DEPTH}int{'>' * DEPTH}"),
    "mlir attributes": lambda: mlir(f"a.b {{c = {'[' * DEPTH}{']' * DEPTH}}}"),
    "mlir modules": lambda: modules(1, DEPTH // 10),
    "mindspore parents": lambda: mindspore(
        "%0(a) = Neg(%para1_x)", chain("subgraph @gNEXT parent: [subgraph @gTHIS]() {\nReturn(%para1_x)\n}\n")
    ),
    "mindspore closures": lambda: mindspore(
        "%0(a) = Neg(%para1_x)", chain("subgraph @gNEXT() {\n%0(a) = Neg($(@gTHIS:%0))\nReturn(%0)\n}\n")
    ),
    "mindspore dat": lambda: chain("funcgraph fg_NEXT[fg_THIS](\n) {\nPrimitive::Return{prim_type=1}(I64(1))\n}\n"),
    "mindspore literals": lambda: mindspore(f"%0(a) = Neg({'(' * DEPTH}1{')' * DEPTH})"),
    "mindir attributes": lambda: mindir(field(8, nested([17], DEPTH))),
}


@pytest.mark.parametrize("name", NESTED)
def test_nesting_without_end_is_refused(capped, name):
    assert "nested more than" in capped("check", NESTED[name]())


def test_an_edit_script_that_is_nested_without_end_is_refused(capped, tmp_path):
    (tmp_path / "edits.json").write_text("[" * DEPTH + "]" * DEPTH)
    assert "nested more than" in capped("edit", NEGATION, "--script", "edits.json", "-o", "out.onnx")


def splat(shape):
    sizes = ",".join(map(str, shape))
    type_ = f"!torch.vtensor<[{sizes}],f32>"
    return f"""func.func @f() -> {type_} {{
      %w = torch.vtensor.literal(dense<1.5> : tensor<{sizes.replace(",", "x")}xf32>) : {type_}
      %y = torch.aten.neg %w : {type_} -> {type_}
      return %y : {type_}
    }}"""


def with_weight(weight):
    dense = isinstance(weight, TensorProto)
    node = helper.make_node("Neg", ["w"], ["y"])
    output = helper.make_tensor_value_info("y", TensorProto.FLOAT, [None] * len(weight.dims))
    graph = helper.make_graph([node], "g", [], [output], **{"initializer" if dense else "sparse_initializer": [weight]})
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 18)]).SerializeToString()


def sparse(shape):
    values = numpy_helper.from_array(np.ones(1, np.float32), "w")
    return with_weight(helper.make_sparse_tensor(values, numpy_helper.from_array(np.zeros(1, np.int64)), shape))


def dense(shape):
    return with_weight(TensorProto(name="w", data_type=TensorProto.FLOAT, dims=shape, raw_data=b"1234"))


@pytest.mark.parametrize("subcommand", ["check", "run"])
@pytest.mark.parametrize(
    "model, shape, message",
    [
        (dense, [2**62, 2**62], "more elements than can be counted"),
        (dense, [2**32, 2**32, 0], "more elements than can be counted"),
        (dense, [1] * DEPTH, "100000 dimensions, and the limit is 128"),
        (splat, [2**62, 2**62], "more elements than can be counted"),
        (splat, [1] * DEPTH, "100000 dimensions, and the limit is 128"),
        (splat, [10**6, 10**6], "1000000000000 elements, and the limit is"),
        (sparse, [2**62, 2**62], "more elements than can be counted"),
        (sparse, [10**6, 10**6], "1000000000000 elements, and the limit is"),
    ],
)
def test_absurd_shapes_are_refused(capped, subcommand, model, shape, message):
    printed = capped(subcommand, model(shape))
    # A statement that could not be read is reported by `check`, and leaves the run without its weight.
    assert message in printed or (subcommand == "run" and "'w'" in printed)


def test_an_absurd_splat_is_saved_as_one_but_not_spelled_out(capped, tmp_path):
    capped("convert", splat([10**6, 10**6]), "-o", "out.mlir", statuses=[0])
    assert "tensor<1000000x1000000xf32>" in (tmp_path / "out.mlir").read_text()
    assert "the limit is" in capped("convert", splat([10**6, 10**6]), "-o", "out.onnx")
    assert "the limit is" in capped("convert", sparse([10**6, 10**6]), "-o", "out.onnxtext")
    assert not (tmp_path / "out.onnx").exists()


def test_a_splat_within_the_limit_that_does_not_fit_in_memory_fails_its_run(capped):
    if "ASAN_OPTIONS" in os.environ:
        pytest.skip("needs the cap on memory")
    assert "not enough memory" in capped("run", splat([2**17, 2**16]))


@pytest.mark.parametrize(
    "text, message",
    [
        (
            "!t0 = !torch.int\n" + chain("!tNEXT = !torch.tuple<!tTHIS, !tTHIS>\n", 64) + mlir(""),
            "more than 1024 parts",
        ),
        (modules(2, 64), "more than 1000000 parts"),
        (mlir(chain("%rTHIS:65536 = a.b\n", 500)), "more results than"),
    ],
    ids=["aliases", "modules", "results"],
)
def test_text_that_multiplies_itself_is_refused(capped, text, message):
    assert message in capped("check", text)


@pytest.mark.parametrize("start", [NEGATION, torchscript("")], ids=["onnx", "torchscript"])
def test_a_text_beyond_the_limit_is_not_read(capped, tmp_path, start):
    path = tmp_path / "long.txt"
    path.write_text(start + " " * 8192)
    os.truncate(path, 5 << 30)
    assert "the text has 5.0 GiB, and the limit is 4.0 GiB" in capped("info", path)


RECURSIVE = {
    "onnx": HEADER
    + 'g (float[2] x) => (float[2] y) { y = local.F(x) }\n<domain: "local", opset_import: ["local" : 1]>\n'
    "F (a) => (b) { c = local.F(a)\n b = local.F(c) }",
    "mlir": "func.func @f(%x: !torch.vtensor<[2],f32>) -> !torch.vtensor<[2],f32> {\n"
    "%y = call @f(%x) : (!torch.vtensor<[2],f32>) -> !torch.vtensor<[2],f32>\nreturn %y : !torch.vtensor<[2],f32>\n}",
    "mindspore": "# IR entry: @f\n%para1_x: <Tensor[Float32], (2)>\nsubgraph @f() {\n"
    "%0(a) = call @f(%para1_x)\n%1(b) = Neg(%0)\nReturn(%1)\n}",
}


@pytest.mark.parametrize("name", RECURSIVE)
def test_a_function_that_calls_itself_opens_and_its_run_fails(capped, name):
    capped("check", RECURSIVE[name], statuses=[0, 1])
    assert "recursion seems to be infinite" in capped("run", RECURSIVE[name], statuses=[1])
    if name != "onnx":
        printed = capped("convert", RECURSIVE[name], "-o", "out.onnx")
        assert "calls itself" in printed or "nested more than" in printed


def write_bomb(path, names, declared):
    """Each record is 4 MiB of zeros, and claims to be `declared` bytes."""
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name in names:
            archive.writestr(name, bytes(4 << 20))
            archive.getinfo(name).file_size = declared
    return path


@pytest.mark.parametrize(
    "declared, message", [(600 << 20, "would unpack to"), (2**60, "would unpack to"), (100, "damaged")]
)
def test_an_npz_that_unpacks_without_end_is_refused(capped, tmp_path, declared, message):
    bomb = write_bomb(tmp_path / "in.npz", ["x.npy", "y.npy"], declared)
    assert message in capped("run", NEGATION, "--inputs", bomb)


@pytest.mark.parametrize("declared, message", [(600 << 20, "would unpack to"), (100, "cannot load this archive")])
def test_a_torchscript_archive_that_unpacks_without_end_is_refused(capped, tmp_path, declared, message):
    bomb = write_bomb(tmp_path / "net.pt", ["net/version", "net/data.pkl", "net/constants.pkl"], declared)
    assert message in capped("info", bomb)


@pytest.mark.parametrize(
    "shape, message", [((2**40, 2**40), "can be counted"), ((2**40,), "cut short"), ((1,) * 200, "limit is 128")]
)
def test_an_npy_header_cannot_ask_for_memory(capped, tmp_path, shape, message):
    with open(tmp_path / "x.npy", "wb") as file:
        np.lib.format.write_array_header_1_0(file, {"descr": "<f4", "fortran_order": True, "shape": shape})
    assert message in capped("run", NEGATION, "--input", "x=x.npy")


def test_an_edit_cannot_go_past_the_limits(capped, tmp_path):
    for edit in [
        {"op": "set-shape", "value": "x", "to": [1] * DEPTH},
        {"op": "freeze", "value": "x", "to": {"dtype": "float32", "shape": [10**6, 10**6], "fill": 1}},
    ]:
        (tmp_path / "edits.json").write_text(json.dumps({"version": 1, "edits": [edit]}))
        assert "the limit is" in capped("edit", NEGATION, "--script", "edits.json", "-o", "out.onnx")


def test_models_near_the_limits_open(capped):
    capped("check", dense([1] * 128), statuses=[0])
    capped("check", torchscript(" = prim::If(%x)\nblock0():\n" * 198 + "-> ()\nblock1():\n-> ()\n" * 198), statuses=[0])
    capped("check", splat([128256, 16384]), statuses=[0])


# Past the 100 levels that protobuf parses by default, and within our limit.
DEEP_PARTS = {
    "training graph.onnx": (nested([1, 5, 6], 60), lambda part: binary_onnx(field(2, "g")) + field(20, field(1, part))),
    "type attribute.onnx": (
        nested([4, 1], 75),
        lambda part: binary_onnx(field(1, field(4, "Optional") + field(5, field(14, part) + field(20, 13)))),
    ),
    "attribute.mindir": (nested([17], 150), lambda part: mindir(field(8, field(1, "deep") + part))),
}


@pytest.mark.parametrize("name", DEEP_PARTS)
def test_deep_parts_within_the_limit_are_saved_whole(capped, tmp_path, name):
    part, model_with = DEEP_PARTS[name]
    capped("convert", model_with(part), "-o", name, statuses=[0])
    assert part in (tmp_path / name).read_bytes()
