"""How often `compare --run`, with default options, names a planted fault, and whether it passes the sound models.

Usage: find_faults.py FOLDER [--trials N] [--first-seed N] [SETTING...]

FOLDER keeps the small networks between runs. In each setting the trials go round them. A trial plants one fault in the
sound model and draws new inputs, on which nothing was calibrated. It counts if, in ONNX Runtime, the fault moves the
output by more than a thousandth of its norm, and by more than the sound model is off the original. The fault is found
if the first divergence is a result of its node. Across formats it may be a later node of the same layer, since the
source has no value within one.

The two `dynamo` settings need a FOLDER that small_networks.py has filled, and are left out otherwise.
"""

import argparse
import copy
import json
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import count, cycle
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from small_networks import networks

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from planted_faults import faults_of_operators, plant, remove_names, rest_of_layer  # noqa: E402
from reduced_precision import optimise, plant_in_quantised, quantise, to_float16  # noqa: E402
from support.recordings import WRITERS, record  # noqa: E402

PROGRAM = Path(__file__).resolve().parents[2] / "build/release/bin/graphloupe"
SOUND_TRIALS = 5
CALIBRATION_SEEDS = range(10**6, 10**6 + 32)


def plant_in_floats(model, random):
    kind, node = plant(model, random)
    return kind, [node]


def save_model(model, inputs, scratch):
    onnx.save(model, scratch / "b.onnx")
    return scratch / "b.onnx"


def names_a_result(first, nodes):
    return any(first["b"] in node.output for node in nodes)


@dataclass
class Setting:
    #: Side A.
    reference: Path
    #: The ONNX model that faults are planted in.
    sound: Path
    #: From a model and a generator to the kind of the fault, and the nodes that have it.
    plant: Callable = plant_in_floats
    #: From a model, its inputs and a scratch folder to the path of side B.
    side_b: Callable = save_model
    #: Whether the first divergence is at one of these nodes.
    is_found: Callable = names_a_result


def converted(convert, network, scratch):
    convert(network.path, scratch / "sound.onnx")
    return Setting(network.path, scratch / "sound.onnx")


def quantised(form, network, scratch):
    # As usual for a decoder, only the products are quantised: no scale fits a sum that holds the mask.
    operators = ["MatMul", "Gemm"] if network.name == "decoder" else None
    samples = map(network.sample, CALIBRATION_SEEDS)
    quantise(network.path, scratch / "sound.onnx", form, samples, op_types_to_quantize=operators)
    return Setting(network.path, scratch / "sound.onnx", plant_in_quantised)


def plant_in_layer(model, random):
    if random.integers(3):
        kind, node = plant(model, random)
    else:
        faults = faults_of_operators(model)
        kind, (node, apply) = "operator", faults[random.integers(len(faults))]
        apply(random)
    return kind, rest_of_layer(model, node)


def exported(source, export, keeps_names, network, scratch):
    old_names = {}

    def save(model, inputs, scratch):
        if not keeps_names:
            model = copy.deepcopy(model)
            old_names.update(remove_names(model))
        return save_model(model, inputs, scratch)

    def is_found(first, nodes):
        return names_a_result({"b": old_names.get(first["b"], first["b"])}, nodes)

    return Setting(network.path.with_suffix(source), network.path.with_suffix(export), plant_in_layer, save, is_found)


def recorded(network, scratch):
    """The faulty model stands for a device, whose tools take turns."""
    writers = cycle(WRITERS)

    def dump(model, inputs, scratch):
        shutil.rmtree(scratch / "dump", ignore_errors=True)
        (scratch / "dump").mkdir()
        return next(writers)(record(model, inputs), scratch / "dump")

    return Setting(network.path, network.path, side_b=dump, is_found=lambda first, nodes: first["a"] in nodes[0].output)


#: Each makes a Setting from a network and a scratch folder.
SETTINGS = {
    "optimised": partial(converted, optimise),
    "float16": partial(converted, to_float16),
    "qdq": partial(quantised, "QDQ"),
    "qoperator": partial(quantised, "QOperator"),
    "dynamic": partial(quantised, "dynamic"),
    "nameless": partial(exported, ".pt", ".onnx", False),
    "dynamo": partial(exported, ".pt2", ".dynamo.onnx", True),
    "dynamo-nameless": partial(exported, ".pt2", ".dynamo.onnx", False),
    "recorded": recorded,
}


def output_of(model, inputs):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    return session.run(None, dict(zip((i.name for i in session.get_inputs()), inputs.values(), strict=True)))[0]


def matters(original, sound, faulty, inputs):
    exact, rounded = output_of(original, inputs), output_of(sound, inputs)
    try:
        moved = np.linalg.norm(output_of(faulty, inputs) - rounded)
    except Exception:  # ONNX Runtime's errors have no common base.
        return False
    return not moved <= max(1e-3 * np.linalg.norm(exact), np.linalg.norm(rounded - exact))


def compare(setting, model, inputs, scratch):
    np.savez(scratch / "inputs.npz", **inputs)
    sides = [setting.reference, setting.side_b(model, inputs, scratch)]
    command = [PROGRAM, "compare", *sides, "--run", "--json", "--inputs", scratch / "inputs.npz"]
    return json.loads(subprocess.run(command, capture_output=True).stdout)


def describe(first):
    return first and f"{first['node']} ({first['op']}) against {first['a']}"


def try_network(make_setting, network, trials, first_seed, scratch):
    setting, tally = make_setting(network, scratch), Counter()
    original, sound = onnx.load(network.path), onnx.load(setting.sound)
    for seed in range(first_seed, first_seed + SOUND_TRIALS):
        report = compare(setting, sound, network.sample(seed), scratch)
        if report["differs"]:
            tally["alarms"] += 1
            print(f"{network.name}, seed {seed}: alarm at {describe(report['first_divergence'])}", file=sys.stderr)
    seeds = count(first_seed)
    while tally["trials"] < trials:
        seed, faulty = next(seeds), copy.deepcopy(sound)
        kind, nodes = setting.plant(faulty, np.random.default_rng(seed))
        if not matters(original, sound, faulty, network.sample(seed)):
            continue
        first = compare(setting, faulty, network.sample(seed), scratch)["first_divergence"]
        tally["trials"] += 1
        if first and setting.is_found(first, nodes):
            tally["found"] += 1
        else:
            print(f"{network.name}, seed {seed}: {kind} in {nodes[0].name}, named {describe(first)}", file=sys.stderr)
    return tally


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("settings", nargs="*", default=list(SETTINGS))
    parser.add_argument("--trials", type=int, default=100)
    parser.add_argument("--first-seed", type=int, default=0)
    arguments = parser.parse_intermixed_args()
    all_networks = networks(arguments.folder)
    print("| Setting | Found at its node | Trials | Alarms | Sound runs |\n| --- | --- | --- | --- | --- |")
    for name in arguments.settings:
        if name.startswith("dynamo") and not all_networks[0].path.with_suffix(".pt2").exists():
            continue
        tally = Counter()
        for index, network in enumerate(all_networks):
            trials = len(range(index, arguments.trials, len(all_networks)))
            with tempfile.TemporaryDirectory() as scratch:
                tally += try_network(SETTINGS[name], network, trials, arguments.first_seed, Path(scratch))
        sound_runs = SOUND_TRIALS * len(all_networks)
        print(f"| {name} | {tally['found']} | {tally['trials']} | {tally['alarms']} | {sound_runs} |", flush=True)


if __name__ == "__main__":
    main()
