"""Prints every model of the onnx package with onnx_ir and with printable_graph, opens the text, and saves it as ONNX.

Counts the models that come back the same, those that are refused, and those that come back different.
"""

import argparse
import collections
import subprocess
import sys
import tempfile
from pathlib import Path

import onnx
import onnx_ir

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "tests"))

from support.onnx_probe import TEST_DATA  # noqa: E402
from support.printed_onnx import differences, ir_text, printable_text  # noqa: E402


def outcome(program, folder, source, printer):
    try:
        (folder / "printed.txt").write_text(printer(source))
    except onnx_ir.serde.SerdeError:
        return "not printable", ""
    command = [program, "convert", folder / "printed.txt", "-o", folder / "read.onnx", "--no-verify"]
    result = subprocess.run(command, capture_output=True, text=True)
    if result.returncode != 0 or "could not be read" in result.stderr:
        return "refused" if result.returncode >= 0 else "crashed", result.stderr.strip()
    read = onnx.load(folder / "read.onnx", load_external_data=False)
    found = differences(source, read, printer is ir_text)
    if not found:
        return "same", ""
    warnings = subprocess.run([program, "check", folder / "printed.txt"], capture_output=True, text=True).stderr
    is_announced = any(words in warnings for words in ("rounded", "gives no dtype", "does not name its domain"))
    return "different, with a warning" if is_announced else "different", found[0]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", default=ROOT / "build/release/bin/graphloupe")
    parser.add_argument("--every", type=int, default=1, help="take only every Nth model")
    options = parser.parse_args()
    paths = sorted(TEST_DATA.glob("*/*/model.onnx"))[:: options.every]
    with tempfile.TemporaryDirectory() as folder:
        for printer in (ir_text, printable_text):
            counts = collections.Counter()
            for path in paths:
                verdict, detail = outcome(options.program, Path(folder), onnx.load(path), printer)
                counts[verdict] += 1
                if detail:
                    print(f"  {path.parent.name}: {verdict}: {detail[:200]}")
            print(printer.__name__, dict(counts))


if __name__ == "__main__":
    main()
