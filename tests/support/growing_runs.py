"""Models whose size is one number, for the tests and the benchmark of how a run's cost grows."""

import onnx
from onnx import TensorProto, helper


def vector(name, shape=(2,), dtype=TensorProto.FLOAT):
    return helper.make_tensor_value_info(name, dtype, shape)


def saved(path, nodes, inputs, outputs):
    graph = helper.make_graph(nodes, "g", inputs, outputs)
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 18)], ir_version=9), path)
    return path


def torch_list_loop(folder, count):
    """Stacks x * i for each i below `count`. The in-place operator must not make the list be read anew."""
    path = folder / "list_loop.txt"
    path.write_text(f"""graph(%x : Float(2)):
  %n : int = prim::Constant[value={count}]()
  %zero : int = prim::Constant[value=0]()
  %yes : bool = prim::Constant[value=1]()
  %items : Tensor[] = prim::ListConstruct()
   = prim::Loop(%n, %yes)
    block0(%i : int):
      %copy : Tensor = aten::clone(%x)
      %item : Tensor = aten::mul_(%copy, %i)
      %longer : Tensor[] = aten::append(%items, %item)
      -> (%yes)
  %y : Tensor = aten::stack(%items, %zero)
  return (%y)
""")
    return path


def onnx_sequence_loop(folder, count):
    """The same in ONNX."""
    path = folder / "sequence_loop.onnx"
    text = f"""<ir_version: 9, opset_import: ["" : 18]> g (float[2] x) => (float[N, 2] y) <int64 n = {{{count}}}> {{
        empty = SequenceEmpty()
        all = Loop(n, , empty) <body = b (int64 i, bool go, seq(float[2]) items) => (bool go, seq(float[2]) longer) {{
            factor = Cast <to = 1> (i)  item = Mul(x, factor)  longer = SequenceInsert(items, item) }}>
        y = ConcatFromSequence <axis = 0, new_axis = 1> (all) }}"""
    onnx.save(onnx.parser.parse_model(text), path)
    return path


def wide_sum(folder, count):
    names = [f"v{index}" for index in range(count)]
    nodes = [helper.make_node("Neg", ["x"], [name]) for name in names] + [helper.make_node("Sum", names, ["y"])]
    return saved(folder / "wide.onnx", nodes, [vector("x")], [vector("y")])


def many_inputs(folder, count):
    """Each has an open dimension."""
    names = [f"x{index}" for index in range(count)]
    join = helper.make_node("Concat", names, ["y"], axis=1)
    return saved(folder / "inputs.onnx", [join], [vector(name, ("batch", 2)) for name in names], [vector("y", None)])


def onnx_chain(folder, count):
    nodes = [helper.make_node("Neg", [f"v{index}"], [f"v{index + 1}"]) for index in range(count)]
    return saved(folder / "chain.onnx", nodes, [vector("v0")], [vector(f"v{count}")])


def mindspore_chain(folder, count):
    tensor = "<Tensor[Float32], (2)>"
    operands = ["%para1_x"] + [f"%{index}" for index in range(count)]
    lines = ["#IR entry : @chain.1", "#Total params : 1", f"%para1_x : {tensor}", "subgraph @chain.1() {"]
    for index in range(count):
        lines += [f"  %{index}(v) = Neg({operands[index]})", f"      : ({tensor}) -> ({tensor})"]
    path = folder / "chain.ir"
    path.write_text("\n".join([*lines, f"  Return({operands[-1]})", f"      : ({tensor})", "}", ""]))
    return path


def largest_element(folder):
    reduce = helper.make_node("ReduceMax", ["x"], ["y"])
    return saved(folder / "largest.onnx", [reduce], [vector("x", ("n",))], [vector("y", (1,))])
