"""Run by `./dev test-package`, after `./dev package`. docs/developing.md lists the programs that they need."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
GLIBC = ["libc.so.6", "libdl.so.2", "libm.so.6", "libpthread.so.0", "libresolv.so.2", "librt.so.1", "libutil.so.1"]


class Sandbox:
    """The program in a root of its own, with no variables and no network. `work` is the only folder shared."""

    def __init__(self, mounts, program, work):
        self.mounts, self.program, self.work = mounts, program, work

    def command(self, *arguments, program=None, mounts=(), **variables):
        settings = [word for name, value in variables.items() for word in ("--setenv", name, value)]
        isolation = ["--unshare-all", "--die-with-parent", "--clearenv", *settings]
        common = ["--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp", "--bind", self.work, "/tmp/work"]
        words = [*isolation, *self.mounts, *common, *mounts, "--chdir", "/tmp/work", program or self.program]
        return ["bwrap", *map(str, [*words, *arguments])]

    def __call__(self, *arguments, status=0, **options):
        result = subprocess.run(self.command(*arguments, **options), capture_output=True, text=True, timeout=300)
        assert result.returncode == status, result.stdout + result.stderr
        return result

    def json(self, *arguments, **options):
        return json.loads(self(*arguments, "--json", **options).stdout)


def built(pattern):
    found = sorted((ROOT / "build").glob(pattern), key=os.path.getmtime)
    if not found:
        pytest.fail(f"there is no build/{pattern}: run ./dev package first")
    return found[-1]


def glibc_mounts():
    listing = subprocess.check_output(["ldd", "/bin/true"], text=True)
    loader = re.search(r"/\S*ld-linux\S*", listing)[0]
    folder = Path(re.search(r"=> (\S*)/libc\.so", listing)[1])
    files = [loader, "/usr/lib/locale/C.utf8", *(folder / name for name in GLIBC)]
    return [word for file in files for word in ("--ro-bind", file, file)]


@pytest.fixture(scope="session")
def archive(tmp_path_factory):
    folder = tmp_path_factory.mktemp("archive")
    subprocess.run(["tar", "-xf", built("graphloupe-*.tar.xz"), "-C", folder], check=True)
    (top,) = folder.iterdir()
    yield top
    shutil.rmtree(folder)


@pytest.fixture(scope="session")
def installed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed")
    subprocess.run([ROOT / "dev", "install", "a prefix"], cwd=folder, check=True)
    yield folder / "a prefix"
    shutil.rmtree(folder)


@pytest.fixture(scope="session")
def debian(tmp_path_factory):
    """A copy of the root that DEBIAN_ROOT names, in which dpkg has installed the .deb."""
    if "DEBIAN_ROOT" not in os.environ:
        pytest.skip("DEBIAN_ROOT does not name a folder made by `debootstrap --variant=minbase`")
    root = tmp_path_factory.mktemp("debian") / "root"
    subprocess.run(["cp", "-a", os.environ["DEBIAN_ROOT"], root], check=True)
    deb = built("graphloupe_*.deb")
    dpkg = Sandbox(["--uid", "0", "--gid", "0", "--bind", root, "/"], "/usr/bin/dpkg", deb.parent)
    dpkg("--install", deb.name, PATH="/usr/sbin:/usr/bin")
    yield root
    dpkg("--purge", "graphloupe", PATH="/usr/sbin:/usr/bin")
    assert not list(root.glob("usr/**/*graphloupe*"))
    shutil.rmtree(root)


@pytest.fixture(params=["archive", "installed", "debian"])
def packaged(request, tmp_path):
    """Except in Debian, the root holds glibc and the package and nothing else."""
    folder = request.getfixturevalue(request.param)
    shutil.copy(ROOT / "resources/examples/keyword_spotter.onnx", tmp_path)
    if request.param == "debian":
        return Sandbox(["--ro-bind", folder, "/"], "/usr/bin/graphloupe", tmp_path)
    return Sandbox([*glibc_mounts(), "--ro-bind", folder, "/moved to/é"], "/moved to/é/bin/graphloupe", tmp_path)
