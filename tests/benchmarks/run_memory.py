"""The peak private memory of `graphloupe run`, its worker included. Linux only.

Usage: run_memory.py MODELS_FOLDER
"""

import re
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

PROGRAM = Path(__file__).resolve().parents[2] / "build/release/bin/graphloupe"
CASES = [
    ("huge_8g", []),
    ("bert_base", ["--dim", "batch=4", "--dim", "sequence=128"]),
    ("bert_base", ["--dim", "batch=4", "--dim", "sequence=128", "--memory", "64M"]),
]


def private_mebibytes(pid):
    """Also counts pages of mapped weights, as long as no other process maps them."""
    kibibytes = 0
    with suppress(OSError):
        for process in (pid, *Path(f"/proc/{pid}/task/{pid}/children").read_text().split()):
            rollup = Path(f"/proc/{process}/smaps_rollup").read_text()
            kibibytes += sum(map(int, re.findall(r"Private_(?:Clean|Dirty): +(\d+)", rollup)))
    return kibibytes / 1024


def main(folder):
    print("| Model | Options | Peak private memory (MiB) | Seconds |\n| --- | --- | --- | --- |")
    for name, options in CASES:
        start, peak = time.perf_counter(), 0
        command = [PROGRAM, "run", folder / f"{name}.onnx", *options]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as run:
            while run.poll() is None:
                peak = max(peak, private_mebibytes(run.pid))
                time.sleep(0.01)
            if run.returncode != 0:
                sys.exit(run.stderr.read())
        print(f"| {name} | {' '.join(options)} | {peak:.0f} | {time.perf_counter() - start:.1f} |", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
