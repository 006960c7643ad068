"""How many calls of a command `reduce` takes to find planted causes in a random graph of 300 nodes.

Usage: shrink.py [TRIALS]
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import onnx

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from support.planted_causes import command, has, random_graph  # noqa: E402

PROGRAM = Path(__file__).resolve().parents[2] / "build/release/bin/graphloupe"


def trial(seed, count):
    """Whether just the culprits are left, and the calls that it took."""
    random = np.random.default_rng([seed, count])
    culprits = [f"<{place}>" for place in sorted(random.choice(300, count, replace=False))]
    with tempfile.TemporaryDirectory() as folder:
        onnx.save(random_graph(random, 300), f"{folder}/m.onnx")
        arguments = [PROGRAM, "reduce", "m.onnx", "-o", "out", "--json", *command(f"! ({has(*culprits)})")]
        report = json.loads(subprocess.run(arguments, cwd=folder, capture_output=True, check=True).stdout)
        return [node.split()[0] for node in report["nodes"]] == culprits, len(Path(folder, "calls").read_text())


if __name__ == "__main__":
    trials = int(sys.argv[1]) if len(sys.argv) > 1 else 50
    for count in (1, 2, 3, 5):
        found, calls = zip(*(trial(seed, count) for seed in range(trials)), strict=True)
        print(f"{count} nodes: exact in {sum(found)} of {trials}, with {min(calls)} to {max(calls)} calls")
