"""Runs each subcommand at size N and 10 N on many shapes of graph, and flags any that grows more than 13 times.

A cost is the CPU time of the program and its worker, and the peak memory of the larger of the two, less those of the
same command on the same shape at size 3. That start-up is uncertain by 20 ms and 2 MiB, so this much is added to the
cost at N. A near miss is measured again, and the least of three costs counts. The exit status is 1 if any is flagged.
"""

import argparse
import json
import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from growth_shapes import SHAPES

PROGRAM = Path(__file__).resolve().parents[2] / "build/release/bin/graphloupe"
MOST_GROWTH = 13
NOISE = np.array([0.02, 2])
COMMANDS = {
    "info": "info {model} --json",
    "nodes": "info {model} --nodes --json",
    "check": "check {model}",
    "render": "render {model} -o out.svg",
    "save": "convert {model} -o out{extension}",
    "export": "convert {model} -o out.onnx --opset 20 --no-verify",
    "edit": "edit {model} --script edits.json -o out{extension}",
    "simplify": "edit {model} --do simplify --no-verify -o out.onnx",
    "compare": "compare {model} {model}",
    "run": "run {model} --threads 1",
    "compare-run": "compare {model} {model} --run --threads 1",
    "reduce": "reduce {model} -o reduced --check 'false {{}}'",
}
# These run the model, which costs more for each node, so their N is a fifth.
RUNNING = ["run", "compare-run", "reduce"]


class Refused(Exception):
    pass


def cost(arguments, folder, limit):
    """CPU seconds and MiB. `time` starts the program, since a child of ours would inherit our peak memory."""
    command = ["time", "-f", "%M", "-o", "peak", "prlimit", f"--cpu={limit}", PROGRAM, *arguments]
    with tempfile.TemporaryDirectory(dir=folder) as scratch, open(folder / "messages", "w+") as messages:
        (Path(scratch) / "edits.json").symlink_to(folder / "edits.json")
        process = subprocess.Popen(command, cwd=scratch, stdout=subprocess.DEVNULL, stderr=messages)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        seconds = usage.ru_utime + usage.ru_stime
        if process.returncode != 0:
            messages.seek(0)
            raise Refused(f"stopped after {seconds:.0f} s" if seconds > 0.9 * limit else messages.read()[-200:].strip())
        return np.array([seconds, int((Path(scratch) / "peak").read_text()) / 1024])


def growth(command, models, limit):
    """Of time and memory, and the costs at 10 N."""
    least = np.full((len(models), 2), np.inf)
    for _ in range(3):
        for row, model in enumerate(models):
            arguments = [word.format(model=model, extension=model.suffix) for word in shlex.split(command)]
            least[row] = np.minimum(least[row], cost(arguments, model.parent, limit))
        small, large = least[1:] - least[0]
        ratios = np.maximum(large, 0) / (np.maximum(small, 0) + NOISE)
        if not MOST_GROWTH < max(ratios) < 3 * MOST_GROWTH:
            break
    return ratios, large


def write_script(path, shape):
    edits = [
        {"op": "insert-node", "select": {"op": shape.relu}, "operator": shape.tanh},
        {"op": "bypass", "select": {"op": shape.relu}},
        {"op": "rename", "value": "*", "to": "new_*"},
    ]
    path.write_text(json.dumps({"version": 1, "edits": edits}))


def measure(name, commands, scale, limit):
    """Prints a row for each command, and gives those that are flagged."""
    shape = SHAPES[name]
    size = max(4, int(shape.size * scale))
    flagged = []
    with tempfile.TemporaryDirectory() as folder:
        models = [shape.write(PROGRAM, Path(folder), each) for each in (3, size, 10 * size)]
        write_script(Path(folder) / "edits.json", shape)
        for command in commands:
            if command in shape.refused:
                continue
            try:
                ratios, large = growth(COMMANDS[command], models, limit)
                cells = f"{ratios[0]:.1f} | {ratios[1]:.1f} | {large[0]:.2f} | {large[1]:.0f}"
                verdict = "FLAGGED" if max(ratios) > MOST_GROWTH else ""
            except Refused as reason:
                cells, verdict = " | | | ", f"FLAGGED: {' '.join(str(reason).split())}"
            print(f"| {name} | {10 * size} | {command} | {cells} | {verdict} |", flush=True)
            flagged += [f"{name} {command}"] * bool(verdict)
    return flagged


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--shapes", nargs="+", choices=SHAPES, default=SHAPES, metavar="SHAPE", help=", ".join(SHAPES))
    parser.add_argument("--commands", nargs="+", choices=COMMANDS, default=COMMANDS)
    parser.add_argument("--no-running", action="store_true", help=f"leave out {', '.join(RUNNING)}")
    parser.add_argument("--scale", type=float, default=1, help="multiplies each N")
    parser.add_argument("--limit", type=int, default=10, help="CPU seconds after which a process is stopped")
    options = parser.parse_args()
    running = [each for each in options.commands if each in RUNNING and not options.no_running]
    others = [each for each in options.commands if each not in RUNNING]
    print("| Shape | 10 N | Command | Time grows | Memory grows | s at 10 N | MiB at 10 N | |\n" + "| --- " * 8 + "|")
    flagged = []
    for name in options.shapes:
        for commands, scale in ((others, options.scale), (running, options.scale / 5)):
            flagged += measure(name, commands, scale, options.limit) if commands else []
    print(f"\n{len(flagged)} flagged: {', '.join(flagged) or 'none'}.")
    return 1 if flagged else 0


if __name__ == "__main__":
    sys.exit(main())
