"""Starts the program, and turns its messages into exceptions and warnings."""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

from numpy.typing import NDArray

FilePath: TypeAlias = str | os.PathLike[str]
Arrays: TypeAlias = dict[str, NDArray[Any]]
Option: TypeAlias = bool | float | FilePath | Sequence[FilePath] | Mapping[str, object] | None

SECONDS_TO_STOP = 5


class Error(Exception):
    """The program's message: an argument or a file cannot be used."""


class ModelError(Error):
    """The model is at fault: its run failed, or a rewrite would change its results."""

    def __init__(self, message: str) -> None:
        super().__init__(message)
        #: From `run`: what was computed before it stopped.
        self.values: Arrays = {}


class ModelWarning(UserWarning):
    """What the program warns of, such as random weights or a rewrite that is not verified."""


@dataclass
class Outcome:
    status: int
    output: str
    messages: list[str]

    def error(self) -> Error:
        text = "\n".join(line.removeprefix("graphloupe: ") for line in self.messages)
        if self.status < 0:
            return Error(f"the program was ended by signal {-self.status}\n{text}".strip())
        return (ModelError if self.status == 1 else Error)(text or f"the program exited with {self.status}")


def call(words: Iterable[FilePath], *, fine: Sequence[int] = (0,), given: str = "") -> Outcome:
    """Raises unless the exit status is among `fine`. `given` is the program's standard input."""
    program = shutil.which("graphloupe")
    if program is None:
        raise Error("the program graphloupe is not on PATH; this package only drives it, so install it too")
    pipe = subprocess.PIPE
    try:
        process = subprocess.Popen([program, *words], stdin=pipe, stdout=pipe, stderr=pipe)
    except OSError as error:
        raise Error(f"cannot start {program}: {error.strerror}") from None
    with process:
        try:
            output, messages = (text.decode(errors="replace") for text in process.communicate(given.encode()))
        except BaseException:
            interrupt(process)
            raise
    if process.returncode == -signal.SIGINT:
        raise KeyboardInterrupt
    outcome = Outcome(process.returncode, output, messages.splitlines())
    if outcome.status not in fine:
        raise outcome.error()
    return outcome


def interrupt(process: subprocess.Popen[bytes]) -> None:
    """As Ctrl-C does, so that the program removes the file that it was writing."""
    try:
        process.send_signal(signal.SIGINT)
        with suppress(subprocess.TimeoutExpired):
            process.wait(SECONDS_TO_STOP)
    finally:
        process.kill()
        process.wait()


def flags(options: Mapping[str, Option]) -> list[str]:
    words = []
    for key, value in options.items():
        flag = "--" + key.replace("_", "-")
        if value is True:
            words.append(flag)
        elif isinstance(value, Mapping):
            words += [f"{flag}={name}={item}" for name, item in value.items()]
        elif value is not None and value is not False:
            items = value if isinstance(value, Sequence) and not isinstance(value, str) else [value]
            words += [f"{flag}={os.fspath(item) if isinstance(item, os.PathLike) else item}" for item in items]
    return words


def absolute(path: FilePath) -> Path:
    """The program would take a name that begins with a dash for an option."""
    return Path(path).expanduser().absolute()


def warn(messages: Iterable[str]) -> None:
    """At the line that called the package."""
    level, frame = 1, sys._getframe()
    while frame.f_back and frame.f_globals.get("__package__") == __package__:
        level, frame = level + 1, frame.f_back
    for message in messages:
        warnings.warn(message.removeprefix("warning: ").removeprefix("note: "), ModelWarning, stacklevel=level)


class Scratch:
    """Names for the temporary files of one call."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def path(self, name: str) -> Path:
        """In a folder of its own, since a model's data files lie beside it."""
        return Path(tempfile.mkdtemp(dir=self.folder), name)


@contextmanager
def scratch_files() -> Iterator[Scratch]:
    with tempfile.TemporaryDirectory(prefix="graphloupe-") as folder:
        yield Scratch(Path(folder).absolute())
