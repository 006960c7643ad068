"""Running with every intermediate kept, beside ONNX Runtime on the whole model with the same threads.

Usage: run_speed.py MODELS_FOLDER [MODEL...]

Times are medians in ms, over rounds in which the two take turns. Graphloupe's include the trip to its worker, and its
first run includes reading the file and starting the worker. Each first run has a new process, since memory that is
touched for the first time can cost more than the kernels; "again" is ONNX Runtime's second load and run in its process.
"""

import json
import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import numpy as np
import onnx

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "tests"))
from support.whole_model import benchmark_inputs, whole_session, with_all_outputs  # noqa: E402

THREADS = len(os.sched_getaffinity(0))
ROUNDS = 5
REPEATS = 4


def milliseconds(work, *arguments):
    start = time.perf_counter()
    work(*arguments)
    return (time.perf_counter() - start) * 1000


def load_and_run(exposed, inputs):
    start = time.perf_counter()
    session = whole_session(exposed, THREADS)
    session.run(None, inputs)
    return (time.perf_counter() - start) * 1000


def time_reference(path, exposed, inputs, times):
    with multiprocessing.get_context("spawn").Pool(1) as process:
        times["reference first"].append(process.apply(load_and_run, (exposed, inputs)))
        times["reference again"].append(process.apply(load_and_run, (exposed, inputs)))
    session = whole_session(path, THREADS)
    times["reference"] += [milliseconds(session.run, None, inputs) for _ in range(REPEATS + 2)][2:]


def measure(path, scratch):
    inputs = benchmark_inputs(path.stem)
    np.savez(scratch / "in.npz", **inputs)
    onnx.save(with_all_outputs(onnx.load(path)), scratch / "exposed.onnx")
    times = defaultdict(list)
    for _ in range(ROUNDS):
        time_reference(path, scratch / "exposed.onnx", inputs, times)
        command = [ROOT / "build/release/bin/run_speed", path, scratch / "in.npz", str(THREADS), str(REPEATS)]
        for key, value in json.loads(subprocess.check_output(command)).items():
            times[key] += np.atleast_1d(value).tolist()
    return {key: np.percentile(values, 95 if key == "step" else 50) for key, values in times.items()}


def main(folder, names):
    print(
        "| Model | Repeated run | ONNX Runtime | Ratio | File to all values | ONNX Runtime | Ratio | Again "
        "| NaN checks add | A step, beyond its kernel (95th percentile) |\n" + "| --- " * 10 + "|"
    )
    for name in names:
        with tempfile.TemporaryDirectory() as scratch:
            t = measure(folder / f"{name}.onnx", Path(scratch))
        print(
            f"| {name} | {t['repeated']:.1f} | {t['reference']:.1f} | {t['repeated'] / t['reference']:.2f} "
            f"| {t['first']:.0f} | {t['reference first']:.0f} | {t['first'] / t['reference first']:.2f} "
            f"| {t['reference again']:.0f} | {t['checked'] / t['repeated'] - 1:.0%} | {t['step']:.1f} |",
            flush=True,
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:] or ["resnet50", "bert_base", "swin_t", "llama_32"])
