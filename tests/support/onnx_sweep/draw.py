"""Seeded operands for one ONNX node: every dtype that its schema allows, with edge values and empty shapes."""

import zlib
from dataclasses import dataclass

import ml_dtypes
import numpy as np
import onnx
from onnx import helper, numpy_helper

OPSETS = [11, 13, 17, 18, 21, 22, 23, 24]
DTYPES = {
    f"tensor({spelling})": np.dtype(dtype)
    for spelling, dtype in [("float", np.float32), ("double", np.float64), ("bfloat16", ml_dtypes.bfloat16)]
    + [(name, name) for name in "float16 bool int8 int16 int32 int64 uint8 uint16 uint32 uint64".split()]
}
LARGE_INTEGERS = [2**15, 2**24 + 1, 2**31, 3_000_000_000, 2**32 + 5, 2**53 + 1, 2**62 + 3]
GENERATORS = {}


def draws(operators):
    """Registers a function from a Draw to a Case, for each of these operators."""

    def register(generator):
        GENERATORS.update(dict.fromkeys(operators.split(), generator))
        return generator

    return register


def is_float(dtype):
    return dtype.kind == "f" or dtype == ml_dtypes.bfloat16


@dataclass
class Case:
    op: str
    number: int
    opset: int
    inputs: list
    attributes: dict
    outputs: int

    def node(self, prefix=""):
        inputs = ["" if value is None else f"{prefix}x{slot}" for slot, value in enumerate(self.inputs)]
        return helper.make_node(self.op, inputs, self.output_names(prefix), prefix, **self.attributes)

    def output_names(self, prefix=""):
        return [f"{prefix}y{slot}" for slot in range(self.outputs)]

    def feeds(self, prefix=""):
        return {f"{prefix}x{slot}": value for slot, value in enumerate(self.inputs) if value is not None}

    def __str__(self):
        operands = ", ".join("-" if x is None else f"{x.dtype}{list(x.shape)}" for x in self.inputs)
        return f"{self.op}#{self.number} opset {self.opset} ({operands}) {self.attributes}"


def model_of(cases, prefixes):
    """With the operands as initializers, and outputs of no declared type."""
    graph = helper.make_graph([], "sweep", [], [])
    for case, prefix in zip(cases, prefixes, strict=True):
        graph.node.append(case.node(prefix))
        graph.initializer.extend(numpy_helper.from_array(value, name) for name, value in case.feeds(prefix).items())
        graph.output.extend(onnx.ValueInfoProto(name=name) for name in case.output_names(prefix))
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", cases[0].opset)], ir_version=11)


class Draw:
    """The choices for one case. They depend on the operator and the case's number alone."""

    def __init__(self, op, number):
        self.op, self.number = op, number
        self.random = np.random.default_rng([zlib.crc32(op.encode()), number])
        self.opset = self.pick(*(opset for opset in OPSETS if _is_current(op, opset)))
        self.schema = onnx.defs.get_schema(op, self.opset)
        self.flavour = ["edge", "plain", "edge", "empty", "edge"][number % 5]
        self.dtype = self.dtype_of(0)

    def pick(self, *choices):
        return choices[self.random.integers(len(choices))]

    def between(self, lowest, highest, count=None):
        return self.random.integers(lowest, highest + 1, count).tolist()

    def flag(self):
        return self.between(0, 1)

    def maybe(self, value):
        return value if self.flag() else None

    def dtype_of(self, slot):
        port = self.schema.inputs[slot]
        allowed = [dtype for spelling, dtype in DTYPES.items() if spelling in port.types]
        common = [dtype for dtype in allowed if dtype in (np.float32, np.int64)]
        return self.pick(*(common if common and self.flag() else allowed))

    def shape(self, lowest_rank=0, highest_rank=4):
        """One axis is often long, since kernels treat whole SIMD registers and the remainder apart."""
        sizes = self.between(1, 4, self.between(lowest_rank, highest_rank))
        if sizes and self.flag():
            sizes[self.axis(sizes)] = self.pick(9, 19, 37)
        if sizes and self.flavour == "empty":
            sizes[self.axis(sizes)] = 0
        return sizes

    def batch(self):
        return 0 if self.flavour == "empty" else self.between(1, 2)

    def broadcasting_to(self, shape):
        if self.flag():
            return shape
        return [self.pick(1, size) for size in shape[self.between(0, len(shape)) :]]

    def axis(self, shape):
        return self.between(-len(shape), len(shape) - 1)

    def axes(self, shape):
        chosen = self.random.permutation(len(shape))[: self.between(1, len(shape))]
        return [int(axis) - len(shape) * self.flag() for axis in chosen]

    def plain(self, shape, dtype=None):
        dtype = np.dtype(self.dtype if dtype is None else dtype)
        if is_float(dtype):
            return np.asarray(self.random.standard_normal(shape)).astype(dtype)
        lowest, highest = {"b": (0, 2), "u": (0, 8), "i": (-7, 8)}[dtype.kind]
        return np.asarray(self.random.integers(lowest, highest, shape)).astype(dtype)

    def values(self, shape, dtype=None, extremes=False):
        """`extremes` adds the largest and the smallest numbers, whose sums would depend on the order of the terms."""
        values = self.plain(shape, dtype)
        if self.flavour == "edge" and values.dtype != bool and values.size:
            edges = _edges(values.dtype, extremes)
            some = [self.pick(*edges) for _ in range(self.pick(1, 2, 8))]
            for place in self.random.integers(values.size, size=self.pick(1, 2, 1 + values.size // 2, 3 * values.size)):
                values.flat[place] = self.pick(*some)
        return values

    def case(self, *inputs, outputs=1, **named):
        """A named operand becomes an input or an attribute, as the opset has it, and is dropped where it has none."""
        inputs, attributes = list(inputs), {}
        ports = [port.name for port in self.schema.inputs]
        for name, value in named.items():
            if value is not None and name in self.schema.attributes:
                attributes[name] = value
            elif value is not None and name in ports:
                inputs += [None] * (ports.index(name) + 1 - len(inputs))
                inputs[ports.index(name)] = value
        while inputs and inputs[-1] is None:
            inputs.pop()
        inputs = [np.array(x, np.int64) if isinstance(x, int | list) else x for x in inputs]
        inputs = [None if x is None else np.asarray(x) for x in inputs]
        return Case(self.op, self.number, self.opset, inputs, attributes, outputs)


def _is_current(op, opset):
    return onnx.defs.has(op, opset) and not onnx.defs.get_schema(op, opset).deprecated


def _edges(dtype, extremes):
    if is_float(dtype):
        limits = ml_dtypes.finfo(dtype)
        finite = [limits.max, limits.min, limits.tiny, 0.5, -2.5, 1, -1, 1e4, -1e4, 20, -20] if extremes else []
        # Where such terms cancel, 16 bits leave nothing of the others.
        finite += [100, -100] if extremes or dtype.itemsize > 2 else []
        return [np.nan, np.nan, np.inf, -np.inf, -np.inf, 0.0, -0.0, *finite]
    limits = np.iinfo(dtype)
    large = [sign * number for number in [100, *LARGE_INTEGERS] for sign in (1, -1)]
    return [n for n in large if limits.min <= n <= limits.max] + ([limits.max, limits.min] if extremes else [])
