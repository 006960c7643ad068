"""How much of each model gets a whole shape without running, beside libonnx, and whether a real run agrees.

Usage: onnx_shapes.py MODELS_FOLDER
"""

import sys
from pathlib import Path

import numpy as np
import onnx

sys.path.insert(0, str(Path(__file__).parents[1]))
from support.onnx_probe import judge_shapes, probe  # noqa: E402

SIZES = {"batch": 2, "sequence": 13}
TOKENS = {name: np.ones((2, 13), np.int64) for name in ("input_ids", "attention_mask")}
FEEDS = {"bert_base": TOKENS, "swin_t": {"image": np.ones((1, 3, 224, 224), np.float32)}, "llama_32": TOKENS}


def whole_by_libonnx(path):
    graph = onnx.shape_inference.infer_shapes(onnx.load(path), data_prop=True).graph
    tensors = {info.name: info.type.tensor_type for info in [*graph.value_info, *graph.output]}
    return {
        name
        for name, tensor in tensors.items()
        if tensor.HasField("shape")
        and all(dim.HasField("dim_value") or dim.dim_param in SIZES for dim in tensor.shape.dim)
    }


def main(folder):
    print("| Model | Float activations | Whole | libonnx alone | Contradicted | Read, ms | Infer, ms | Check, ms |")
    print("| --- " * 8 + "|")
    for name, feeds in FEEDS.items():
        path = folder / f"{name}.onnx"
        floats, whole, wrong = judge_shapes(path, feeds, SIZES)
        shares = [f"{len(names) / len(floats):.1%}" for names in (whole, whole_by_libonnx(path) & set(floats))]
        report = probe("shapes", path)
        times = [f"{report[stage] * 1000:.0f}" for stage in ("read", "infer", "check")]
        print("|", " | ".join(map(str, [name, len(floats), *shares, len(wrong), *times])), "|")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
