"""Exports traces or `.pt2` programs of PyTorch's OpInfo samples, and judges ONNX Runtime's run of each file by PyTorch.

    ./dev build export_probe
    python tests/benchmarks/opinfo_sweep.py --cache FOLDER
    python tests/benchmarks/opinfo_sweep.py 'max*' --cache FOLDER --samples all --dtypes float16 int64 --show refused
    python tests/benchmarks/opinfo_sweep.py --cache FOLDER --source torch.export --samples all --most 2

An export is wrong if it fails ONNX's full check, does not run, or gives another dtype, shape or number. An operator is
wrong if one of its samples is, and right if all are. The exit status is 1 if any is wrong.
"""

import argparse
import collections
import fnmatch
import multiprocessing
import os
import pickle
import signal
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))
from support.export_judge import PATIENCE_IN_SECONDS, REFUSED, RIGHT, WRONG, judge, run_in_reference, run_in_runtime

DTYPES = "float64 float32 float16 bfloat16 int64 int32 int16 int8 uint8 bool".split()


def store(path, content):
    partial = path.with_name(f"{path.name}.{os.getpid()}")
    partial.write_bytes(pickle.dumps(content))
    partial.replace(path)


def operator_names(cache):
    path = cache / "operators.pickle"
    if not path.exists():
        from support.traced_samples import operators

        store(path, list(operators()))
    return pickle.loads(path.read_bytes())


def samples_of(name, dtype, which, *program_options):
    from support.exported_samples import opinfo_programs
    from support.traced_samples import opinfo_samples

    return (opinfo_programs if program_options else opinfo_samples)(name, dtype, which, *program_options)


def trace_missing(paths):
    """`paths` are by the arguments of samples_of. PyTorch is imported only if one is missing."""

    def trace(missing):
        for key in missing:
            # LAPACK may never return from a NaN.
            signal.setitimer(signal.ITIMER_PROF, PATIENCE_IN_SECONDS)
            store(paths[key], samples_of(*key))

    while missing := [key for key, path in paths.items() if not path.exists()]:
        from support.traced_samples import operators

        operators()
        process = multiprocessing.get_context("fork").Process(target=trace, args=(missing,))
        process.start()
        process.join()
        if process.exitcode != 0:
            failed = next(key for key in missing if not paths[key].exists())
            print("PyTorch fails on the samples of", *failed, file=sys.stderr)
            store(paths[failed], [])


def cached_samples(names, dtype, sizes, options):
    # A trace serves for all sizes and costs little, so all are made. Of programs, only those that are asked for.
    is_traced = options.source == "trace"
    keys = [(name, dtype, options.samples, *(() if is_traced else (sizes, options.most))) for name in names]
    paths = {key: options.cache / "-".join(map(str, key)) for key in keys}
    trace_missing(paths)
    samples = []
    for path in paths.values():
        cached = [sample for sample in pickle.loads(path.read_bytes()) if options.label in (None, sample.label)]
        count = min(len(cached), options.most) if is_traced and options.most else len(cached)
        samples += [cached[index * len(cached) // count] for index in range(count)]
    return samples


def report(title, samples, verdicts, options):
    by_operator = collections.defaultdict(lambda: collections.defaultdict(list))
    for sample, (verdict, reason) in zip(samples, verdicts, strict=True):
        by_operator[sample.operator][verdict].append(f"[{sample.label}] {reason}")
    operators = collections.Counter()
    for name, found in by_operator.items():
        operators[next(verdict for verdict in (WRONG, REFUSED, RIGHT) if found[verdict])] += 1
        for verdict in options.show:
            for reason in found[verdict][: options.reasons]:
                print(f"{verdict} {name} ({len(found[verdict])} of {sum(map(len, found.values()))}) {reason}")
    for unit, counts in (("operators", operators), ("samples", collections.Counter(v for v, _ in verdicts))):
        figures = ", ".join(f"{counts[verdict]} {verdict}" for verdict in (RIGHT, WRONG, REFUSED))
        print(f"== {title}: {counts.total()} {unit}: {figures}", flush=True)
    return operators[WRONG]


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add = parser.add_argument
    add("operators", nargs="*", default=["*"], help="OpInfo names or patterns, with or without nn.functional.")
    add("--cache", type=Path, required=True, help="a folder that keeps the traces and PyTorch's results")
    add("--source", choices=["trace", "torch.export"], default="trace", help="how PyTorch makes the graphs")
    add("--dtypes", nargs="+", choices=DTYPES, default=["float32"])
    add("--samples", choices=["first", "all", "edges"], default="first", help="edges: NaN, infinities, ties, empty")
    add("--sizes", nargs="+", choices=["fixed", "open"], default=["open"], help="open is how an archive is exported")
    add("--most", type=int, help="at most so many samples of each operator, evenly spread")
    add("--reference", action="store_true", help="run in onnx.reference instead of ONNX Runtime")
    add("--show", nargs="*", choices=[RIGHT, WRONG, REFUSED], default=[WRONG], help="the verdicts to list")
    add("--reasons", type=int, default=1, help="how many samples to list for each operator")
    add("--label", help="only the sample with this label, such as 'float32 3'")
    add("--keep", metavar="STEM", help="leave the last sample's graph and export at STEM.*")
    return parser.parse_args()


def main():
    options = parse_arguments()
    options.cache.mkdir(parents=True, exist_ok=True)
    patterns = [prefix + pattern for pattern in options.operators for prefix in ("", "nn.functional.")]
    names = [name for name in operator_names(options.cache) if any(fnmatch.fnmatchcase(name, p) for p in patterns)]
    wrong = 0
    for dtype in options.dtypes:
        for sizes in options.sizes:
            samples = cached_samples(names, dtype, sizes, options)
            verdicts = judge(samples, sizes, run_in_reference if options.reference else run_in_runtime, options.keep)
            wrong += report(f"{dtype}, {sizes} sizes", samples, verdicts, options)
    return 1 if wrong else 0


if __name__ == "__main__":
    sys.exit(main())
