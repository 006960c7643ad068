"""Converts all of ONNX's tests to other opsets, and counts those that keep their recorded result."""

import argparse
import sys
import tempfile
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from support.onnx_probe import TEST_DATA
from support.opset_sweep import sweep


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("opsets", type=int, nargs="*", default=[11, 13, 17])
    parser.add_argument("--tests", default="node/*", help="a pattern of folders in ONNX's test data")
    parser.add_argument("--frozen", action="store_true", help="make weights of the small inputs after the first")
    parser.add_argument("--refusals", action="store_true", help="list them too")
    options = parser.parse_args()
    counts = {opset: Counter() for opset in options.opsets}
    with tempfile.TemporaryDirectory() as scratch:
        folders = sorted(TEST_DATA.glob(options.tests))
        for name, opset, verdict, refusal in sweep(folders, options.opsets, options.frozen, Path(scratch)):
            kind = verdict if verdict in ("kept", "refused", "unjudged") else "wrong"
            counts[opset][kind] += 1
            if kind == "wrong" or (options.refusals and kind != "kept"):
                print(name, opset, " ".join(verdict.split()), refusal or "")
    for opset, count in counts.items():
        print(f"opset {opset}: {dict(count)}")


if __name__ == "__main__":
    main()
