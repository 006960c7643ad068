"""Copies what the installed programs need from the build environment, so that they need only the system's glibc."""

import os
import re
import shutil
import subprocess
from pathlib import Path

GLIBC = re.compile(r"ld-linux.*|lib(c|dl|m|mvec|pthread|resolv|rt|util)\.so\.\d+")
QT_PLUGINS = [
    "iconengines/libqsvgicon.so",
    "imageformats/libqgif.so",
    "imageformats/libqjpeg.so",
    "imageformats/libqsvg.so",
    "imageformats/libqwebp.so",
    "platforminputcontexts/libcomposeplatforminputcontextplugin.so",
    "platforminputcontexts/libibusplatforminputcontextplugin.so",
    "platforms/libqoffscreen.so",
    "platforms/libqwayland.so",
    "platforms/libqxcb.so",
    "wayland-decoration-client/libbradient.so",
    "wayland-shell-integration/libxdg-shell.so",
]
# DejaVu has the symbols and scripts that the others lack.
FONTS = ["Ubuntu-R.ttf", "Ubuntu-M.ttf", "SourceCodePro-Regular.ttf", "DejaVuSans.ttf"]


def needed_libraries(binary: Path) -> list[str]:
    section = subprocess.check_output(["readelf", "--dynamic", binary], text=True, env=os.environ | {"LC_ALL": "C"})
    return [name for name in re.findall(r"\(NEEDED\).*\[(.+)\]", section) if not GLIBC.fullmatch(name)]


def find_library(environment: Path, name: str) -> Path:
    for folder in ("lib", "lib/graphviz"):
        if (environment / folder / name).exists():
            return environment / folder / name
    raise FileNotFoundError(f"{name} is needed, and is not in {environment}/lib")


def point_at_system(binary: Path, environment: Path) -> None:
    """Conda writes the environment's path into libraries that read data, such as keyboard layouts. Has them read the
    system's instead. Each C string keeps its place, padded with zeros."""
    old = bytes(environment)

    def rewrite(string: re.Match[bytes]) -> bytes:
        new = re.sub(re.escape(old) + rb"(?=/(etc|usr|var)/)", b"", string[0]).replace(old, b"/usr")
        return new.ljust(len(string[0]), b"\0")

    content = binary.read_bytes()
    if old in content:
        binary.write_bytes(re.sub(re.escape(old) + rb"[^\0]*", rewrite, content))


def trim_run_path(binary: Path) -> None:
    """Conda's compiler ends the run path with the environment's folder, and CMake leaves that there."""
    content = binary.read_bytes()
    trimmed = re.sub(rb"(\$ORIGIN[^\0]*?):/[^\0]*", lambda path: path[1].ljust(len(path[0]), b"\0"), content)
    if trimmed != content:
        binary.write_bytes(trimmed)


def copy_library(source: Path, target: Path, environment: Path) -> None:
    # Under a new name first, since the program may be running from an earlier installation.
    unfinished = target.with_name(target.name + ".part")
    subprocess.run(["strip", "--strip-unneeded", "-o", unfinished, source], check=True)
    point_at_system(unfinished, environment)
    unfinished.chmod(0o644)
    unfinished.replace(target)


def add_dependencies(environment: Path, home: Path) -> list[Path]:
    """Gives the files that were taken. Each keeps its relative place, by which the libraries find one another."""
    own = [*home.glob("bin/graphloupe*"), *home.glob("lib/libgraphloupe_*.so")]
    wanted = [environment / "lib/qt6/plugins" / plugin for plugin in QT_PLUGINS]
    seen = {binary.name for binary in own}

    def want_needs_of(binary: Path) -> None:
        for name in needed_libraries(binary):
            if name not in seen:
                seen.add(name)
                wanted.append(find_library(environment, name))

    for binary in own:
        trim_run_path(binary)
        point_at_system(binary, environment)
        want_needs_of(binary)

    copies: dict[Path, Path] = {}
    for source in wanted:
        target = home / source.relative_to(environment)
        target.parent.mkdir(parents=True, exist_ok=True)
        if copy := copies.get(source.resolve()):
            # BLAS and OpenMP go by several names, and must be loaded once.
            target.unlink(missing_ok=True)
            target.symlink_to(os.path.relpath(copy, target.parent))
        else:
            copies[source.resolve()] = target
            copy_library(source, target, environment)
            want_needs_of(source)

    current = {*own, *(home / source.relative_to(environment) for source in wanted)}
    for leftover in set((home / "lib").rglob("*.so*")) - current:
        leftover.unlink()

    fonts = [environment / "fonts" / name for name in FONTS]
    for font in fonts:
        shutil.copyfile(font, home / "fonts" / font.name)
    return [*copies, *fonts]
