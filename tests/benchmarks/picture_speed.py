"""How soon a model is on screen, in the real window under Xvfb, and how the canvas responds once it is.

Usage: picture_speed.py MODELS_FOLDER [SECONDS_FOR_DOT | --million]

`--million` measures only the first picture of unnamed_1m.onnx.

Times to a picture are those of the whole program with `--screenshot`, less tiny.onnx's in the same run; each is the
best of up to five. `dot` gets the graph as `graphloupe render` writes it, without its clusters.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, helper

BIN = Path(__file__).resolve().parents[2] / "build/release/bin"
MODELS = [
    *("resnet50", "mobilenet_v2", "densenet121", "bert_base", "huge_8g", "swin_t"),
    *("llama_32", "llama_80", "unnamed_10k", "unnamed_100k"),
]
EXTREMES = {
    "a chain of 100,000": [("Relu", [i]) for i in range(100_000)],
    "5,000 users": [(("Relu", "Neg", "Abs")[i.bit_count() % 3], [0]) for i in range(5000)],
    "5,000 inputs": [*(("Relu", [i // 2]) for i in range(5000)), ("Sum", range(1, 5001))],
    "dense skips, 400 deep": [("Sum", range(i + 1)) for i in range(400)],
    "a cycle of 5,000": [("Relu", [i or 5000]) for i in range(5000)],
    "5,000 loose nodes": [("RandomNormal", []) for _ in range(5000)],
}


def window(path, scratch, *options):
    """Seconds, and the peak of resident memory in MiB."""
    results = []
    while len(results) < 5 and sum(seconds for seconds, _ in results) < 3:
        command = ["time", "-f", "%M", BIN / "graphloupe", path, "--screenshot", scratch / "shot.png", *options]
        start = time.perf_counter()
        report = subprocess.run(command, capture_output=True, text=True, check=True).stderr
        results.append((time.perf_counter() - start, int(report.split()[-1]) / 1024))
    return min(results)


def whole_graph_dot(path, scratch, limit):
    subprocess.run([BIN / "graphloupe", "render", path, "--expand-all", "-o", scratch / "whole.dot"], check=True)
    flat = re.sub(r"subgraph cluster\d+", "subgraph", (scratch / "whole.dot").read_text())
    start = time.perf_counter()
    try:
        subprocess.run(["dot", "-Tplain"], input=flat, text=True, capture_output=True, timeout=limit, check=True)
    except subprocess.TimeoutExpired:
        return f"over {limit:g}"
    except subprocess.CalledProcessError:
        return "fails"
    return f"{time.perf_counter() - start:.2f}"


def opening_table(folder, scratch, limit):
    window(folder / "tiny.onnx", scratch)  # fills the caches of fonts and libraries
    tiny, memory = window(folder / "tiny.onnx", scratch)
    print(f"tiny.onnx takes {tiny:.2f} s and {memory:.0f} MiB.\n")
    print("| Model | First picture (s) | Peak (MiB) | All unfolded (s) | Peak (MiB) | `dot`, whole graph (s) |")
    print("| --- " * 6 + "|")
    for path in (folder / f"{name}.onnx" for name in MODELS):
        if path.exists():
            figures = [window(path, scratch, *options) for options in ((), ("--expand-all",))]
            cells = " | ".join(f"{seconds - tiny:.2f} | {peak:.0f}" for seconds, peak in figures)
            print(f"| {path.stem} | {cells} | {whole_graph_dot(path, scratch, limit)} |", flush=True)


def million_nodes(folder, scratch):
    if (folder / "unnamed_1m.onnx").exists():
        (tiny, _), (seconds, peak) = (window(folder / f"{name}.onnx", scratch) for name in ("tiny", "unnamed_1m"))
        print(f"\nunnamed_1m takes {seconds:.2f} s, which is {seconds / tiny:.1f} times tiny.onnx, and {peak:.0f} MiB.")


def write_extreme(path, statements):
    nodes = [helper.make_node(op, [f"v{j}" for j in reads], [f"v{i + 1}"]) for i, (op, reads) in enumerate(statements)]
    ends = [[helper.make_tensor_value_info(f"v{i}", TensorProto.FLOAT, [1, 8])] for i in (0, len(nodes))]
    onnx.save(helper.make_model(helper.make_graph(nodes, "extreme", *ends)), path)
    return path


def canvas_table(folder, scratch):
    print("\nThe canvas alone, 1600×1000, in ms. Frames pan and zoom at every scale with all unfolded.\n")
    print("| Model | First layout | Unfold all | Slowest unfolding | Slowest search | Edit | Frame | 95th percentile |")
    print("| --- " * 8 + "|")
    paths = {name: folder / f"{name}.onnx" for name in ("swin_t", "llama_32", "llama_80", "unnamed_100k")}
    paths |= {name: write_extreme(scratch / f"{i}.onnx", each) for i, (name, each) in enumerate(EXTREMES.items())}
    for name, path in paths.items():
        t = json.loads(subprocess.check_output([BIN / "canvas_probe", path]))
        figures = [t["first"], t["all"], max(t["unfold"], default=0), max(t["search"]), np.median(t["edit"])]
        cells = [f"{x:.0f}" for x in figures] + [f"{x:.1f}" for x in np.percentile(t["frames"], [50, 95])]
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


def main(folder, limit="3"):
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.update(dict.fromkeys(("XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME"), scratch))
        if limit == "--million":
            return million_nodes(Path(folder), Path(scratch))
        opening_table(Path(folder), Path(scratch), float(limit))
        million_nodes(Path(folder), Path(scratch))
        canvas_table(Path(folder), Path(scratch))


if __name__ == "__main__":
    if os.environ.get("GRAPHLOUPE_UNDER_XVFB"):
        main(*sys.argv[1:])
    else:
        command = ["xvfb-run", "-a", "-s", "-screen 0 1600x1000x24", sys.executable, *sys.argv]
        sys.exit(subprocess.call(command, env=os.environ | {"GRAPHLOUPE_UNDER_XVFB": "1", "QT_QPA_PLATFORM": "xcb"}))
