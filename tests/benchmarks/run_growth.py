"""How the time and the memory of `graphloupe run` grow with loops, wide nodes, long graphs and large inputs.

Usage: run_growth.py [RUNS]

Times are CPU seconds of the program and its worker. Memory is the peak of both together, without the pages of their
libraries. Each figure is the range over the runs. Linux only.
"""

import os
import re
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import onnx

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "tests"))
from support import growing_runs  # noqa: E402

PROGRAM = ROOT / "build/release/bin/graphloupe"
SHAPES = [
    ("A loop that appends to a Torch list", growing_runs.torch_list_loop, 100_000),
    ("A loop that appends to an ONNX sequence", growing_runs.onnx_sequence_loop, 100_000),
    ("One node with N inputs", growing_runs.wide_sum, 100_000),
    ("N graph inputs", growing_runs.many_inputs, 20_000),
    ("A chain of MindSpore nodes", growing_runs.mindspore_chain, 30_000),
    ("A chain of ONNX nodes", growing_runs.onnx_chain, 30_000),
]
INPUT_MEBIBYTES = 250
WRITERS = {
    "x.npy": np.save,
    "x.npz": lambda path, x: np.savez(path, x=x),
    "x.pb": lambda path, x: onnx.save_tensor(onnx.numpy_helper.from_array(x, "x"), path),
}


def resident_mebibytes(pid, fields):
    kibibytes = 0
    with suppress(OSError):
        for process in (pid, *Path(f"/proc/{pid}/task/{pid}/children").read_text().split()):
            status = Path(f"/proc/{process}/status").read_text()
            kibibytes += sum(map(int, re.findall(rf"(?:{fields}):\s+(\d+)", status)))
    return kibibytes / 1024


def cost(model, *options, fields="RssAnon"):
    """CPU seconds and peak MiB."""
    before, peak = os.times(), 0
    command = [PROGRAM, "run", model, "--threads", "1", *options]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as run:
        while run.poll() is None:
            peak = max(peak, resident_mebibytes(run.pid, fields))
            time.sleep(0.002)
        if run.returncode != 0:
            sys.exit(run.stderr.read())
    after = os.times()
    return after.children_user + after.children_system - before.children_user - before.children_system, peak


def span(numbers, digits):
    return f"{min(numbers):.{digits}f}–{max(numbers):.{digits}f}"


def shapes(folder, runs):
    print(
        "| With `--memory 100M` | N | Time (s) | Over that of N/10 | Peak (MiB) | With N = 10 |\n" + "| --- " * 6 + "|"
    )
    for title, make, size in SHAPES:
        small, large = (
            [cost(model, "--memory", "100M") for model in [make(folder, n)] * runs] for n in (size // 10, size)
        )
        seconds, peaks = zip(*large, strict=True)
        growth = [big[0] / little[0] for big, little in zip(large, small, strict=True)]
        tiny = cost(make(folder, 10))[1]
        print(
            f"| {title} | {size:,} | {span(seconds, 2)} | {span(growth, 1)} | {span(peaks, 0)} | {tiny:.0f} |",
            flush=True,
        )


def input_files(folder, runs):
    """Here the pages of mapped files count too, and what a tiny input takes is subtracted."""
    print(
        f"\n| An input of {INPUT_MEBIBYTES} MiB as | Peak (MiB) | Beyond a tiny input, over its size |\n"
        + "| --- " * 3
        + "|"
    )
    model = growing_runs.largest_element(folder)
    tiny = cost(model, "--input", "x=[1, 2]", fields="VmHWM")[1]
    for name, write in WRITERS.items():
        write(folder / name, np.ones(INPUT_MEBIBYTES << 18, np.float32))
        peaks = [cost(model, "--input", f"x={folder / name}", fields="VmHWM")[1] for _ in range(runs)]
        ratios = [(peak - tiny) / INPUT_MEBIBYTES for peak in peaks]
        print(f"| `{Path(name).suffix}` | {span(peaks, 0)} | {span(ratios, 2)} |", flush=True)
        (folder / name).unlink()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for table in (shapes, input_files):
            table(Path(scratch), int(sys.argv[1]) if len(sys.argv) > 1 else 3)
