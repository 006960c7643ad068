"""A slice of the sweep in benchmarks/random_programs.py."""

from core.lower.torch.random_programs import judge_export, program, wrong_runs

SEEDS = range(60)


def test_runs_give_what_pytorch_gives(graphloupe, tmp_path):
    assert wrong_runs(graphloupe.path, tmp_path, [program(seed) for seed in SEEDS]) == {}


def test_exports_give_what_pytorch_gives_or_are_refused_at_a_node(graphloupe, tmp_path):
    verdicts = {seed: judge_export(graphloupe.path, tmp_path, program(seed)) for seed in SEEDS}
    assert {seed: why for seed, (verdict, why) in verdicts.items() if verdict == "wrong"} == {}
    # To refuse everything would be no export at all.
    assert sum(verdict == "right" for verdict, _ in verdicts.values()) > len(SEEDS) / 2
