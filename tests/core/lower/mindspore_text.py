"""Writes small MindSpore graphs as .ir text."""

import numpy as np

DTYPES = {"float32": "Float32", "float16": "Float16", "int32": "Int32", "int64": "Int64", "bool": "Bool"}


def type_text(array):
    return f"<Tensor[{DTYPES[array.dtype.name]}], ({', '.join(map(str, array.shape))})>"


def literal(value):
    if isinstance(value, bool):
        return f"Bool({int(value)})"
    if isinstance(value, int):
        return f"I64({value})"
    if isinstance(value, float):
        return f"F32({value})"
    if isinstance(value, tuple):
        return f"({', '.join(map(literal, value))})"
    return str(value)


class Graph:
    """Arrays among the operands become inputs, and lists become MakeTuple nodes."""

    def __init__(self):
        self.inputs = {}
        self.statements = []

    def operand(self, value):
        if isinstance(value, np.ndarray):
            name = f"para{len(self.inputs) + 1}_x"
            self.inputs[name] = value
            return f"%{name}"
        return self.add("MakeTuple", *value) if isinstance(value, list) else literal(value)

    def add(self, op, *operands, **attributes):
        call = f"{op}({', '.join(map(self.operand, operands))})"
        entries = ", ".join(f"{name}: {literal(value)}" for name, value in attributes.items())
        result = f"%{len(self.statements)}"
        self.statements.append(f"  {result}(n{result[1:]}) = {call} primitive_attrs: {{{entries}}}")
        return result

    def text(self, result):
        parameters = [f"%{name}: {type_text(array)}" for name, array in self.inputs.items()]
        lines = ["# IR entry: @net", *parameters, "subgraph @net() {", *self.statements, f"  Return({result})", "}"]
        return "\n".join(lines) + "\n"
