"""The data files of a MindIR model, which must lie in its folder."""

import numpy as np
import pytest
from support.wire_format import field, mindir

WEIGHT = np.array([1.5, -2, 3], np.float32)


def write_model(path, location, offset=64, length=12):
    """Its output is its weight."""
    place = field(1, str(location)) + field(2, offset) + field(3, length)
    weight = field(1, 3) + field(2, 1) + field(7, "net:w") + field(12, place)
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(mindir(field(3, weight) + field(6, field(1, "net:w"))))
    return path


def write_data(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(b"\1" + bytes(63) + WEIGHT.tobytes())
    return path


def output_of(graphloupe, model, folder):
    graphloupe("run", model, "--save", folder / "out.npz")
    (output,) = np.load(folder / "out.npz").values()
    return output.tolist()


def test_data_in_a_subfolder_is_read(graphloupe, tmp_path):
    write_data(tmp_path / "模型/réseau_variables/data_0")
    model = write_model(tmp_path / "模型/réseau.mindir", "réseau_variables/data_0")
    assert output_of(graphloupe, model, tmp_path) == WEIGHT.tolist()


def test_the_links_of_a_download_cache_are_followed(graphloupe, tmp_path):
    write_data(tmp_path / "blobs/2c3d")
    write_model(tmp_path / "blobs/0a1b", "net_variables/data_0")
    snapshot = tmp_path / "snapshots/main"
    (snapshot / "net_variables").mkdir(parents=True)
    (snapshot / "net.mindir").symlink_to("../../blobs/0a1b")
    (snapshot / "net_variables/data_0").symlink_to("../../../blobs/2c3d")
    assert output_of(graphloupe, snapshot / "net.mindir", tmp_path) == WEIGHT.tolist()


@pytest.mark.parametrize(
    "location, offset, length, message",
    [
        ("../outside", 64, 12, "outside the model's folder"),
        ("inner/../../outside", 64, 12, "outside the model's folder"),
        ("ABSOLUTE", 64, 12, "outside the model's folder"),
        ("link", 64, 12, "a link that leads out"),
        ("up/outside", 64, 12, "a link that leads out"),
        ("inner", 64, 12, "it is a folder"),
        ("inner/data\0", 64, 12, "no usable location"),
        ("inner/data", 65, 12, "too few for 12 bytes at offset 65"),
        ("inner/data", -4, 12, "too few"),
        ("inner/data", 64, -1, "too few"),
        ("inner/data", 64, 8, "it has 8 bytes of data"),
    ],
)
def test_unusable_data_is_a_problem_of_its_weight(graphloupe, tmp_path, location, offset, length, message):
    outside = write_data(tmp_path / "outside")
    write_data(tmp_path / "a/inner/data")
    (tmp_path / "a/link").symlink_to(outside)
    (tmp_path / "a/up").symlink_to("..")
    model = write_model(tmp_path / "a/net.mindir", location.replace("ABSOLUTE", str(outside)), offset, length)
    problem = graphloupe.json("check", model, status=1)["diagnostics"][0]
    assert "weight 'net:w'" in problem["message"] and message in problem["message"]
