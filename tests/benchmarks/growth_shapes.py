"""Graphs of many shapes and formats for growth.py, each at any size. All of them run, and have at least one ReLU."""

import subprocess
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from onnx import TensorProto, helper, numpy_helper

node = helper.make_node
OPSETS = [helper.make_opsetid("", 18), helper.make_opsetid("local", 1)]


def port(name, shape=(2,), dtype=TensorProto.FLOAT):
    return helper.make_tensor_value_info(name, dtype, shape)


def onnx_model(nodes, inputs=("v0",), outputs=None, weights=(), functions=(), **more):
    inputs, outputs = (
        [port(each) if isinstance(each, str) else each for each in ports]
        for ports in (inputs, outputs or nodes[-1].output)
    )
    graph = helper.make_graph(nodes, "g", inputs, outputs, weights, **more)
    return helper.make_model(graph, ir_version=9, opset_imports=OPSETS, functions=functions).SerializeToString()


def steps(count, name=lambda i: f"n{i}"):
    return [node(("Relu", "Tanh", "Neg")[i.bit_count() % 3], [f"v{i}"], [f"v{i + 1}"], name(i)) for i in range(count)]


def chain(n):
    return onnx_model(steps(n))


def unsorted(n):
    return onnx_model(steps(n, lambda i: None)[::-1], outputs=[f"v{n}"])


def scopes(n):
    nodes = steps(n, lambda i: f"/model/layers.{i // 20}/block{i // 5 % 4}/op_{i % 5}")
    return onnx_model(nodes, value_info=[port(f"v{i}") for i in range(1, n)])


def long_names(n):
    return onnx_model(steps(100, lambda i: f"/{'layer_' * n}/{i}"))


def wide_node(n):
    names = [f"r{i}" for i in range(n)]
    return onnx_model([*(node("Relu", ["v0"], [name]) for name in names), node("Sum", names, ["y"])])


def one_value_in_every_slot(n):
    return onnx_model([node("Relu", ["v0"], ["r"]), node("Sum", ["r"] * n, ["y"])])


def many_results(n):
    names = [f"r{i}" for i in range(n)]
    nodes = [node("Relu", ["v0"], ["r"]), node("Split", ["r"], names, num_outputs=n), node("Sum", names, ["y"])]
    return onnx_model(nodes, [port("v0", [2 * n])])


def many_inputs(n):
    nodes = [node("Add", [f"v{i}", f"x{i + 1}"], [f"v{i + 1}"]) for i in range(n)]
    return onnx_model([node("Relu", ["x0"], ["v0"]), *nodes], [f"x{i}" for i in range(n + 1)])


def many_outputs(n):
    return onnx_model(steps(n), outputs=[f"v{i + 1}" for i in range(n)])


def many_weights(n):
    weights = [numpy_helper.from_array(np.float32([i, 1]), f"w{i}") for i in range(n)]
    nodes = [node("Max", [f"v{i}", f"w{i}"], [f"v{i + 1}"]) for i in range(n)]
    return onnx_model([*nodes, node("Relu", [f"v{n}"], ["y"])], weights=weights)


def many_constants(n):
    nodes = []
    for i in range(n):
        nodes.append(node("Constant", [], [f"c{i}"], value=numpy_helper.from_array(np.float32([i, 1]))))
        nodes.append(node("Neg", [f"c{i}"], [f"d{i}"]))
        nodes.append(node("Max", [f"v{i}", f"d{i}"], [f"v{i + 1}"]))
    return onnx_model([*nodes, node("Relu", [f"v{n}"], ["y"])])


def many_functions(n):
    body = [node("Relu", ["a"], ["b"])]
    functions = [helper.make_function("local", f"F{i}", ["a"], ["b"], body, OPSETS[:1]) for i in range(n)]
    return onnx_model([node(f"F{i}", [f"v{i}"], [f"v{i + 1}"], domain="local") for i in range(n)], functions=functions)


def many_attributes(n):
    names = [f"a{i}" for i in range(n)]
    function = helper.make_function("local", "F", ["a"], ["b"], [node("Relu", ["a"], ["b"])], OPSETS[:1], names)
    return onnx_model([node("F", ["v0"], ["y"], domain="local", **dict.fromkeys(names, 1))], functions=[function])


def many_branches(n):
    def branch(op, i):
        return helper.make_graph([node(op, [f"v{i}"], [f"{op}{i}"])], f"{op}_{i}", [], [port(f"{op}{i}")])

    nodes = [
        node("If", ["c"], [f"v{i + 1}"], then_branch=branch("Relu", i), else_branch=branch("Neg", i)) for i in range(n)
    ]
    return onnx_model(nodes, ["v0", port("c", [], TensorProto.BOOL)])


def torchscript_chain(n):
    yield "graph(%v0 : Float(2)):"
    for i in range(n):
        yield f"  %c{i} : int = prim::Constant[value=1]()"
        yield f"  %r{i} : Float(2) = aten::relu(%v{i})"
        yield f"  %v{i + 1} : Float(2) = aten::add(%r{i}, %v0, %c{i})"
    yield f"  return (%v{n})"


def torchscript_blocks(n):
    yield "graph(%v0 : Float(2), %c : bool):"
    for i in range(n):
        yield f"  %v{i + 1} : Float(2) = prim::If(%c)\n    block0():\n      %r{i} : Float(2) = aten::relu(%v{i})"
        yield f"      -> (%r{i})\n    block1():\n      -> (%v{i})"
    yield f"  return (%v{n})"


def mlir_chain(n):
    tensor = "!torch.vtensor<[2],f32>"
    yield f"func.func @main(%v0: {tensor}) -> {tensor} {{"
    for i in range(n):
        yield f"  %v{i + 1} = torch.aten.relu %v{i} : {tensor} -> {tensor}"
    yield f"  return %v{n} : {tensor}\n}}"


def fx_chain(n):
    yield 'class GraphModule(torch.nn.Module):\n    def forward(self, v0: "f32[2]"):'
    for i in range(n):
        yield f'        v{i + 1}: "f32[2]" = torch.ops.aten.relu.default(v{i});  v{i} = None'
    yield f"        return (v{n},)"


TENSOR = "<Tensor[Float32], (2)>"
UNARY = f"\n      : ({TENSOR}) -> ({TENSOR})"


def mindspore_header(graphs):
    return f"# IR entry: @g0\n# Total subgraphs: {graphs}\n\n# Params:\n%para1_x: {TENSOR}\n"


def mindspore_chain(n):
    yield mindspore_header(1) + "\nsubgraph @g0() {"
    for i in range(n):
        yield f"  %{i}(a{i}) = ReLU({f'%{i - 1}' if i else '%para1_x'}){UNARY}"
    yield f"  Return(%{n - 1})\n      : ({TENSOR})\n}}"


def mindspore_nested(n):
    """Each graph reads a value of the one around it, and calls the next."""
    yield mindspore_header(n)
    for i in range(n):
        yield f"subgraph @g{i}{f' parent: [subgraph @g{i - 1}]' if i else ''}() {{"
        yield f"  %0(a) = ReLU({f'$(@g{i - 1}:a)' if i else '%para1_x'}){UNARY}"
        if i + 1 < n:
            yield f"  %1(b) = call @g{i + 1}()\n      : () -> ({TENSOR})"
        yield f"  Return(%{int(i + 1 < n)})\n      : ({TENSOR})\n}}\n"


@dataclass
class Shape:
    make: Callable
    size: int
    extension: str = ".onnx"
    # Where the program writes the file, from one with this extension.
    converted_from: str = ""
    relu: str = "Relu"
    tanh: str = "Tanh"
    # The commands that rightly refuse it.
    refused: tuple = ()

    def write(self, program, folder, size):
        path = folder / f"m{size}{self.extension}"
        source = path.with_suffix(self.converted_from or self.extension)
        content = self.make(size)
        source.write_bytes(content if isinstance(content, bytes) else "\n".join([*content, ""]).encode())
        if source != path:
            subprocess.run([program, "convert", source, "-o", path], check=True, capture_output=True)
        return path


TORCHSCRIPT = {"relu": "aten::relu", "tanh": "aten::tanh", "refused": ("simplify",)}
MLIR = TORCHSCRIPT | {"relu": "torch.aten.relu", "tanh": "torch.aten.tanh"}
FX = TORCHSCRIPT | {"relu": "*relu*", "tanh": "aten.tanh.default"}
MINDSPORE = {"relu": "ReLU", "refused": ("simplify",)}
SHAPES = {
    "chain": Shape(chain, 3000),
    "unsorted": Shape(unsorted, 3000, refused=("check",)),
    "scopes": Shape(scopes, 3000),
    "long-names": Shape(long_names, 5000),
    "wide-node": Shape(wide_node, 10_000),
    "one-value-in-every-slot": Shape(one_value_in_every_slot, 10_000),
    "many-results": Shape(many_results, 5000),
    "many-inputs": Shape(many_inputs, 2000),
    "many-outputs": Shape(many_outputs, 3000),
    "many-weights": Shape(many_weights, 3000),
    "many-constants": Shape(many_constants, 1500),
    "many-functions": Shape(many_functions, 1000),
    "many-attributes": Shape(many_attributes, 5000),
    "many-branches": Shape(many_branches, 1000),
    "onnx-prototext": Shape(chain, 3000, ".textproto", ".onnx"),
    "onnx-json": Shape(chain, 3000, ".json", ".onnx"),
    "onnx-syntax": Shape(chain, 3000, ".onnxtxt", ".onnx"),
    "torchscript": Shape(torchscript_chain, 1500, ".txt", **TORCHSCRIPT),
    "torchscript-blocks": Shape(torchscript_blocks, 1000, ".txt", **TORCHSCRIPT),
    "torch-mlir": Shape(mlir_chain, 3000, ".mlir", **MLIR),
    "fx-text": Shape(fx_chain, 2000, ".py", **FX),
    "torch-export": Shape(fx_chain, 1000, ".pt2", ".py", **FX),
    "mindspore": Shape(mindspore_chain, 3000, ".ir", **MINDSPORE),
    "mindir": Shape(mindspore_chain, 3000, ".mindir", ".ir", **MINDSPORE),
    "mindspore-nested": Shape(mindspore_nested, 200, ".ir", relu="ReLU", refused=("simplify", "export")),
}
