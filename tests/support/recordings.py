"""Records a model's values with ONNX Runtime, and writes them as other tools do."""

import base64
import copy
import io
import json
import re

import numpy as np
import onnx
import onnxruntime
import safetensors.numpy
from onnx import numpy_helper


def record(model, inputs):
    """The inputs, and then the result of each node that is no constant, by name."""
    model = copy.deepcopy(model)
    names = [name for node in model.graph.node if node.op_type != "Constant" for name in node.output if name]
    del model.graph.output[:]
    model.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    values = onnxruntime.InferenceSession(model.SerializeToString(), options).run(None, inputs)
    return inputs | dict(zip(names, values, strict=True))


def mangled(name):
    return re.sub(r"[/.:]", "_", name)


def channels_last(array):
    return np.ascontiguousarray(np.moveaxis(array, 1, -1)) if array.ndim == 4 else array


def polygraphy_array(array):
    file = io.BytesIO()
    np.save(file, array)
    return {"array": base64.b64encode(file.getvalue()).decode(), "polygraphy_class": "ndarray"}


def polygraphy_outputs(runners):
    """`runners` has a list of iterations for each name."""

    def iteration(runner, tensors):
        outputs = {
            name: {"values": polygraphy_array(a), "polygraphy_class": "LazyArray"} for name, a in tensors.items()
        }
        return {"outputs": outputs, "runtime": 0.01, "runner_name": runner, "polygraphy_class": "IterationResult"}

    listed = [[runner, [iteration(runner, each) for each in iterations]] for runner, iterations in runners.items()]
    return json.dumps({"lst": listed, "polygraphy_class": "RunResults"}, indent=4)


def write_npz(tensors, folder):
    np.savez(folder / "all.npz", **tensors)
    return folder / "all.npz"


def write_safetensors(tensors, folder):
    safetensors.numpy.save_file(
        {mangled(name): np.array(a, order="C") for name, a in tensors.items()}, folder / "all.safetensors"
    )
    return folder / "all.safetensors"


def write_polygraphy(tensors, folder):
    (folder / "outputs.json").write_text(polygraphy_outputs({"trt-runner": [tensors]}))
    return folder / "outputs.json"


def write_numbered_npy(tensors, folder):
    for index, (name, array) in enumerate(tensors.items()):
        np.save(folder / f"{index}_{mangled(name)}_out.npy", channels_last(array))
    return folder


def write_pb(tensors, folder):
    for index, (name, array) in enumerate(tensors.items()):
        onnx.save_tensor(numpy_helper.from_array(array, name), folder / f"tensor_{index}.pb")
    return folder


def write_raw(tensors, folder):
    """Each slash of a name makes a folder."""
    for name, array in tensors.items():
        path = folder / "Result_0" / f"{name.strip('/')}.raw"
        path.parent.mkdir(parents=True, exist_ok=True)
        channels_last(array).tofile(path)
    return folder


def write_flat(tensors, folder):
    return write_npz({f"{mangled(name)}:{index}": a.ravel() for index, (name, a) in enumerate(tensors.items())}, folder)


def write_nameless(tensors, folder):
    """But for the first, which is the input."""
    for index, array in enumerate(tensors.values()):
        array.tofile(folder / (f"dump{index}.bin" if index else "input.bin"))
    return folder


#: Each takes the tensors and an empty folder, and gives what to compare.
WRITERS = [
    write_npz,
    write_safetensors,
    write_polygraphy,
    write_numbered_npy,
    write_pb,
    write_raw,
    write_flat,
    write_nameless,
]
