"""What a case should give: onnx.reference's result, or the specification's text where the reference is at fault."""

import warnings
from dataclasses import replace

import numpy as np
import onnx
from onnx import helper
from support.onnx_sweep.corrections import CORRECTIONS, by_reference
from support.onnx_sweep.draw import is_float, model_of

# Of the difference, relative to the expected magnitude plus a tenth. Attributes are float32 also beside float64.
TOLERANCES = {"float64": 1e-6, "float32": 1e-4, "float16": 1e-2, "bfloat16": 8e-2}


def evaluate(case):
    """None where the reference fails."""
    with warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.simplefilter("ignore")
        results = CORRECTIONS[case.op](case, *case.inputs) if case.op in CORRECTIONS else NotImplemented
        if results is NotImplemented:
            results = by_reference(case)
    if results is None:
        return None
    return [np.asarray(x) for x in (results if isinstance(results, tuple) else [results])]


def in_float64(case):
    """The same with its data in float64. Operands of a fixed type, such as the scales of Resize, stay."""
    ports = onnx.defs.get_schema(case.op, case.opset).inputs
    widens = [
        x is not None and is_float(x.dtype) and "tensor(double)" in ports[min(slot, len(ports) - 1)].types
        for slot, x in enumerate(case.inputs)
    ]
    inputs = [x.astype(np.float64) if wide else x for x, wide in zip(case.inputs, widens, strict=True)]
    return replace(case, inputs=inputs)


class Expected:
    """The specification does not fix the precision within an operator, so an element is right if it agrees with the
    result in the operands' own dtype, or with that in float64, rounded."""

    def __init__(self, case):
        inferred = onnx.shape_inference.infer_shapes(model_of([case], [""])).graph.output
        types = [output.type.tensor_type for output in inferred]
        self.dtypes = [
            helper.tensor_dtype_to_np_dtype(t.elem_type) if t.elem_type else case.inputs[0].dtype for t in types
        ]
        is_narrow = any(is_float(x.dtype) and x.dtype != np.float64 for x in case.feeds().values())
        self.results = list(filter(None, map(evaluate, [in_float64(case), case] if is_narrow else [case])))
        shapes = [[dim.dim_value if dim.HasField("dim_value") else -1 for dim in t.shape.dim] for t in types]
        if not self.results and all(0 in shape and -1 not in shape for shape in shapes):
            # The reference often fails on empty tensors, of which there is only the shape to know.
            self.results = [[np.zeros(shape) for shape in shapes]]

    def mismatch(self, slot, dtype, got):
        """Empty where output `slot` is right. `got` may be wider than `dtype`, its name."""
        wanted = self.dtypes[slot]
        with np.errstate(all="ignore"):
            candidates = [results[slot].astype(wanted) for results in self.results]
            if dtype != wanted.name or got.shape != candidates[0].shape:
                return f"{dtype}{list(got.shape)} in place of {wanted}{list(candidates[0].shape)}"
            right = np.any([_agree(got, candidate) for candidate in candidates], axis=0)
        if right.all():
            return ""
        place = np.flatnonzero(~right)[0]
        return f"element {place} of output {slot} is {got.flat[place]} in place of {candidates[0].flat[place]}"


def _agree(got, expected):
    if not is_float(expected.dtype):
        return got == expected
    tolerance = TOLERANCES[expected.dtype.name]
    return np.isclose(got.astype(np.float64), expected.astype(np.float64), tolerance, tolerance / 10, equal_nan=True)
