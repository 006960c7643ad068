"""What 1,000 edits of one kind cost against a single one, as CPU time of the whole `edit` command.

Usage: edit_speed.py MODEL.onnx

Each time is the least of three. The exit status is 1 where 1,000 take over twice as long as one.
"""

import json
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import onnx

PROGRAM = Path(__file__).resolve().parents[2] / "build/release/bin/graphloupe"
COUNT = 1000


def scripts(graph):
    products = [node for node in graph.node if node.op_type in ("Mul", "Add")]
    unary = [node for node in graph.node if node.op_type in ("Cast", "Sqrt", "Neg", "Sigmoid", "Identity", "Softmax")]
    constants = [node for node in graph.node if node.op_type == "Constant"]
    return {
        "rename a node": [{"op": "rename", "node": node.name, "to": f"{node.name}_new"} for node in products],
        "rename a value": [{"op": "rename", "value": node.output[0], "to": f"{node.name}_new"} for node in products],
        "set-attribute": [{"op": "set-attribute", "node": n.name, "name": "value", "to": 1} for n in constants],
        "set-argument": [{"op": "set-argument", "node": node.name, "input": 1, "to": 2} for node in products],
        "set-operator": [{"op": "set-operator", "node": node.name, "to": "Sub"} for node in products],
        "add-node": [{"op": "add-node", "operator": "Identity", "inputs": node.output[:1]} for node in products],
        "insert-node": [{"op": "insert-node", "operator": "Identity", "value": node.output[0]} for node in products],
        "rewire": [{"op": "rewire", "node": node.name, "input": 1, "to": node.input[0]} for node in products],
        "bypass": [{"op": "bypass", "node": node.name} for node in unary],
        "delete": [{"op": "delete", "node": node.name} for node in products],
        "add-output": [{"op": "add-output", "value": node.output[0]} for node in products],
        "add-input": [{"op": "add-input", "name": f"extra{i}", "shape": [1]} for i in range(COUNT)],
    }


def seconds(model, edits, folder):
    script = json.dumps({"version": 1, "edits": edits})
    command = [PROGRAM, "edit", model, "--script", "-", "--force", "-o", folder / "out.onnx"]
    times = []
    for _ in range(3):
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        subprocess.run(command, input=script, text=True, check=True, capture_output=True)
        times.append(sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before)
    return min(times)


def main(model):
    print(f"| Edit | One (s) | {COUNT:,} (s) | Ratio |\n| --- | --- | --- | --- |")
    ratios = []
    with tempfile.TemporaryDirectory() as folder:
        for name, edits in scripts(onnx.load(model).graph).items():
            if len(edits) < COUNT:
                sys.exit(f"{model} has too few nodes for {COUNT} times {name}")
            one, many = (seconds(model, edits[:count], Path(folder)) for count in (1, COUNT))
            ratios.append(many / one)
            print(f"| {name} | {one:.2f} | {many:.2f} | {ratios[-1]:.2f} |", flush=True)
    return 1 if max(ratios) > 2 else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
