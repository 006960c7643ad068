"""`simplify` beside OnnxSlim: the nodes that each leaves, the time that each takes, and our error in ONNX Runtime.

Usage: simplify.py PYTHON FOLDER [MODEL...]

PYTHON has OnnxSlim. The models that FOLDER lacks are written first. Our time is the whole command's, with verification.
OnnxSlim's is for loading, slimming and saving, without its imports and without its check.
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import onnx

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from support.whole_model import benchmark_inputs, relative_error, whole_session  # noqa: E402

PROGRAM = Path(__file__).resolve().parents[2] / "build/release/bin/graphloupe"
MODELS = ["mobilenet_v2", "bert_base", "swin_t", "llama_32"]
MODELS += ["convnext_tiny", "densenet121", "gpt_neox", "shufflenet_v2_x1_0", "vit_b_32"]
SLIM = """import sys, time, onnx, onnxslim
start = time.perf_counter()
onnx.save(onnxslim.slim(sys.argv[1]), sys.argv[2])
print(time.perf_counter() - start)"""


def nodes_in(path):
    return len(onnx.load(path).graph.node)


def write_model(name, folder):
    import make_models

    folder.mkdir(parents=True, exist_ok=True)
    make_models.torch.manual_seed(0)
    make_models.write_onnx(name, folder)


def measure(python, source, scratch):
    ours, theirs = scratch / "ours.onnx", scratch / "theirs.onnx"
    start = time.perf_counter()
    subprocess.run([PROGRAM, "edit", source, "--do", "simplify", "-o", ours], check=True, stdout=subprocess.PIPE)
    our_time = time.perf_counter() - start
    their_time = float(subprocess.check_output([python, "-c", SLIM, source, theirs]).split()[-1])
    feed = benchmark_inputs(source.stem)
    error = relative_error(*(whole_session(str(path)).run(None, feed)[0] for path in (ours, source)))
    counts = " | ".join(str(nodes_in(path)) for path in (source, ours, theirs))
    times = f"{our_time:.2f} s | {their_time:.2f} s | {our_time / their_time:.2f}"
    return f"| {source.stem} | {counts} | {times} | {ours.stat().st_size / source.stat().st_size:.3f} | {error:.0e} |"


if __name__ == "__main__":
    print("| Model | Nodes | Ours | OnnxSlim | Our time | Its time | Ratio | File size | Error |")
    for stem in sys.argv[3:] or MODELS:
        model = Path(sys.argv[2], f"{stem}.onnx")
        if not model.exists():
            write_model(stem, model.parent)
        with tempfile.TemporaryDirectory() as temporary:
            print(measure(sys.argv[1], model, Path(temporary)), flush=True)
