"""The manual is true: its commands run, and its flags, links and headers exist.

A page's commands run in order in one folder, which holds the files of `files.py`, and the page's edit script as
`edits.json`. A command exits with 0 unless its comment says `exits with 1`, and prints the lines of a `text` block that
follows it. One with placeholders in capitals is a synopsis, and is not run.
"""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from docs import files, pages

ROOT = Path(__file__).resolve().parents[2]
sys.path.append(str(ROOT / "packaging"))

import headers  # noqa: E402
import manual  # noqa: E402

PAGES = sorted([*ROOT.glob("README.md"), *ROOT.glob("docs/**/*.md")])
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


@pytest.fixture(scope="module")
def commands(graphloupe):
    return {command.name: command for command in manual.read_commands(graphloupe.path)}


@pytest.fixture(scope="module")
def stand_ins(graphloupe, tmp_path_factory):
    folder = tmp_path_factory.mktemp("stand_ins")
    files.write_all(folder, graphloupe)
    return folder


def flags_of(command):
    return {name for option in command.options for name in option.names}


@pytest.mark.parametrize("page", [page for page in PAGES if pages.shown_commands(page)], ids=lambda page: page.name)
def test_commands_run(page, graphloupe, commands, stand_ins, tmp_path, monkeypatch):
    shutil.copytree(stand_ins, tmp_path, dirs_exist_ok=True)
    (tmp_path / "resources").symlink_to(ROOT / "resources")
    if script := re.search(r'```json\n(\{"version".*?)```', page.read_text(), re.DOTALL):
        (tmp_path / "edits.json").write_text(script[1])
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("QT_QPA_PLATFORM", "offscreen")
    for text, printed in pages.shown_commands(page):
        name = next((word for word in text.split()[:1] if word in commands), "")
        if pages.SYNOPSIS.search(text):
            assert set(re.findall(r"(?<![\w-])--?[a-z][\w-]*", text)) <= flags_of(commands[name]), text
            continue
        pages.run_shown(graphloupe, text, printed, *([] if name else ["--screenshot", "window.png"]))


@each_page
def test_dev_commands_exist(page):
    usage = subprocess.check_output([ROOT / "dev", "help"], text=True)
    assert set(re.findall(r"\./dev ([a-z][\w-]*)", page.read_text())) <= {"help", *re.findall(r"\n  (\S+)", usage)}


@each_page
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", page.read_text()):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.+)", path.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_every_flag_is_in_the_manual(commands):
    mentioned = set(re.findall(r"--?[a-z][\w-]*", "".join(page.read_text() for page in PAGES)))
    for command in commands.values():
        assert [option.names for option in command.options if mentioned.isdisjoint(option.names)] == []


def test_every_public_header_is_in_the_manual():
    assert sorted(re.findall(r"`(core/\S+\.h)`", (ROOT / "docs/library.md").read_text())) == headers.PUBLIC


def test_the_man_page_has_every_flag_of_the_source(commands):
    source = "".join(path.read_text() for path in (ROOT / "app").rglob("*.cpp"))
    declared = re.findall(r'add(?:Flag\(|Option\(\{(?:"\w", )?)"([\w-]+)"', source)
    page = manual.man_page(list(commands.values()), "").replace("\\-", "-")
    assert len(declared) > 40
    assert [name for name in declared if f"--{name}\\fR" not in page] == []


@pytest.mark.parametrize(
    ("line", "offered"),
    [
        ("co", ["convert", "compare"]),
        ("mo", ["model.onnx"]),
        ("--scr", ["--screenshot"]),
        ("edit model.onnx --scr", ["--script"]),
        ("run model.onnx --break-on ", ["nan", "inf"]),
        ("compare --dump", ["--dump-a", "--dump-b"]),
        ("run --save ", []),
    ],
)
def test_bash_completion(commands, tmp_path, line, offered):
    (tmp_path / "model.onnx").touch()
    words = ["graphloupe", *line.split(" ")]
    script = f"""{manual.bash_completion(list(commands.values()))}
        COMP_WORDS=({shlex.join(words)}) COMP_CWORD={len(words) - 1}
        _graphloupe graphloupe {shlex.join([words[-1], words[-2]])}
        echo "${{COMPREPLY[@]}}" """
    assert subprocess.check_output(["bash", "-c", script], cwd=tmp_path, text=True).split() == offered


def test_system_calls_are_all_in_one_folder():
    system = re.compile(r"#include <(sys/|linux/|(unistd|dlfcn|fcntl|windows|pthread)\.h)|__linux__|_WIN32|Q_OS_")
    sources = [path for top in ("app", "core", "widgets") for path in (ROOT / top).rglob("*.[ch]*")]
    folders = {path.parent for path in sources if system.search(path.read_text())}
    assert folders == {ROOT / "core/base"}
