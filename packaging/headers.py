"""Installs the library's public headers, and those that they include."""

import re
import shutil
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
# docs/library.md has a line on each.
PUBLIC = [
    "core/analysis/check.h",
    "core/analysis/shapes.h",
    "core/analysis/statistics.h",
    "core/compare/changes.h",
    "core/compare/matching.h",
    "core/compare/numeric.h",
    "core/edit/edits.h",
    "core/formats/read.h",
    "core/formats/save.h",
    "core/formats/tensor_files/tensor_files.h",
    "core/ir/elements.h",
    "core/ir/error.h",
    "core/ir/lookup.h",
    "core/ir/model.h",
    "core/ir/traversal.h",
    "core/lower/export.h",
    "core/run/blocking_run.h",
]


def install(environment: Path, folder: Path) -> list[Path]:
    """Gives the files that were taken from the environment."""
    shutil.rmtree(folder, ignore_errors=True)
    headers = list(PUBLIC)
    for header in headers:
        (folder / header).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(ROOT / header, folder / header)
        included = re.findall(r'^#include "(.+)"', (ROOT / header).read_text(), re.MULTILINE)
        headers += [name for name in included if name not in headers]
    # Ours include these, which must be of the versions that the library was built with.
    taken = [environment / "include/fmt/format.h", environment / "include/nlohmann/json.hpp"]
    for file in taken:
        shutil.copytree(file.parent, folder / file.parent.name, copy_function=shutil.copyfile)
    return taken
