"""Small random ONNX graphs, full of what `simplify` looks for and of near misses that it must leave alone."""

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

END = np.iinfo(np.int64).max
DETOURS = (TensorProto.FLOAT, TensorProto.DOUBLE, TensorProto.FLOAT16, TensorProto.BOOL)


class Chain:
    """Each step turns the last value into the next. `sizes` is its shape where the open axes have their usual sizes."""

    def __init__(self, random, opset, prefix, last, sizes, weights):
        self.random, self.opset, self.prefix = random, opset, prefix
        self.nodes, self.weights, self.last, self.sizes = [], weights, last, list(sizes)

    def pick(self, *choices):
        return choices[self.random.integers(len(choices))]

    def node(self, op, *inputs, **attributes):
        name = f"{self.prefix}{len(self.nodes)}"
        self.nodes.append(helper.make_node(op, inputs, [name], f"/{name}/{op}", **attributes))
        return name

    def apply(self, op, *others, **attributes):
        self.last = self.node(op, self.last, *others, **attributes)

    def constant(self, data, dtype=np.float32):
        tensor = numpy_helper.from_array(np.asarray(data, dtype))
        if self.weights is None or self.pick(True, False):
            return self.node("Constant", value=tensor)
        tensor.name = f"w{len(self.weights)}"
        self.weights.append(tensor)
        return tensor.name

    def ints(self, data):
        return self.constant(data, np.int64)

    def normal(self, *sizes):
        return self.constant(self.random.standard_normal(sizes) / 2)

    def axis(self):
        return int(self.random.integers(len(self.sizes)))

    def with_axes(self, op, value, axes, since=13, **attributes):
        if self.opset >= since:
            return self.node(op, value, self.ints(axes), **attributes)
        return self.node(op, value, axes=axes, **attributes)

    def size_of(self, axis):
        return self.node("Gather", self.node("Shape", self.last), self.ints([axis]))

    def transpose(self):
        order = self.random.permutation(len(self.sizes)).tolist()
        self.apply("Transpose", perm=order)
        self.sizes = [self.sizes[axis] for axis in order]

    def reshape(self):
        order = self.pick(list(range(len(self.sizes))), self.random.permutation(len(self.sizes)).tolist())
        parts, sizes = [self.size_of(axis) for axis in order], [self.sizes[axis] for axis in order]
        if len(parts) > 2 and self.pick(True, False):
            parts[-2:], sizes[-2:] = [self.node("Mul", *parts[-2:])], [sizes[-2] * sizes[-1]]
        if self.pick(True, False):
            parts[self.random.integers(len(parts))] = self.ints([-1])
        options = {"allowzero": self.pick(0, 1)} if self.opset >= 14 else {}
        self.apply("Reshape", self.node("Concat", *parts, axis=0), **options)
        self.sizes = sizes

    def unsqueeze(self):
        if len(self.sizes) < 5:
            axis = self.axis()
            self.last = self.with_axes("Unsqueeze", self.last, [self.pick(axis, axis - len(self.sizes) - 1)])
            self.sizes.insert(axis, 1)

    def flatten(self):
        axis = self.axis()
        self.apply("Flatten", axis=axis)
        self.sizes = [int(np.prod(self.sizes[:axis])), int(np.prod(self.sizes[axis:]))]

    def slice(self):
        axis = self.axis()
        start, end, step = self.pick(0, 0, 1, -1, -2), self.pick(END, END, 1, 2, 3, -1), self.pick(1, 1, 1, 2)
        start, end, step = self.pick(*[(start, end, step)] * 5, (-1, -END, -1))
        if size := len(range(self.sizes[axis])[start:end:step]):
            self.apply("Slice", *(self.ints([number]) for number in (start, end, axis, step)))
            self.sizes[axis] = size

    def cast(self):
        self.apply("Cast", to=self.pick(*DETOURS))
        self.apply("Cast", to=TensorProto.FLOAT)

    def concat(self):
        axis = self.axis()
        if self.sizes[axis] < 8:
            self.apply("Concat", self.node("Neg", self.last), axis=axis)
            self.sizes[axis] *= 2

    def arithmetic(self):
        op, neutral = self.pick(("Add", 0.0), ("Add", -0.0), ("Sub", 0.0), ("Mul", 1), ("Div", 1), ("Mul", 0))
        sizes = self.pick([], [1], self.sizes[-1:], [1] * min(len(self.sizes) + 1, 5))
        self.apply(op, self.constant(np.full(sizes, neutral)))
        self.sizes = [1] * (len(sizes) - len(self.sizes)) + self.sizes

    def unary(self):
        self.apply(self.pick("Identity", "Dropout", "Neg", "Relu", "Abs", "Tanh"))

    def twins(self):
        slopes = (0.5, self.pick(0.5, 0.25))
        self.last = self.node("Add", *(self.node("LeakyRelu", self.last, alpha=slope) for slope in slopes))

    def expand(self):
        parts = [self.pick(self.size_of(axis), self.ints([1])) for axis in range(len(self.sizes))]
        self.apply("Expand", self.node("Concat", *parts, axis=0))

    def use_size(self):
        size = self.node("Sub", self.size_of(self.axis()), self.ints([self.pick(0, 0, 3)]))
        size = self.node(self.pick("Div", "Mod", "Equal", "Greater", "Mul"), size, self.ints([self.pick(1, 2, -2)]))
        self.apply("Add", self.node("Cast", size, to=TensorProto.FLOAT))

    def channelwise(self):
        channels, rest = self.sizes[1], [1] * (len(self.sizes) - 2)
        for op in self.random.choice(["Mul", "Add", "BatchNormalization"], self.pick(1, 2)):
            if op == "BatchNormalization":
                variance = self.constant(self.random.uniform(0.5, 2, channels))
                self.apply(op, *(self.normal(channels) for _ in range(3)), variance, epsilon=0.1)
            else:
                self.apply(op, self.normal(*self.pick([], [channels, *rest], [1, channels, *rest], self.sizes[-1:])))

    def convolve(self):
        if len(self.sizes) not in (3, 4):
            return
        axes, channels = len(self.sizes) - 2, self.sizes[1]
        before, after = ([0, self.pick(0, 0, 0, 0, 1), *self.random.integers(0, 2, axes)] for _ in range(2))
        self.apply("Pad", self.ints(before + after), self.constant(self.pick(0, 0, 0, 1)))
        self.sizes = [int(sum(sizes)) for sizes in zip(self.sizes, before, after, strict=True)]
        op, channels = self.pick("Conv", "Conv", "ConvTranspose", "AveragePool", "MaxPool"), self.sizes[1]
        window, own = self.pick(2, 3), self.pick(0, 1)
        spatial = [size + (window - 1 - 2 * own) * (1 if op == "ConvTranspose" else -1) for size in self.sizes[2:]]
        if min(spatial) < 1:
            return
        options = {"kernel_shape": [window] * axes, "pads": [own] * 2 * axes}
        if op.endswith("Pool"):
            self.apply(op, **options, **({"count_include_pad": self.pick(0, 1)} if op == "AveragePool" else {}))
        else:
            groups = self.pick(1, channels)
            leading = (2 * groups, channels // groups) if op == "Conv" else (channels, 2)
            channels = 2 * groups
            bias = [self.normal(channels)] if self.pick(True, False) else []
            self.apply(op, self.normal(*leading, *[window] * axes), *bias, group=groups, **options)
        self.sizes = [self.sizes[0], channels, *spatial]
        self.channelwise()

    def multiply(self):
        if len(self.sizes) == 2 and self.pick(True, False):
            turned = self.pick(0, 1)
            weight = self.normal(*((3, self.sizes[1]) if turned else (self.sizes[1], 3)))
            self.apply("Gemm", weight, self.normal(3), transB=turned, alpha=0.5, beta=2.0)
        else:
            self.apply("MatMul", self.normal(self.sizes[-1], 3))
            self.apply("Add", self.normal(3))
        self.sizes[-1] = 3
        if len(self.sizes) == 2:
            self.channelwise()

    def normalise(self):
        axes = self.pick([-1], [-1], [-2, -1], [0])
        self.apply("Sub", self.with_axes("ReduceMean", self.last, axes, since=18))
        square = self.pick(self.node("Pow", self.last, self.constant(2)), self.node("Mul", self.last, self.last))
        variance = self.with_axes("ReduceMean", square, self.pick(axes, axes, [-1]), since=18)
        self.apply("Div", self.node("Sqrt", self.node("Add", variance, self.constant(0.5))))
        for op in self.pick(["Mul", "Add"], ["Add", "Mul"], ["Mul", "Mul"]):
            self.apply(op, self.normal(self.sizes[-1]))

    def gelu(self):
        x = self.last
        if self.pick(True, False):
            curve = self.node("Erf", self.node("Div", x, self.constant(self.pick(2**0.5, 2**0.5, 1.5))))
        else:
            cubic = self.node("Mul", self.constant(0.044715), self.node("Pow", x, self.constant(self.pick(3, 3, 2))))
            curve = self.node("Tanh", self.node("Mul", self.node("Add", x, cubic), self.constant((2 / np.pi) ** 0.5)))
        first, second, third = self.random.permutation(
            [x, self.node("Add", curve, self.constant(1)), self.constant(0.5)]
        )
        self.last = self.node("Mul", self.node("Mul", first, second), third)

    def body(self, name, last):
        """Keeps the shape. Sibling graphs share their names, as ONNX allows."""
        inner = Chain(self.random, self.opset, f"{self.prefix}{len(self.nodes)}_", last, self.sizes, self.weights)
        for _ in range(self.pick(1, 2, 3)):
            nesting = [inner.branch] if self.prefix.count("_") < 2 else []
            inner.pick(inner.unary, inner.cast, inner.twins, inner.expand, inner.use_size, inner.gelu, *nesting)()
        return helper.make_graph(inner.nodes, name, [], [helper.make_tensor_value_info(inner.last, 1, None)])

    def branch(self):
        # ONNX Runtime drops a pair of casts whose result a nested graph reads.
        self.apply("Tanh")
        condition = self.node("Greater", self.size_of(self.axis()), self.ints([self.pick(0, 2)]))
        self.last = self.node(
            "If", condition, **{key: self.body(key, self.last) for key in ("then_branch", "else_branch")}
        )

    def loop(self):
        count, name = self.ints(2), f"{self.prefix}{len(self.nodes)}"
        body = self.body("body", f"{name}carried")
        body.input.extend(
            helper.make_tensor_value_info(name + role, dtype, shape)
            for role, dtype, shape in (("i", TensorProto.INT64, []), ("go", TensorProto.BOOL, []), ("carried", 1, None))
        )
        body.node.append(helper.make_node("Identity", [f"{name}go"], [f"{name}again"]))
        body.output.insert(0, helper.make_tensor_value_info(f"{name}again", TensorProto.BOOL, []))
        self.last = self.node("Loop", count, "", self.last, body=body)

    def grow(self, count):
        """Gives the values along the way. A step tends to repeat, so that there is something to join."""
        steps = [self.transpose, self.reshape, self.unsqueeze, self.flatten, self.slice, self.cast, self.concat]
        steps += [self.arithmetic, self.unary, self.twins, self.expand, self.use_size, self.convolve, self.multiply]
        steps += [self.normalise, self.gelu, self.branch, self.loop]
        values, step = [], self.pick(*steps)
        while len(values) < count or not self.nodes:
            step = self.pick(step, self.pick(*steps), self.pick(*steps))
            step()
            values.append(self.last)
        return values


def redundant_model(seed, chains):
    """Independent chains, each from its own input `xN`, and the usual sizes of those inputs."""
    random = np.random.default_rng(seed)
    opset = (11, 13, 17, 20)[seed % 4]
    opsets = [helper.make_opsetid("", opset), helper.make_opsetid("local", 1)]
    graph, weights, functions, usual = helper.make_graph([], "g", [], []), [], [], {}
    for index in range(chains):
        name, sizes = f"x{index}", random.integers(1, 5, random.integers(2, 5)).tolist()
        usual[name] = sizes
        declared = [f"{name}_{axis}" if random.random() < 0.3 else size for axis, size in enumerate(sizes)]
        graph.input.append(helper.make_tensor_value_info(name, TensorProto.FLOAT, declared))
        is_function = random.random() < 0.15
        chain = Chain(random, opset, f"c{index}v", name, sizes, None if is_function else weights)
        values = chain.grow(int(random.integers(2, 7)))
        outputs = sorted({values[-1], chain.pick(*values, *values[-1:] * 8)} - {name})
        if is_function:
            functions.append(helper.make_function("local", f"F{index}", [name], outputs, chain.nodes, opsets[:1]))
            graph.node.append(helper.make_node(f"F{index}", [name], outputs, domain="local"))
        else:
            graph.node.extend(chain.nodes)
        graph.output.extend(helper.make_tensor_value_info(output, TensorProto.FLOAT, None) for output in outputs)
    graph.initializer.extend(weights)
    return helper.make_model(graph, ir_version=9, opset_imports=opsets, functions=functions), usual


def varied_inputs(model: onnx.ModelProto, usual, random):
    """At the usual sizes but for one input, whose open axes may be 0 or 1, and which may hold NaN."""
    feed = {name: random.standard_normal(sizes, np.float32) for name, sizes in usual.items()}
    yield feed
    for value in model.graph.input:
        dims = value.type.tensor_type.shape.dim
        for _ in range(4 if any(dim.dim_param for dim in dims) else 1):
            sizes = [
                dim.dim_value or int(random.choice([0, 1, 5, size]))
                for dim, size in zip(dims, usual[value.name], strict=True)
            ]
            data = random.standard_normal(sizes, np.float32)
            data[random.random(sizes) < 0.03] = np.nan
            yield feed | {value.name: data}
