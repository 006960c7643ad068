"""Makes float16, quantised and optimised models with ONNX Runtime's tools, and plants faults in their codes."""

import logging
from functools import partial

import onnx
import onnxruntime
from onnx import numpy_helper
from onnxruntime import quantization
from onnxruntime.transformers.float16 import convert_float_to_float16
from planted_faults import possible_faults, replace

INTEGER_PRODUCTS = {"MatMulInteger", "ConvInteger"}


def to_float16(source, target):
    model = onnx.shape_inference.infer_shapes(onnx.load(source))
    floats = {v.name for v in model.graph.value_info if v.type.tensor_type.elem_type == onnx.TensorProto.FLOAT}
    # The converter leaves a Cast from float32 to float32 as it is, and the model then does not load.
    for node in model.graph.node:
        if node.op_type == "Cast" and {node.input[0], node.output[0]} <= floats:
            node.op_type = "Identity"
            node.ClearField("attribute")
    onnx.save(convert_float_to_float16(model, keep_io_types=True), target)


def optimise(source, target, level="ALL"):
    options = onnxruntime.SessionOptions()
    options.optimized_model_filepath = str(target)
    options.graph_optimization_level = getattr(onnxruntime.GraphOptimizationLevel, f"ORT_ENABLE_{level}")
    options.log_severity_level = 3
    onnxruntime.InferenceSession(str(source), options)


def quantise(source, target, form, samples=(), **options):
    """`form` is QDQ, QOperator or dynamic. The first two are calibrated on `samples`, each a dict of inputs."""

    class Samples(quantization.CalibrationDataReader):
        left = iter(samples)

        def get_next(self):
            return next(self.left, None)

    logging.disable(logging.WARNING)
    unsigned = quantization.QuantType.QUInt8
    if form == "dynamic":
        quantization.quantize_dynamic(source, target, **{"weight_type": unsigned} | options)
    else:
        defaults = {"quant_format": quantization.QuantFormat[form], "activation_type": unsigned}
        quantization.quantize_static(source, target, Samples(), **defaults | options)
    logging.disable(logging.NOTSET)


def multiply(tensor, factor):
    replace(tensor, numpy_helper.to_array(tensor) * factor)


def change_codes(tensor, random):
    """One code in a hundred is drawn afresh."""
    array = numpy_helper.to_array(tensor).copy()
    chosen = random.choice(array.size, max(1, array.size // 100), replace=False)
    array.flat[chosen] = random.integers(array.min(), int(array.max()) + 1, chosen.size)
    replace(tensor, array)


def layer_of(model, node):
    """The nodes that a fault in this one belongs to.

    A node that only prepares weights counts as part of its readers. In a dynamically quantised model an integer
    product, its Cast, the Mul by the two scales and the Add of the original node's bias are one layer.
    """
    producers = {output: each for each in model.graph.node for output in each.output}
    weights = {tensor.name for tensor in model.graph.initializer}
    for each in model.graph.node:
        if each.op_type in ("Constant", "QuantizeLinear") and set(each.input) <= weights:
            weights |= set(each.output)

    def after(each):
        return [reader for reader in model.graph.node if each.output[0] in reader.input]

    if set(node.input) <= weights:
        return [each for reader in after(node) for each in layer_of(model, reader)]
    if node.name.endswith("_scales_mul"):
        cast = producers[after(node)[0].input[0]]
        return layer_of(model, producers[cast.input[0]])
    if node.op_type not in INTEGER_PRODUCTS:
        return [node]
    (cast,) = after(node)
    (scaling,) = after(cast)
    lacks_bias = scaling.output[0].endswith(("quant_scaled_output", "_MatMul"))
    return [node, cast, scaling, *(after(scaling) if lacks_bias else [])]


def plant_in_quantised(model, random):
    """Gives the kind of the fault, and the nodes of the layer that has it."""
    tensors = {tensor.name: tensor for tensor in model.graph.initializer}
    codes = [t for name, t in tensors.items() if name.endswith("_quantized") and len(t.dims) > 1]
    of_weights = {name.removesuffix("_quantized") + "_scale" for name in tensors if name.endswith("_quantized")}
    weight_scales = [tensors[t.name.removesuffix("_quantized") + "_scale"] for t in codes]
    activation_scales = [t for name, t in tensors.items() if name.endswith("_scale") and name not in of_weights]
    activation_scales = [t for t in activation_scales if not t.name.endswith("_quantized_scale")]

    def each(constants, change):
        readers = ([node for node in model.graph.node if t.name in node.input] for t in constants)
        return list(zip(readers, (partial(change, t) for t in constants), strict=True))

    faults = {kind: [([node], apply) for node, apply in found] for kind, found in possible_faults(model, "").items()}
    faults["codes"] = each(codes, change_codes)
    faults["weight scale"] = each(weight_scales, lambda t, r: multiply(t, r.uniform(1.5, 4) ** r.choice([-1, 1])))
    faults["narrow range"] = each(activation_scales, lambda t, r: multiply(t, 1 / r.uniform(4, 16)))
    faults["wide range"] = each(activation_scales, lambda t, r: multiply(t, r.uniform(32, 128)))
    kind = random.choice(sorted(kind for kind in faults if faults[kind]))
    nodes, apply = faults[kind][random.integers(len(faults[kind]))]
    apply(random)
    return kind, [each for node in nodes for each in layer_of(model, node)]
