"""`compare --rank` beside ONNX Runtime's `qdq_loss_debug`: how long each takes, and which layer it names.

Usage: rank_layers.py FOLDER [TRIALS]

FOLDER keeps the small networks between runs. A trial makes one quantiser of a QDQ model coarse: a weight keeps 4 bits,
or an activation gets 8 times its scale. It counts if that, in ONNX Runtime, at least doubles the output's error.
`--rank` names its first layer, and `qdq_loss_debug` the weight or activation with the lowest signal to noise. It
also gives very low figures for sound tensors, such as those before a folded ReLU, and gets a second try without them.
"""

import copy
import json
import subprocess
import sys
import tempfile
import time
from collections import Counter
from itertools import count
from pathlib import Path

import numpy as np
import onnx
from find_faults import PROGRAM, output_of, quantised
from onnx import numpy_helper
from onnxruntime.quantization import qdq_loss_debug
from planted_faults import replace
from reduced_precision import layer_of, multiply
from small_networks import networks

MOST_SEEDS = 2000
LEAST_SOUND_DECIBELS = 20


def coarsen(model, random):
    """Gives the names of the tensors that have that quantiser, and the nodes that make or use them."""
    constants = {tensor.name: tensor for tensor in model.graph.initializer}
    weights = [name for name, tensor in constants.items() if name.endswith("_quantized") and len(tensor.dims) > 1]
    quantisers = [node for node in model.graph.node if node.op_type == "QuantizeLinear"]
    if random.integers(2):
        name = random.choice(weights)
        codes = numpy_helper.to_array(constants[name]).astype(int)
        replace(constants[name], np.clip(np.round(codes / 16) * 16, codes.min(), codes.max()))
        readers = [each for node in model.graph.node if name in node.input for each in layer_of(model, node)]
        return {name.removesuffix("_quantized")}, readers
    scale = random.choice(sorted({node.input[1] for node in quantisers}))
    multiply(constants[scale], 8)
    tensors = {node.input[0] for node in quantisers if node.input[1] == scale}
    nodes = [node for node in model.graph.node if scale in node.input or tensors & set(node.output)]
    return {name.removesuffix("_QuantizeLinear_Input") for name in tensors}, nodes


def named_by_rank(original, quantised_path, inputs):
    np.savez(quantised_path.with_name("inputs.npz"), **inputs)
    options = ["--rank", "--json", "--inputs", quantised_path.with_name("inputs.npz")]
    done = subprocess.run([PROGRAM, "compare", original, quantised_path, *options], capture_output=True)
    return json.loads(done.stdout)["ranking"][0]["b"]


def ratios_by_loss_debug(original, quantised_path, inputs):
    def activations(path):
        augmented = quantised_path.with_name("augmented.onnx")
        qdq_loss_debug.modify_model_output_intermediate_tensors(path, augmented)
        return qdq_loss_debug.collect_activations(str(augmented), iter([inputs]))

    matched = qdq_loss_debug.create_activation_matching(activations(quantised_path), activations(original))
    ratios = {name: errors["qdq_err"] for name, errors in qdq_loss_debug.compute_activation_error(matched).items()}
    return ratios | qdq_loss_debug.compute_weight_error(qdq_loss_debug.create_weight_matching(original, quantised_path))


def timed(tally, key, function, *arguments):
    start = time.perf_counter()
    result = function(*arguments)
    tally[key] += time.perf_counter() - start
    return result


def try_network(network, trials, scratch):
    original, sound, tally = onnx.load(network.path), onnx.load(quantised("QDQ", network, scratch).sound), Counter()
    when_sound = ratios_by_loss_debug(network.path, scratch / "sound.onnx", network.sample(0))
    trusted = [name for name, ratio in when_sound.items() if ratio >= LEAST_SOUND_DECIBELS]
    for seed in count():
        if tally["trials"] == trials or seed == MOST_SEEDS:
            return tally
        model, inputs = copy.deepcopy(sound), network.sample(seed)
        tensors, nodes = coarsen(model, np.random.default_rng(seed))
        before, after = (np.linalg.norm(output_of(m, inputs) - output_of(original, inputs)) for m in (sound, model))
        if after >= 2 * before:
            onnx.save(model, scratch / "coarse.onnx")
            arguments = network.path, scratch / "coarse.onnx", inputs
            ours = timed(tally, "our seconds", named_by_rank, *arguments)
            tally["ours"] += any(ours in node.output for node in nodes)
            ratios = timed(tally, "their seconds", ratios_by_loss_debug, *arguments)
            tally["theirs"] += min(ratios, key=ratios.get) in tensors
            tally["theirs, filtered"] += min(trusted, key=ratios.get) in tensors
            tally["trials"] += 1


def main():
    print(
        "| Network | Trials | `--rank` names it | `qdq_loss_debug` does | On its second try | Time, ours over theirs |"
    )
    print("| --- | --- | --- | --- | --- | --- |")
    for network in networks(Path(sys.argv[1])):
        with tempfile.TemporaryDirectory() as scratch:
            tally = try_network(network, int(sys.argv[2]) if len(sys.argv) > 2 else 10, Path(scratch))
        ratio = tally["our seconds"] / tally["their seconds"]
        counts = " | ".join(str(tally[key]) for key in ("trials", "ours", "theirs", "theirs, filtered"))
        print(f"| {network.name} | {counts} | {ratio:.1f} |", flush=True)


if __name__ == "__main__":
    main()
