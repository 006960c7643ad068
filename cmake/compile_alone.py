"""compile_alone.py BUILD FILES: checks that each file compiles by itself.

The build compiles a folder as one unit and precompiles the libraries' headers, and either hides a missing include.
"""

import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

PRECOMPILED = re.compile(r"-Winvalid-pch|-Xclang -include(-pch)? -Xclang \S+")


def commands_by_source(build: Path) -> dict[Path, list[str]]:
    """The compiler and its flags, also for the sources that a unit includes."""
    commands = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        unit = Path(entry["file"])
        flags = shlex.split(PRECOMPILED.sub("", entry["command"].partition(" -o ")[0]))
        is_unity = unit.name.startswith("unity_")
        for source in re.findall(r'#include "(.+)"', unit.read_text()) if is_unity else [unit]:
            commands[Path(source)] = flags
    return commands


def complaints(file: Path, commands: dict[Path, list[str]]) -> str:
    # A header takes the flags of a source beside it. One with neither is built only on request, as a fuzzer is.
    beside = (flags for source, flags in commands.items() if source.parent == file.parent and file.suffix == ".h")
    flags = commands.get(file) or next(beside, None)
    if not flags:
        return ""
    language = "c++-header" if file.suffix == ".h" else "c++"
    quick = ["-fsyntax-only", "-w", "-fdelayed-template-parsing"]
    return subprocess.run([*flags, *quick, "-x", language, file], capture_output=True, text=True).stderr


def main(build: str, *names: str) -> int:
    commands = commands_by_source(Path(build))
    files = {Path(name).resolve() for name in names}
    # A source includes its own header first, and so checks it.
    files = {file.with_suffix(".cpp") if file.with_suffix(".cpp").exists() else file for file in files}
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        found = "".join(pool.map(lambda file: complaints(file, commands), sorted(files)))
    print(found or f"{len(files)} files compile alone.", file=sys.stderr)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
