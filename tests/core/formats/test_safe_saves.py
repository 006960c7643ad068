"""A save changes no file but its own, and leaves a whole model whatever happens."""

import os
import shutil
import signal
import subprocess

import numpy as np
import onnx
import pytest
from support.saved_models import SIZE, contents, edit, injecting, parse, save_external, shift_of, shifter

NEW_SHIFT = {"op": "set-weight", "value": "w", "to": 5}


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """Holds m.onnx with the shift 1, and new/m.onnx with the shift 2."""
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "home"))
    (tmp_path / "home").mkdir()
    save_external(shifter(1), tmp_path / "models/m.onnx")
    save_external(shifter(2), tmp_path / "models/new/m.onnx")
    monkeypatch.chdir(tmp_path / "models")
    return tmp_path / "models"


def test_backups_and_siblings_keep_their_data(graphloupe, folder):
    for name in ("m.bak", "COPY.ONNX"):
        shutil.copy("m.onnx", name)
    for name in ("m.onnx.20240131.data", "m.onnx.0123abcd.data"):
        shutil.copy("m.onnx.data", name)
    before = contents(folder)
    edit(graphloupe, "m.onnx", "m.onnx", NEW_SHIFT)
    graphloupe("convert", "new/m.onnx", "-o", "m.onnx")
    assert {name for name, data in before.items() if contents(folder).get(name) != data} == {"m.onnx"}
    assert [shift_of(name) for name in ("m.onnx", "m.bak", "COPY.ONNX")] == [2, 1, 1]


def test_a_repeated_save_adds_nothing(graphloupe, folder):
    graphloupe("convert", "new/m.onnx", "-o", "m.onnx")
    before = contents(folder)
    assert graphloupe("convert", "new/m.onnx", "-o", "m.onnx").stderr == ""
    assert contents(folder) == before


def test_unused_data_is_named_and_only_pruned_on_request(graphloupe, folder):
    told = edit(graphloupe, "m.onnx", "m.onnx", NEW_SHIFT).stderr
    assert "m.onnx.data (2.3 KiB)" in told and (folder / "m.onnx.data").exists()

    graphloupe("convert", "new/m.onnx", "-o", "m.onnx")
    (data,) = folder.glob("m.onnx.*.data")
    whole = data.read_bytes()
    edit(graphloupe, "m.onnx", "m.onnx", NEW_SHIFT, options=["--prune"])
    assert not data.exists() and (folder / "m.onnx.data").exists()
    assert (folder.parent / "home/Trash/files" / data.name).read_bytes() == whole


def test_pruning_spares_the_data_of_the_source(graphloupe, folder):
    shutil.copy("m.onnx", "m.bak")
    assert "since" in edit(graphloupe, "m.bak", "m.onnx", NEW_SHIFT, options=["--prune"]).stderr
    assert [shift_of("m.onnx"), shift_of("m.bak")] == [5, 1]


def test_a_pruned_name_is_not_given_to_other_weights(graphloupe, folder):
    graphloupe("convert", "new/m.onnx", "-o", "m.onnx", "--prune")
    graphloupe("convert", save_external(shifter(3), folder / "third/m.onnx"), "-o", "m.onnx")
    assert shift_of("m.onnx") == 3 and not (folder / "m.onnx.data").exists()


def test_a_model_is_not_written_over_its_own_weights(graphloupe, folder):
    assert "holds the weights" in graphloupe("convert", "m.onnx", "-o", "m.onnx.data", status=2).stderr
    assert shift_of("m.onnx") == 1


@pytest.mark.parametrize("nth", [1, 2])
def test_a_failed_flush_fails_the_save(graphloupe, folder, nth):
    before = contents(folder)
    command = [*injecting(f"fsync:error=EIO:when={nth}"), graphloupe.path, "convert", "new/m.onnx", "-o", "m.onnx"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 2 and "Input/output error" in result.stderr
    assert contents(folder) == before


@pytest.mark.parametrize("call", ["pwrite64", "fsync", "linkat", "renameat2", "rename"])
def test_a_save_that_is_killed_leaves_the_old_model(graphloupe, folder, call):
    command = [*injecting(f"{call}:signal=SIGKILL"), graphloupe.path, "convert", "new/m.onnx", "-o", "m.onnx"]
    assert subprocess.run(command).returncode == -signal.SIGKILL
    assert shift_of("m.onnx") == 1


def test_saves_at_once_leave_a_whole_model(graphloupe, folder):
    sources = ["m.onnx", "new/m.onnx", "new/m.onnx"]
    slowly = [*injecting("fsync:delay_enter=200000"), graphloupe.path, "convert"]
    saves = [subprocess.Popen([*slowly, source, "-o", "out.onnx"], stderr=subprocess.DEVNULL) for source in sources]
    assert [save.wait() for save in saves] == [0, 0, 0]
    assert shift_of("out.onnx") in (1, 2) and len(list(folder.glob("out.onnx.*data"))) == 2


@pytest.mark.parametrize("mode", [0o600, 0o640])
def test_new_data_is_as_private_as_its_model(graphloupe, folder, mode):
    os.chmod("m.onnx", mode)
    graphloupe("convert", "new/m.onnx", "-o", "m.onnx")
    assert {path.stat().st_mode & 0o777 for path in [folder / "m.onnx", *folder.glob("m.onnx.*.data")]} == {mode}


@pytest.mark.parametrize("target", ["m.onnx", "absent.onnx", "../m.onnx"])
def test_a_model_saved_through_a_link_loads_by_both_paths(graphloupe, folder, target):
    link = folder / "links/current.onnx" if target.startswith("..") else folder / "current.onnx"
    link.parent.mkdir(exist_ok=True)
    link.symlink_to(target)
    graphloupe("convert", "new/m.onnx", "-o", link)
    assert link.is_symlink() and shift_of(link) == 2 and shift_of(link.resolve()) == 2


OUTPUTS = {
    "model": ["convert", "new/m.onnx", "-o", "out.onnx"],
    "npz": ["run", "m.onnx", "--save", "out.npz"],
    "folder": ["run", "m.onnx", "--save", "out/"],
    "csv": ["compare", "m.onnx", "new/m.onnx", "--run", "--csv", "out.csv"],
    "picture": ["render", "m.onnx", "-o", "out.svg"],
}


@pytest.fixture(params=OUTPUTS)
def writing(request, graphloupe, folder):
    """A command whose output exists already."""
    (folder / "out").mkdir()
    for name in ("out.onnx", "out.npz", "out.csv", "out.svg", "out/output_0.pb"):
        (folder / name).write_text("earlier")
    return [graphloupe.path, *OUTPUTS[request.param]]


def test_a_full_disk_is_named_and_keeps_the_earlier_file(folder, writing):
    before = contents(folder)
    result = subprocess.run([*injecting("pwrite64:error=ENOSPC"), *writing], capture_output=True, text=True)
    assert result.returncode == 2 and "No space left on device" in result.stderr
    assert contents(folder) == before


def test_an_interruption_leaves_no_temporary_file(folder, writing):
    before = contents(folder)
    # From this call until the rename, a file has a name that is not its own.
    command = [*injecting("linkat:signal=SIGINT"), *writing]
    result = subprocess.run(
        command, capture_output=True, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    )
    assert result.returncode == -signal.SIGINT
    assert contents(folder) == before


@pytest.mark.parametrize("arguments", [["info", "--json"], ["run"], ["run", "--all", "--json"]])
def test_standard_output_that_cannot_be_written_is_an_error(graphloupe, tmp_path, arguments):
    steps = " ".join(f"v{i + 1} = Neg(v{i})" for i in range(200))
    onnx.save(parse(f"g (float[2] v0) => (float[2] v200) {{ {steps} }}"), tmp_path / "m.onnx")
    with open("/dev/full", "w") as full:
        result = subprocess.run(
            [graphloupe.path, *arguments, tmp_path / "m.onnx"], stdout=full, stderr=subprocess.PIPE, text=True
        )
    assert result.returncode == 2 and "cannot write standard output: No space left on device" in result.stderr


def test_a_failed_run_keeps_earlier_results(graphloupe, folder):
    onnx.save(parse("g (float[n] x) => (float[2] y) <int64[1] s = {2}> { r = Relu(x) y = Reshape(r, s) }"), "r.onnx")
    commands = [
        ["run", "--all", "--save", "o.npz"],
        ["run", "--all", "--save", "o/"],
        ["compare", "r.onnx", "--run", "--csv", "o.csv"],
    ]
    for command in commands:
        graphloupe(*command, "r.onnx", "--dim", "n=2")
    before = contents(folder)
    for command in commands:
        assert "stays as it was" in graphloupe(*command, "r.onnx", "--dim", "n=3", status=1).stderr
    assert contents(folder) == before
    graphloupe("run", "r.onnx", "--all", "--save", "first.npz", "--dim", "n=3", status=1)
    assert np.load("first.npz")["r"].shape == (3,)


def test_an_npz_is_written_through_a_link(graphloupe, folder):
    (folder / "link.npz").symlink_to("real.npz")
    graphloupe("run", "m.onnx", "--save", "link.npz")
    assert (folder / "link.npz").is_symlink() and np.load("real.npz")["y"].shape == (SIZE,)
