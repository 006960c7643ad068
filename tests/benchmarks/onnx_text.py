"""The speed of the readers of ONNX's three text encodings, in CPU time, as files and as pastes.

Usage: onnx_text.py MODELS_FOLDER
"""

import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))
from support.onnx_probe import probe, probe_each  # noqa: E402

MODELS = ["llama_32", "unnamed_10k", "unnamed_100k"]


def seconds(path):
    return min(probe("read", path) for _ in range(3))


def main(models):
    print("| Encoding | Model | MB | File, MB/s | Paste, MB/s |")
    print("| --- " * 5 + "|")
    with tempfile.TemporaryDirectory() as folder:
        for extension in ("textproto", "json", "onnxtxt"):
            for name in MODELS:
                path, paste = Path(folder, f"{name}.{extension}"), Path(folder, "paste")
                probe_each("convert", [f"{models / name}.onnx\t{path}"], folder)
                paste.write_bytes(b"This is my model:\n```\n" + path.read_bytes() + b"\n```\n")
                size = path.stat().st_size / 1e6
                print(
                    f"| {extension} | {name} | {size:.1f} | {size / seconds(path):.0f} | {size / seconds(paste):.0f} |"
                )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
