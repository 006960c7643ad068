"""torch.export programs: how soon an archive is on screen, how fast it runs, and how many architectures are right.

Usage: exported_programs.py MODELS_FOLDER [opening] [running] [architectures]

The archives are written into the folder, unless they are there.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import torch
import torchvision
import transformers
from picture_speed import BIN, window

TESTS = Path(__file__).resolve().parents[1]
THREADS = len(os.sched_getaffinity(0))
ROUNDS = 5
REPEATS = 4


class Logits(torch.nn.Module):
    def __init__(self, network, mask=None):
        super().__init__()
        self.network = network
        self.register_buffer("mask", mask)

    def forward(self, ids):
        return self.network(ids, attention_mask=self.mask, return_dict=False)[0]


def llama(width):
    sizes = {"hidden_size": width, "intermediate_size": 3 * width, "num_hidden_layers": 32, "num_attention_heads": 4}
    config = transformers.LlamaConfig(vocab_size=1000, use_cache=False, attn_implementation="eager", **sizes)
    # PyTorch cannot always save the graph by which transformers would build this mask.
    causal = torch.full((16, 16), -1e9).triu(1)[None, None]
    return Logits(transformers.LlamaForCausalLM(config), causal), torch.randint(1000, (1, 16))


MODELS = {
    "tiny": lambda: (torch.nn.Linear(4, 4), torch.randn(1, 4)),
    "llama_32_narrow": lambda: llama(32),
    "llama_32_wide": lambda: llama(1024),
    "resnet50": lambda: (torchvision.models.resnet50(), torch.randn(1, 3, 224, 224)),
    "bert_base": lambda: (Logits(transformers.BertModel(transformers.BertConfig())), torch.randint(30000, (1, 128))),
}


def archive(folder, name):
    path = folder / f"{name}.pt2"
    if not path.exists():
        torch.manual_seed(0)
        module, sample = MODELS[name]()
        torch.export.save(torch.export.export(module.eval(), (sample,)), path)
    return path


def opening(folder, scratch):
    paths = [archive(folder, name) for name in ("tiny", "llama_32_narrow", "llama_32_wide")]
    window(paths[0], scratch)  # fills the caches of fonts and libraries
    start_up, _ = window(paths[0], scratch)
    print("| Archive | MiB | First picture, beyond start-up (s) | Peak (MiB) |\n" + "| --- " * 4 + "|")
    for path in paths[1:]:
        seconds, peak = window(path, scratch)
        print(
            f"| {path.stem} | {path.stat().st_size / 2**20:.0f} | {seconds - start_up:.2f} | {peak:.0f} |", flush=True
        )


def milliseconds(module, sample):
    start = time.perf_counter()
    with torch.no_grad():
        module(sample)
    return (time.perf_counter() - start) * 1000


def running(folder, scratch):
    torch.set_num_threads(THREADS)
    print("| Archive | Repeated run, every tensor kept | PyTorch | Ratio |\n" + "| --- " * 4 + "|")
    for path in (archive(folder, name) for name in ("resnet50", "bert_base")):
        program = torch.export.load(path)
        (sample,), module = program.example_inputs[0], program.module()
        np.savez(scratch / "in.npz", **{program.graph_signature.user_inputs[0]: sample.numpy()})
        ours, theirs = [], []
        for _ in range(ROUNDS):
            theirs += [milliseconds(module, sample) for _ in range(REPEATS + 2)][2:]
            command = [BIN / "run_speed", path, scratch / "in.npz", str(THREADS), str(REPEATS)]
            ours += json.loads(subprocess.check_output(command))["repeated"]
        ratio = np.median(ours) / np.median(theirs)
        print(f"| {path.stem} | {np.median(ours):.0f} | {np.median(theirs):.0f} | {ratio:.2f} |", flush=True)


def architectures(_folder, _scratch):
    tests = TESTS / "core/formats/torch_export/test_architectures.py"
    subprocess.run([sys.executable, "-m", "pytest", "-q", tests], env=os.environ | {"DECOMPOSE_ALL": "1"}, check=False)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (opening, running, architectures)}
    for name in sys.argv[2:] or parts:
        with tempfile.TemporaryDirectory() as scratch:
            parts[name](Path(sys.argv[1]), Path(scratch))
