"""The source keeps to the rules of docs/architecture.md that the build does not enforce."""

import graphlib
import re
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SOURCES = {
    path.relative_to(ROOT): path.read_text()
    for top in ("app", "core", "widgets")
    for path in (ROOT / top).rglob("*")
    if path.suffix in (".h", ".cpp")
}
OWNERS = tuple(f"core/{name}/" for name in ("dialects", "formats", "passes", "backends", "catalog"))


def includes_of(text):
    return [Path(header) for header in re.findall(r'^#include "((?:app|core|widgets)/.+)"', text, re.MULTILINE)]


def test_no_folders_form_a_cycle():
    order = graphlib.TopologicalSorter()
    for path, text in SOURCES.items():
        order.add(path.parent, *({header.parent for header in includes_of(text)} - {path.parent}))
    assert len(list(order.static_order())) > 40


def test_each_folder_is_in_one_target():
    for folder in {path.parent for path in SOURCES if path.suffix == ".cpp"}:
        listing = (ROOT / folder / "CMakeLists.txt").read_text()
        declared = re.findall(r"(?:target_sources|add_library|add_executable)\((\S+)[^)]*\.cpp", listing)
        assert len(set(declared)) == 1, folder


def test_only_the_owners_name_a_format_or_an_operator():
    particular = re.compile(
        r'#include "core/(dialects|passes|backends|formats/(?!tensor_files/)\w+)/|#include <(onnx|torch)'
        r'|"(aten|prim|onnx)::|"torch\.|formatNamed\("|parseFormat\("|conventions\S*\.name [=!]= "'
    )
    found = [
        (path, match[0])
        for path, text in SOURCES.items()
        if not path.as_posix().startswith(OWNERS)
        for match in particular.finditer(text)
    ]
    assert found == []
