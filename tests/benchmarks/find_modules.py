"""How often the Python package's `compare` names the module of an eager model at which its export is wrong.

Usage: find_modules.py [--faults N] [--seed N] [--networks NAME ...] [--settings NAME ...]

The program must be on PATH. Each setting plants N faults for each network, and also compares the sound export.
"""

import argparse
import itertools
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[2]
sys.path[:0] = [str(ROOT / "tests"), str(ROOT / "packaging/python")]

import graphloupe  # noqa: E402
from support import module_faults  # noqa: E402

STORED = ROOT.parent / "shared/torch_export"
SETTINGS = {
    "torchscript-exporter": ("torchscript", module_faults.faults_in_export),
    "nameless": ("torchscript", partial(module_faults.faults_in_export, nameless=True)),
    "dynamo": ("dynamo", module_faults.faults_in_export),
    "stored-dynamo": ("stored", module_faults.faults_in_export),
    "graphloupe": ("graphloupe", module_faults.faults_in_export),
    "pt2": ("pt2", module_faults.faults_in_module),
    "trace": ("trace", module_faults.faults_in_module),
}


def exports(exporter, networks):
    if exporter == "stored":
        yield module_faults.stored_llama(STORED)
        return
    for name in networks:
        module, x = module_faults.build(name)
        with tempfile.TemporaryDirectory() as folder:
            yield module, x, module_faults.export(module, x, exporter, Path(folder))


def measure(setting, networks, count, seed):
    exporter, faults_of = SETTINGS[setting]
    if exporter == "dynamo" and (problem := module_faults.dynamo_problem()):
        return f"left out: {problem}"
    if exporter == "stored" and not STORED.exists():
        return f"left out: {STORED} is absent"
    results, alarms = [], []
    for module, x, path in exports(exporter, networks):
        if not (report := graphloupe.compare(module, path, (x,))):
            alarms.append(f"sound {type(module).__name__}: {report}")
        faults = itertools.islice(faults_of(module, x, path, np.random.default_rng(seed)), count)
        results += [module_faults.miss_of(fault, x) for fault in faults]
    counts = f"{results.count('')} of {len(results)} named, {len(alarms)} false alarms"
    return "\n".join([counts, *alarms, *filter(None, results)])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--faults", type=int, default=10)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--networks", nargs="+", default=list(module_faults.RECIPES))
    parser.add_argument("--settings", nargs="+", default=list(SETTINGS))
    arguments = parser.parse_args()
    for setting in arguments.settings:
        print(f"{setting}: {measure(setting, arguments.networks, arguments.faults, arguments.seed)}", flush=True)
