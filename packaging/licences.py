"""Collects the licences of the conda packages that the installed files came from."""

import json
import shutil
from pathlib import Path
from typing import Any

Package = dict[str, Any]

INTRODUCTION = """\
Graphloupe comes with files of the packages below, as conda-forge built them; their sources are at the addresses given.
Symbol tables are stripped, and paths into the build environment lead to the system's folders instead. The libraries
are shared ones in lib/graphloupe/lib, and may be replaced. Each folder here holds a package's licence, and GPL-3.0.txt
is the text that those of Qt and GCC build on.

"""


def info_folder(package: Package) -> Path:
    folder = Path(package["extracted_package_dir"]) / "info"
    if not folder.is_dir():
        raise FileNotFoundError(
            f"{folder} is gone from conda's cache; delete the environment, and ./dev fetches it anew"
        )
    return folder


def licence_files(package: Package, environment: Path) -> dict[Path, Path]:
    """From where each goes to where it is. Most stay in conda's cache; GCC's are installed."""
    folder = info_folder(package) / "licenses"
    cached = {path.relative_to(folder): path for path in folder.rglob("*") if path.is_file()}
    installed = [environment / name for name in package["files"] if name.startswith("share/licenses/")]
    return cached | {Path(path.name): path for path in installed}


def install(environment: Path, taken: list[Path], folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    records = (json.loads(record.read_text()) for record in sorted((environment / "conda-meta").glob("*.json")))
    packages = {package["name"]: package for package in records}
    unclaimed = {str(path.relative_to(environment)) for path in taken}
    lines = []
    for name, package in packages.items():
        if unclaimed.isdisjoint(package["files"]):
            continue
        unclaimed -= set(package["files"])
        files = licence_files(packages["freetype"] if name == "libfreetype6" else package, environment)
        if not files:
            raise LookupError(f"the package {name} has no licence text")
        for target, source in files.items():
            (folder / name / target).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, folder / name / target)
        home = json.loads((info_folder(package) / "about.json").read_text()).get("home", "")
        lines.append(f"{name} {package['version']}\n    {package['license']}\n    {home}\n")
    if unclaimed:
        raise LookupError(f"no package, and so no licence, is known for {', '.join(sorted(unclaimed))}")
    shutil.copyfile(info_folder(packages["binutils"]) / "licenses/COPYING3", folder / "GPL-3.0.txt")
    (folder / "README").write_text(INTRODUCTION + "".join(lines))
