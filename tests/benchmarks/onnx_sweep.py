"""Steps through seeded cases of ONNX's operators, and judges their values and shapes.

Usage: onnx_sweep.py [CASES_FOR_EACH_OPERATOR [OPERATOR...]]
"""

import sys
import tempfile
from collections import Counter
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "tests"))
from support.onnx_sweep.sweep import draw_cases, sweep  # noqa: E402


def outcome(verdict):
    if verdict.fault:
        return "Wrong value, wrong shape or failure"
    if verdict.lacks_kernel:
        return "No kernel"
    if not verdict.has_reference:
        return "No reference; the shape is right"
    if "may differ" in verdict.kernel:
        return "Right, by way of a listed departure"
    return (
        "Right, by our kernel where ONNX Runtime has none"
        if "own kernel" in verdict.kernel
        else "Right, by ONNX Runtime"
    )


def main(count=120, *operators):
    with tempfile.TemporaryDirectory() as scratch:
        verdicts = sweep(ROOT / "build/release/bin/graphloupe", draw_cases(range(int(count)), operators), Path(scratch))
    for verdict in verdicts:
        if verdict.fault:
            print(f"{verdict.case}: {verdict.fault}")
    print("No kernel:", dict(Counter(verdict.case.op for verdict in verdicts if verdict.lacks_kernel)))
    print(f"{len(verdicts)} cases of {len({verdict.case.op for verdict in verdicts})} operators")
    print("| Outcome | Cases |\n| --- | --- |")
    for name, cases in Counter(map(outcome, verdicts)).most_common():
        print(f"| {name} | {cases} |")
    return any(verdict.fault for verdict in verdicts)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
