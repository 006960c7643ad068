"""Prints ONNX models with the real printers, and tells what a model that was read from such text has wrong."""

import warnings

import onnx
import onnx_ir
from onnx import AttributeProto, helper, numpy_helper


def ir_text(model):
    return str(onnx_ir.serde.deserialize_model(model))


def printable_text(model):
    """With the line by which a user gives the opset."""
    opset = next((opset.version for opset in model.opset_import if opset.domain in ("", "ai.onnx")), 1)
    with warnings.catch_warnings(action="ignore"):
        return f"# opset {opset}\n{helper.printable_graph(model.graph)}"


def is_left_out(tensor):
    return tensor.data_location == onnx.TensorProto.EXTERNAL


def tensor_differences(source, read, where, tolerance):
    if (list(source.dims), source.data_type) != (list(read.dims), read.data_type):
        yield f"{where}: another dtype or shape"
    elif not is_left_out(read):
        expected, got = numpy_helper.to_array(source), numpy_helper.to_array(read)
        is_same = expected.tolist() == got.tolist() or expected.tobytes() == got.tobytes()
        if not is_same and not (tolerance and abs(expected - got).max() <= tolerance * max(1, abs(expected).max())):
            yield f"{where}: other numbers"


def node_differences(source, read, with_types, tolerance):
    where = f"{source.op_type} {list(source.output)}"
    outline = [(n.op_type, n.domain, list(n.input), [o for o in n.output if o]) for n in (source, read)]
    attributes = [{attribute.name: attribute for attribute in node.attribute} for node in (source, read)]
    if outline[0] != outline[1] or attributes[0].keys() != attributes[1].keys():
        yield f"{where}: read as {outline[1]} with {list(attributes[1])}"
        return
    if with_types and source.name != read.name:
        yield f"{where}: another name"
    for name, expected in attributes[0].items():
        got = attributes[1][name]
        if (expected.type, expected.ref_attr_name) != (got.type, got.ref_attr_name):
            yield f"{where}: {name} has another type"
        elif expected.ref_attr_name:
            continue
        elif expected.type == AttributeProto.GRAPH:
            yield from graph_differences(expected.g, got.g, with_types, tolerance)
        elif expected.type == AttributeProto.TENSOR:
            yield from tensor_differences(expected.t, got.t, where, tolerance)
        elif repr(helper.get_attribute_value(expected)) != repr(helper.get_attribute_value(got)):
            yield f"{where}: {name} has another value"


def body_differences(source, read, with_types, tolerance):
    if len(source.node) != len(read.node):
        yield f"{source.name}: {len(read.node)} of {len(source.node)} nodes"
    for expected, got in zip(source.node, read.node, strict=False):
        yield from node_differences(expected, got, with_types, tolerance)


def graph_differences(source, read, with_types, tolerance):
    """`with_types` is for onnx_ir's form, which has names of nodes and types of results."""

    def ports(values, typed):
        return [(value.name, helper.printable_type(value.type) if typed(value) else "") for value in values]

    def is_tensor(value):
        return with_types or value.type.HasField("tensor_type")

    if sorted(ports(source.input, is_tensor)) != sorted(ports(read.input, is_tensor)):
        yield f"{source.name}: other inputs"
    if ports(source.output, lambda _: with_types) != ports(read.output, lambda _: with_types):
        yield f"{source.name}: other outputs"
    weights = {tensor.name: tensor for tensor in read.initializer}
    for tensor in source.initializer:
        if tensor.name in weights:
            yield from tensor_differences(tensor, weights[tensor.name], tensor.name, tolerance)
        else:
            yield f"{tensor.name} is lost"
    yield from body_differences(source, read, with_types, tolerance)


def differences(source, read, with_types, tolerance=0):
    """`tolerance` is for a text that was said to have rounded numbers."""
    found = list(graph_differences(source.graph, read.graph, with_types, tolerance))
    for expected, got in zip(source.functions, read.functions, strict=with_types):
        for field in ("name", "domain", "overload", "input", "output", "attribute", "attribute_proto"):
            if getattr(expected, field) != getattr(got, field):
                found.append(f"{expected.name}: another {field}")
        found += body_differences(expected, got, with_types, tolerance)
    return found
