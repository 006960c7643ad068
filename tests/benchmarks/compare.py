"""How often `compare` finds a planted fault, and how long it takes.

Usage: compare.py MODELS_FOLDER [TRIALS]

A trial plants one fault (a weight, an epsilon, a padding, swapped inputs) at a seeded random node, and counts if the
output then changes beyond the tolerance. Trials go round the three models, with names kept and with names scrambled.
"""

import json
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import numpy as np
import onnx

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from planted_faults import plant, scramble_names  # noqa: E402

PROGRAM = Path(__file__).resolve().parents[2] / "build/release/bin/graphloupe"
MODELS = ["resnet50", "bert_base", "llama_32"]


def compare(a, b):
    return json.loads(subprocess.run([PROGRAM, "compare", a, b, "--run", "--json"], capture_output=True).stdout)


def seconds(*arguments):
    times = []
    for _ in range(3):
        start = time.perf_counter()
        subprocess.run([PROGRAM, *arguments], capture_output=True, check=True)
        times.append(time.perf_counter() - start)
    return min(times)


def with_external_weights(source, scratch):
    """So that a trial writes little more than the weight that it changes."""
    path = scratch / source.name
    onnx.save(onnx.load(source), path, save_as_external_data=True, location=f"{source.stem}.data")
    return path


def trial(original, seed, scrambled):
    """The kind of fault and whether it was found; None where the output stays within the tolerance."""
    model, random = onnx.load(original, load_external_data=False), np.random.default_rng(seed)
    if scrambled:
        scramble_names(model, random)
    kind, node = plant(model, random, original.parent)
    onnx.save(model, original.with_name("faulty.onnx"))
    report = compare(original, original.with_name("faulty.onnx"))
    if report["runs"]["b"]["status"] == "finished" and report["pairs"][-1]["within_tolerance"]:
        return None
    found = report["first_divergence"] or {"b": None}
    return kind, found["b"] in node.output


def planted_faults(folder, scratch, count):
    originals = [with_external_weights(folder / f"{name}.onnx", scratch) for name in MODELS]
    tried, found, missed, seed = Counter(), Counter(), Counter(), 0
    for index in range(count):
        row, outcome = (originals[index % 3].stem, "scrambled" if index % 2 else "kept"), None
        while not outcome:
            outcome, seed = trial(originals[index % 3], seed, index % 2), seed + 1
        tried[row] += 1
        found[row] += outcome[1]
        missed[outcome[0]] += not outcome[1]
    print("| Model | Names | Found at its node | Trials |\n| --- | --- | --- | --- |")
    for row in sorted(tried):
        print(f"| {row[0]} | {row[1]} | {found[row]} | {tried[row]} |")
    print(f"| all | | {found.total()} | {tried.total()} |\n\nMissed, by kind: {dict(+missed)}\n")


def across_formats(folder, scratch):
    archive, export = folder / "resnet50_traced.pt", folder / "resnet50.onnx"
    clean = compare(archive, export)
    print(f"Archive against export: {len(clean['pairs'])} pairs, first divergence {clean['first_divergence']}")
    original = with_external_weights(export, scratch)
    for seed in range(4):
        model = onnx.load(original, load_external_data=False)
        kind, node = plant(model, np.random.default_rng(seed), scratch)
        onnx.save(model, scratch / "faulty.onnx")
        first = compare(archive, scratch / "faulty.onnx")["first_divergence"]
        print(f"  {kind} in {node.name}: found at {first and first['node']}")


def speed(folder):
    print("\n| Two of | Structure (s) | `--run` (s) | Two runs alone (s) | Ratio |\n| --- | --- | --- | --- | --- |")
    for name in ("llama_80", "bert_base", "resnet50"):
        path = folder / f"{name}.onnx"
        structure, both, alone = (
            seconds("compare", path, path),
            seconds("compare", path, path, "--run"),
            2 * seconds("run", path),
        )
        print(f"| {name} | {structure:.2f} | {both:.2f} | {alone:.2f} | {both / alone:.2f} |")


if __name__ == "__main__":
    models = Path(sys.argv[1])
    with tempfile.TemporaryDirectory() as temporary:
        planted_faults(models, Path(temporary), int(sys.argv[2]) if len(sys.argv) > 2 else 100)
        across_formats(models, Path(temporary))
    speed(models)
