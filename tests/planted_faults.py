"""Plants one fault in an ONNX model, for the tests and the benchmark of `compare`."""

import numpy as np
import onnx
from onnx import numpy_helper

ORDERED = {"Sub", "Div"}
MISTAKEN = {"Add": "Sub", "Mul": "Add", "Neg": "Abs", "Relu": "Abs", "Sqrt": "Abs", "Reciprocal": "Abs"}
MISTAKEN |= {"Sigmoid": "Tanh", "Erf": "Tanh", "Softmax": "LogSoftmax", "ReduceMean": "ReduceMax"}
FLOATS = {onnx.TensorProto.FLOAT, onnx.TensorProto.FLOAT16}


def attribute(node, name):
    return next((a for a in node.attribute if a.name == name), None)


def constants(model):
    """Each constant that one node alone reads, by name."""
    readers = {}
    for node in model.graph.node:
        for name in node.input:
            readers[name] = readers.get(name, 0) + 1
    tensors = {t.name: t for t in model.graph.initializer}
    tensors |= {n.output[0]: n.attribute[0].t for n in model.graph.node if n.op_type == "Constant"}
    scales = {name for name in tensors if name.endswith("_scale")}
    return {name: tensor for name, tensor in tensors.items() if readers.get(name) == 1 and name not in scales}


def replace(tensor, array):
    tensor.CopyFrom(
        numpy_helper.from_array(array.astype(onnx.helper.tensor_dtype_to_np_dtype(tensor.data_type)), tensor.name)
    )


def possible_faults(model, folder):
    """By kind, the nodes that can take the fault, each with the function that plants it."""
    own = constants(model)
    faults = {"weight": [], "epsilon": [], "padding": [], "swap": []}
    for node in model.graph.node:
        for tensor in (own[name] for name in node.input if name in own):
            if tensor.data_type in FLOATS and tensor.dims:
                faults["weight"].append((node, lambda random, t=tensor: change_weight(t, random, folder)))
            elif tensor.data_type in FLOATS and 0 < numpy_helper.to_array(tensor) < 1e-4:
                faults["epsilon"].append((node, lambda random, t=tensor: replace(t, np.array(draw_epsilon(random)))))
        if epsilon := attribute(node, "epsilon"):
            faults["epsilon"].append((node, lambda random, a=epsilon: setattr(a, "f", draw_epsilon(random))))
        if (pads := attribute(node, "pads")) and pads.ints[0] > 0:
            faults["padding"].append((node, lambda _, a=pads: shift_padding(a)))
        if node.op_type in ORDERED:
            faults["swap"].append((node, lambda _, n=node: n.input.reverse()))
    return {kind: places for kind, places in faults.items() if places}


def draw_epsilon(random):
    return 10 ** random.uniform(-3, -1)


def change_weight(tensor, random, folder):
    """One element in a hundred moves by about the weight's own magnitude."""
    array = numpy_helper.to_array(tensor, str(folder)).copy()
    chosen = random.choice(array.size, max(1, array.size // 100), replace=False)
    array.flat[chosen] += random.standard_normal(chosen.size) * np.abs(array).mean(dtype=float)
    replace(tensor, array)


def shift_padding(pads):
    """From the top to the bottom, so that shapes still fit."""
    pads.ints[0] -= 1
    pads.ints[len(pads.ints) // 2] += 1


def plant(model, random, folder=""):
    """Gives the kind of the fault, and the node that has it. `folder` holds the model's external data."""
    faults = possible_faults(model, folder)
    kind = random.choice(sorted(faults))
    node, apply = faults[kind][random.integers(len(faults[kind]))]
    apply(random)
    return kind, node


def scramble_names(model, random):
    """Deals the names of all nodes and values out afresh, so that they mislead."""
    graph = model.graph
    values = [v.name for v in (*graph.input, *graph.initializer)] + [name for n in graph.node for name in n.output]
    renamed = dict(zip(values, map(str, random.permutation(values)), strict=True)) | {"": ""}
    for value in (*graph.input, *graph.output, *graph.initializer, *graph.value_info):
        value.name = renamed[value.name]
    for node, name in zip(graph.node, random.permutation([n.name for n in graph.node]), strict=True):
        node.name = str(name)
        node.input[:] = [renamed[value] for value in node.input]
        node.output[:] = [renamed[value] for value in node.output]


def all_nodes(graph):
    for node in graph.node:
        yield node
        for held in node.attribute:
            yield from all_nodes(held.g)


def remove_names(model):
    """Numbers the values, and leaves the nodes without names and metadata. Gives the values' old names by the new."""
    graph = model.graph
    values = [v.name for v in graph.initializer] + [name for n in graph.node for name in n.output if name]
    renamed = {name: f"t{index}" for index, name in enumerate(values)}
    for value in (*graph.output, *graph.initializer, *graph.value_info):
        value.name = renamed.get(value.name, value.name)
        value.ClearField("metadata_props")
    for node in all_nodes(graph):
        for field in ("name", "metadata_props", "doc_string"):
            node.ClearField(field)
        node.input[:] = [renamed.get(value, value) for value in node.input]
        node.output[:] = [renamed.get(value, value) for value in node.output]
    return {new: old for old, new in renamed.items()}


def source_of(node):
    """The operator that PyTorch's exporter made the node from. The older exporter tells only the module."""
    metadata = {entry.key: entry.value for entry in node.metadata_props}
    return metadata.get("pkg.torch.onnx.fx_node", node.name.rpartition("/")[0])


def rest_of_layer(model, node):
    """The node, and those after it that the same operator of the source became."""
    nodes, results = [node], set(node.output)
    for later in model.graph.node:
        if results.intersection(later.input) and source_of(later) == source_of(node):
            nodes.append(later)
            results.update(later.output)
    return nodes


def faults_of_operators(model):
    """As possible_faults gives them: a node becomes another operator, so it needs no constant to be wrong."""
    return [
        (node, lambda _, n=node: setattr(n, "op_type", MISTAKEN[n.op_type]))
        for node in model.graph.node
        if node.op_type in MISTAKEN
    ]
