"""The speed of each text reader, at one size and at ten times it.

Usage: text_readers.py [MODELS_FOLDER]

The texts are long chains of ordinary statements with no large literals, which would read much faster. A time is the
least CPU time of three reads, each in a new process, from the file's bytes to the model. The exit status is 1 where a
reader is under 20 MB/s, or takes over 1.5 times as long per byte at the larger size.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

PROBE = Path(__file__).resolve().parents[2] / "build/release/bin/onnx_probe"
SMALL_BYTES = 2_000_000
LEAST_SPEED = 20
MOST_GROWTH = 1.5


def torchscript(count):
    tensor = "Float(1, 64, 56, 56, strides=[200704, 3136, 56, 1], requires_grad=0, device=cpu)"
    yield f"graph(%v0 : {tensor}):"
    for i in range(count):
        yield f"  %c{i} : int = prim::Constant[value={i}]()"
        yield f"  %l{i} : int[] = prim::ListConstruct(%c{i}, %c{i})"
        yield f"  %v{i + 1} : {tensor} = aten::roll(%v{i}, %l{i}, %l{i}), scope: net/layer{i} # /src/net.py:{i}:8"
    yield f"  return (%v{count})"


def pasted_torchscript(count):
    for number, line in enumerate(torchscript(count), 1):
        yield f"{number}. [DUMP pass.cpp:012] {line.strip()}\r"


def torch_mlir(count):
    tensor, integer, integers = "!torch.vtensor<[1,64,56,56],f32>", "!torch.int", "!torch.list<int>"
    yield f"func.func @main(%v0: {tensor}) -> {tensor} {{"
    for i in range(count):
        yield f"  %c{i} = torch.constant.int {i}"
        yield f"  %l{i} = torch.prim.ListConstruct %c{i}, %c{i} : ({integer}, {integer}) -> {integers}"
        yield f"  %v{i + 1} = torch.aten.roll %v{i}, %l{i}, %l{i} : {tensor}, {integers}, {integers} -> {tensor}"
    yield f"  return %v{count} : {tensor}\n}}"


def mindspore_ir(count):
    tensor = "<Tensor[Float32], (1, 64, 56, 56)>"
    yield f"# IR entry: @net\n# Total subgraphs: 1\n\n# Params:\n%para1_x: {tensor}\n\nsubgraph @net() {{"
    for i in range(count):
        yield f"  %{i}(CNode_{i}) = Add({f'%{i - 1}' if i else '%para1_x'}, %para1_x) primitive_attrs: {{axis: I64(1)}}"
        yield f"      : ({tensor}, {tensor}) -> ({tensor})"
        yield f"      # Fullname with scope: (Default/Add-op{i})"
    yield f"  Return(%{count - 1})\n      : ({tensor})\n}}"


def mindspore_dat(count):
    tensor = "Tensor(F32)[1, 64, 56, 56]"
    yield f"# [No.1] net.1\nfuncgraph fg_1(\n        %para1 : {tensor}    # x\n    ) {{"
    for i in range(1, count + 1):
        operands = f"({f'%{i - 1}' if i > 1 else '%para1'}, %para1)    #({tensor}, {tensor})"
        yield f"    %{i} : {tensor} = PrimitivePy::Add{{prim_type=2}}[axis=I64(1)]{operands} #scope: Default"
    yield f"    Primitive::return(%{count})    #({tensor}) #scope: Default\n}}"


def onnx_protobuf_text(count):
    yield 'ir_version: 9\nopset_import {\n  version: 20\n}\ngraph {\n  name: "g"'
    for i in range(count):
        yield f'  node {{\n    input: "v{i}"\n    output: "v{i + 1}"\n    name: "/layer{i}/Elu"\n    op_type: "Elu"'
        yield '    attribute {\n      name: "alpha"\n      f: 0.5\n      type: FLOAT\n    }\n  }'
    yield f'  input {{\n    name: "v0"\n  }}\n  output {{\n    name: "v{count}"\n  }}\n}}'


def onnx_json(count):
    attributes = [{"name": "alpha", "f": 0.5, "type": "FLOAT"}]
    nodes = [
        {
            "input": [f"v{i}"],
            "output": [f"v{i + 1}"],
            "name": f"/layer{i}/Elu",
            "opType": "Elu",
            "attribute": attributes,
        }
        for i in range(count)
    ]
    graph = {"node": nodes, "name": "g", "input": [{"name": "v0"}], "output": [{"name": f"v{count}"}]}
    yield json.dumps({"irVersion": "9", "graph": graph, "opsetImport": [{"version": "20"}]}, indent=2)


def onnx_syntax(count):
    name = '"/layer{}/Elu_output_0"'.format
    yield f'<\n   ir_version: 9,\n   opset_import: ["" : 20]\n>\ng (float[N] {name(0)}) => (float[N] {name(count)}) {{'
    for i in range(count):
        yield f'   ["/layer{i + 1}/Elu"] {name(i + 1)} = Elu <alpha: float = 0.5> ({name(i)})'
    yield "}"


READERS = {
    "TorchScript IR": torchscript,
    "TorchScript IR, pasted": pasted_torchscript,
    "torch-MLIR": torch_mlir,
    "MindSpore .ir": mindspore_ir,
    "MindSpore .dat": mindspore_dat,
    "ONNX protobuf text": onnx_protobuf_text,
    "ONNX JSON": onnx_json,
    "ONNX textual syntax": onnx_syntax,
}


def speed(path, lines):
    """In MB/s."""
    path.write_text("\n".join(lines) + "\n")
    seconds = min(float(subprocess.check_output([PROBE, "read", path])) for _ in range(3))
    return path.stat().st_size / seconds / 1e6


def main():
    print("| Reader | MB/s at 2 MB | MB/s at 20 MB | Time per byte, 20 MB to 2 MB |\n| --- | --- | --- | --- |")
    all_hold = True
    with tempfile.TemporaryDirectory() as folder:
        for name, lines in READERS.items():
            count = SMALL_BYTES * 1000 // len("\n".join(lines(1000)))
            small, large = (speed(Path(folder) / "dump", lines(count * factor)) for factor in (1, 10))
            print(f"| {name} | {small:.0f} | {large:.0f} | {small / large:.2f} |", flush=True)
            all_hold = all_hold and min(small, large) >= LEAST_SPEED and small / large <= MOST_GROWTH
    return 0 if all_hold else 1


if __name__ == "__main__":
    sys.exit(main())
