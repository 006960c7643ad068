"""Runs and exports small random TorchScript programs, and counts those that give what PyTorch gives."""

import argparse
import collections
import os
import re
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "tests"))
from core.lower.torch.random_programs import judge_export, program, wrong_runs  # noqa: E402

GRAPHLOUPE = os.environ.get("GRAPHLOUPE_PROGRAM", ROOT / "build/release/bin/graphloupe")
BATCH = 100


def kind_of(refusal):
    """The message without the names and numbers of one program."""
    reason = re.sub(r"^.*?cannot export (node '.*?' \(.*?\)|the output '.*?'): ", "", refusal, flags=re.DOTALL)
    return re.sub(r"node '.*?' \(.*?\)|\b(float|int)?\d+\b", "_", reason)[:150]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=600)
    parser.add_argument("--only", choices=["runs", "exports"])
    parser.add_argument("--show", default="", help="also print the programs whose refusal has this text")
    arguments = parser.parse_args()
    seeds = range(arguments.first, arguments.first + arguments.count)
    counts, refusals = collections.Counter(), collections.Counter()
    with tempfile.TemporaryDirectory() as scratch:
        for start in range(0, len(seeds), BATCH):
            cases = [program(seed) for seed in seeds[start : start + BATCH]]
            if arguments.only != "exports":
                wrong = wrong_runs(GRAPHLOUPE, Path(scratch), cases)
                counts.update({"runs right": len(cases) - len(wrong), "runs wrong": len(wrong)})
                for seed, why in wrong.items():
                    print(f"The run of seed {seed} is wrong: {why}", flush=True)
            for case in cases if arguments.only != "runs" else []:
                verdict, why = judge_export(GRAPHLOUPE, Path(scratch), case)
                counts[f"exports {verdict}"] += 1
                if verdict == "refused":
                    refusals[kind_of(why)] += 1
                if verdict == "wrong" or (arguments.show and arguments.show in why):
                    print(f"The export of seed {case.seed} is {verdict}: {why}\n{case.source}", flush=True)
            program.cache_clear()
    for reason, count in refusals.most_common():
        print(f"{count:5} refused: {reason}")
    print(", ".join(f"{name}: {count}" for name, count in sorted(counts.items())))
    return counts["runs wrong"] + counts["exports wrong"] > 0


if __name__ == "__main__":
    sys.exit(main())
