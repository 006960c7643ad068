"""How long a step takes to show in the window, and the tensor view on 100 million elements.

Usage: debugger_speed.py MODELS_FOLDER
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

PROBE = Path(__file__).resolve().parents[2] / "build/release/bin/debugger_speed"


def probe(*arguments):
    with tempfile.TemporaryDirectory() as home:
        folders = dict.fromkeys(("XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME"), home)
        subprocess.run([PROBE, *arguments], env={"QT_QPA_PLATFORM": "offscreen", **os.environ, **folders}, check=True)


def main(folder):
    print("Milliseconds from Step Over until canvas and tensor are painted, less the kernel's time; 120 steps.\n")
    print("| Model, unfolded | Median | 95th percentile | Slowest | Starting the run |")
    print("| --- | --- | --- | --- | --- |", flush=True)
    for name in ("resnet50", "bert_base", "llama_32"):
        probe(folder / f"{name}.onnx")
    print("\n| 100 million elements | Shown after (ms) | Longest stall of the window (ms) |")
    print("| --- | --- | --- |", flush=True)
    probe()


if __name__ == "__main__":
    main(Path(sys.argv[1]))
