"""The memory that saving takes, which must not follow the size of the weights. It needs room for a copy of each model.

Usage: onnx_save.py MODELS_FOLDER [MODEL...]
"""

import os
import sys
import tempfile
import time
from pathlib import Path

PROGRAM = os.environ.get("GRAPHLOUPE_PROGRAM", Path(__file__).parents[2] / "build/release/bin/graphloupe")


def main(models, names):
    print("| Model | Written, MiB | Peak resident memory, MiB | Seconds |")
    print("| --- " * 4 + "|")
    for path in filter(Path.exists, (models / f"{name}.onnx" for name in names)):
        with tempfile.TemporaryDirectory() as folder:
            start = time.perf_counter()
            child = os.posix_spawn(PROGRAM, [PROGRAM, "convert", path, "-o", f"{folder}/copy.onnx"], os.environ)
            _, status, usage = os.wait4(child, 0)
            elapsed = time.perf_counter() - start
            assert status == 0
            written = sum(file.stat().st_size for file in Path(folder).iterdir())
        print(f"| {path.stem} | {written / 2**20:.0f} | {usage.ru_maxrss / 1024:.0f} | {elapsed:.1f} |")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:] or ["tiny", "bert_base", "huge_8g"])
