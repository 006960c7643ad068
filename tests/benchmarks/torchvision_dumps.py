"""Prints torchvision's scripted networks, and holds `run` and `check` on those dumps and archives against PyTorch.

python tests/benchmarks/torchvision_dumps.py [NETWORK...]
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import torch
import torchvision

TESTS = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(TESTS))

from conftest import Program  # noqa: E402
from core.run.torch.test_printed_modules import plain_attributes, printed  # noqa: E402

NETWORKS = ["resnet18", "squeezenet1_1", "shufflenet_v2_x0_5", "mobilenet_v2", "efficientnet_b0"]


def program(*arguments):
    return subprocess.run([Program.path, *map(str, arguments)], capture_output=True, text=True)


def calibrated(name, x):
    """With the statistics of `x`, since a network's results fade to nothing under those that it is made with."""
    module = torchvision.models.get_model(name, num_classes=10)
    for layer in module.modules():
        if isinstance(layer, torch.nn.BatchNorm2d):
            layer.momentum = 1.0
    module.train()(x)
    return module.eval()


def judge(name, folder):
    x = torch.randn(2, 3, 64, 64)
    module = calibrated(name, x)
    expected = module(x).numpy()
    dump, weights = printed(module, folder)
    np.savez(folder / "attributes.npz", **plain_attributes(module))
    np.save(folder / "x.npy", x.numpy())
    command = ["run", dump, "--input", f"x.1={folder / 'x.npy'}", "--save", folder / "y.npz", "--weights", weights]
    command += ["--threads", 1]
    needs, done = "its state_dict", program(*command)
    if done.returncode != 0:
        needs, done = "its plain attributes too", program(*command, "--weights", folder / "attributes.npz")
    if done.returncode != 0:
        return f"does not run: {done.stderr.strip()[-200:]}"
    error = np.abs(next(iter(np.load(folder / "y.npz").values())) - expected).max() / np.abs(expected).max()
    torch.jit.script(module).save(folder / "scripted.pt")
    torch.jit.trace(module, x, check_trace=False).save(folder / "traced.pt")
    reports = [program("check", path) for path in (dump, folder / "scripted.pt", folder / "traced.pt")]
    return f"runs with {needs}, relative error {error:.1g}; check: {[each.stdout.strip()[-200:] for each in reports]}"


if __name__ == "__main__":
    torch.manual_seed(0)
    torch.set_num_threads(1)
    torch.set_grad_enabled(False)
    for network in sys.argv[1:] or NETWORKS:
        with tempfile.TemporaryDirectory() as temporary:
            print(network, judge(network, Path(temporary)), flush=True)
