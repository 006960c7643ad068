"""Every intermediate of `graphloupe run --all` against ONNX Runtime's run of the whole model.

Usage: run_accuracy.py MODELS_FOLDER
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import onnx

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "tests"))
from support.whole_model import all_values, benchmark_inputs, relative_error  # noqa: E402

TOLERANCE = 1e-4


def errors_of(path, scratch):
    inputs = benchmark_inputs(path.stem)
    np.savez(scratch / "in.npz", **inputs)
    options = ["--inputs", scratch / "in.npz", "--all", "--save", scratch / "all.npz"]
    subprocess.run([ROOT / "build/release/bin/graphloupe", "run", path, *options], check=True, capture_output=True)
    got = np.load(scratch / "all.npz")
    return {name: relative_error(got[name], value) for name, value in all_values(onnx.load(path), inputs).items()}


def main(folder):
    print("| Model | Values | Identical | Largest error, relative to the value's scale |\n| --- | --- | --- | --- |")
    worst = 0
    for name in ("resnet50", "mobilenet_v2", "densenet121", "bert_base", "llama_32"):
        with tempfile.TemporaryDirectory() as scratch:
            errors = list(errors_of(folder / f"{name}.onnx", Path(scratch)).values())
        print(f"| {name} | {len(errors)} | {errors.count(0)} | {max(errors):.1e} |", flush=True)
        worst = max(worst, *errors)
    return worst > TOLERANCE


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
